package scan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// headerSearchLines is how many lines may precede the header, not counting comments and empty
// lines.
const headerSearchLines = 100

var errIsJSON = errors.New("the input is JSON")

// candidate is a record that may be the header.
type candidate struct {
	layout
	names   []string
	found   int   // how many of the wanted names it has
	missing error // the error for the first wanted name that it lacks
	hasData bool
	twice   bool // it has a wanted name twice
}

// rank is larger for the likelier header.
func (h *candidate) rank() []int {
	wordsOnly := 1
	if h.hasData || h.width < 2 {
		wordsOnly = 0
	}
	return []int{h.found, wordsOnly, h.width}
}

// serves reports whether h is usable as the header of one file among several, where the others may
// have the columns that it lacks.
func (h *candidate) serves() bool { return h != nil && h.places[0] >= 0 && !h.twice }

func (h *candidate) beats(other *candidate) bool {
	return other == nil || slices.Compare(h.rank(), other.rank()) > 0
}

func (c *csvScanner) newCandidate(names []string, separator byte) *candidate {
	h := &candidate{layout: layout{separator: separator, width: len(names)}}
	for h.width > 0 && names[h.width-1] == "" {
		h.width, h.unnamed = h.width-1, h.unnamed+1
	}
	h.names = names[:h.width]
	h.hasData = slices.ContainsFunc(h.names, func(name string) bool { return name != "" && name[0]-'0' <= 9 })
	for _, name := range c.cfg.Names {
		places, cut := findPath(h.names, name, c.cfg.ExactNames)
		if len(places) == 0 {
			h.places, h.picks, h.missing = append(h.places, -1), append(h.picks, pick{-1, 0}), cmp.Or(h.missing, noColumn(name, h.names))
			continue
		}
		if h.places, h.picks, h.found = append(h.places, places[0]), append(h.picks, pick{places[0], cut}), h.found+1; len(places) > 1 {
			h.twice, h.missing = true, cmp.Or(h.missing, fmt.Errorf("%w is the only %q: columns %d and %d are %q and %q; rename one, or spell it exactly",
				ErrNoColumn, name, places[0]+1, places[1]+1, names[places[0]], names[places[1]]))
		}
	}
	if !slices.ContainsFunc(h.picks, func(p pick) bool { return p.cut > 0 }) {
		h.picks = nil
	}
	return h
}

// candidateOf reads the record that split has just found as a header.
func (c *csvScanner) candidateOf(record []byte, separator byte) *candidate {
	names := make([]string, len(c.cells))
	for i, at := range c.cells {
		names[i] = string(new(intake.Cleaner).Clean(c.text(record, at)))
	}
	return c.newCandidate(names, separator)
}

// findHeader consumes the input up to the first record that names every wanted column, and adopts
// its layout. It returns errIsJSON if it meets JSON first.
func (c *csvScanner) findHeader() error {
	first, err := c.peekTitle()
	if err != nil {
		return err
	}
	advice, isZeek := adviceOn(first), bytes.HasPrefix(first, []byte("#separator "))
	err = c.searchHeader()
	switch {
	case c.cfg.Format != Detect || advice == "":
	case isZeek && (err == nil || errors.Is(err, io.EOF)): // Zeek's "#fields" label shifts the names one column to the right
		return fmt.Errorf("%w is named as in CSV; %s", ErrNoColumn, advice)
	case errors.Is(err, ErrNoColumn):
		return fmt.Errorf("%w; %s", err, advice)
	}
	return err
}

func (c *csvScanner) searchHeader() error {
	var best *candidate
	var bestAt Cursor
	for above := 0; above <= headerSearchLines; {
		text, err := c.peekTitle()
		if errors.Is(err, io.EOF) && above > 0 {
			break
		} else if err != nil {
			return err
		}
		if separator, ok := separatorLine(text); ok {
			c.cfg.Separator = cmp.Or(c.cfg.Separator, separator)
			c.buf.Skip(len(text))
			continue
		}
		comment := isComment(text)
		h, rec, err := c.bestSplit()
		switch {
		case err != nil:
			return err
		case h != nil && h.width > 0 && len(c.cfg.Header) > 0 && !comment:
			h = c.newCandidate(c.cfg.Header, h.separator)
			c.layout = h.layout
			return h.missing
		case h != nil && h.missing == nil:
			if above > 0 {
				c.warn(c.line, fmt.Sprintf("this is the header; skipping %d line(s) of text above it", above))
			}
			c.layout = h.layout
			c.pass(rec)
			return nil
		case comment && (h == nil || h.found == 0), h != nil && h.width == 0:
		case h != nil && c.buf.Live() && isRowUnder(best, h):
			return c.makeDo(best, bestAt) // on a stream, do not wait for more lines
		case h != nil && h.beats(best):
			best, bestAt = h, c.cursor(nil)
			above++
		default:
			above++
		}
		if _, err := c.takeLine(); err != nil {
			return err
		}
	}
	return c.makeDo(best, bestAt)
}

// makeDo accepts a header that lacks some columns, if other inputs may have them.
func (c *csvScanner) makeDo(best *candidate, at Cursor) error {
	if !c.cfg.MayLack || !best.serves() {
		return noHeader(best, c.cfg.Names[0])
	}
	if err := c.moveTo(at); err != nil {
		return err
	}
	c.layout, c.lack = best.layout, lackOf(c.cfg.Names, best.places, best.names)
	rec, err := c.split(c.separator)
	c.pass(rec)
	return err
}

func noHeader(best *candidate, time string) error {
	switch {
	case best == nil:
		return fmt.Errorf("%w: no line can be read as a header: %w", noColumn(time, nil), errAfterQuote)
	case slices.ContainsFunc(best.names, func(name string) bool { return strings.ContainsRune(name, 0) }):
		return errors.New("this is not CSV or JSON text; if it is UTF-16 or UTF-32, give --encoding, such as --encoding utf-16le")
	case best.hasData && best.found == 0:
		return fmt.Errorf("%w; if the file has no header, name its columns with --header", best.missing)
	case best.width == 1:
		return fmt.Errorf("%w; if that is several columns, give --separator", best.missing)
	}
	return best.missing
}

// isRowUnder reports whether row looks so much like data under header that no better header will
// follow.
func isRowUnder(header, row *candidate) bool {
	return header != nil && !header.hasData && row.hasData && row.separator == header.separator &&
		row.width == header.width && (header.found > 0 || header.width > 2)
}

// peekTitle returns the next non-empty line, or errIsJSON if JSON starts there.
func (c *csvScanner) peekTitle() ([]byte, error) {
	if err := c.skipLineEnds(); err != nil {
		return nil, err
	}
	if c.cfg.Format == Detect && c.startsJSON() {
		return nil, errIsJSON
	}
	return c.peekLine(0)
}

// separatorLine reads the line sep=; which tells Excel the separator.
func separatorLine(text []byte) (separator byte, ok bool) {
	rest, ok := bytes.CutPrefix(bytes.ToLower(bytes.Trim(text, `"`)), []byte("sep="))
	if !ok || len(rest) == 0 || len(bytes.Trim(rest[1:], string(rest[:1])+" ")) > 0 || !CanSeparate(rest[0]) {
		return 0, false
	}
	return rest[0], true
}

// CanSeparate reports whether c can stand between cells.
func CanSeparate(c byte) bool { return c > 0 && c < 0x80 && c != '"' && !isLineEnd(c) }

// bestSplit tries each separator on the next record. The result is nil if none gives a record.
func (c *csvScanner) bestSplit() (best *candidate, bestRecord splitRecord, err error) {
	separators := []byte(",;\t|")
	if c.cfg.Separator != 0 {
		separators = []byte{c.cfg.Separator}
	}
	for _, separator := range separators {
		rec, err := c.split(separator)
		if err == nil && rec.width > maxColumns {
			err = fmt.Errorf("line %d is %w of %d columns", c.line, intake.ErrLimit, maxColumns)
		}
		if err != nil {
			return nil, rec, err
		}
		if rec.fault != nil {
			continue
		}
		h := c.candidateOf(c.buf.Unread(), separator)
		switch {
		case len(c.cfg.Header) > 0:
			if best == nil || rec.width == len(c.cfg.Header) && bestRecord.width != rec.width {
				best, bestRecord = h, rec
			}
		case h.width == 0 || h.beats(best):
			if best, bestRecord = h, rec; h.width == 0 {
				return best, bestRecord, nil
			}
		}
	}
	return best, bestRecord, nil
}

// followHeader reports whether the record just split is another header, as in concatenated files,
// and if so adopts its layout.
func (c *csvScanner) followHeader(row *Row, rec splitRecord) bool {
	if rec.width > maxColumns {
		return false
	}
	h := c.candidateOf(row.Text, c.separator)
	isHeader := h.missing == nil || h.serves() && !h.hasData && h.width > 1
	if isHeader {
		c.layout = h.layout
	}
	return isHeader
}
