package scan

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// footerLines is the largest number of lines of totals and notes that can be skipped at the end of
// a table.
const footerLines = 10

type footer struct {
	// isNote is true if the last record looked like a note. wordy is true if the very first did,
	// which means that the file's timestamps contain words, and turns footer detection off.
	isNote, begun, wordy bool
}

var (
	totalLabel = regexp.MustCompile(`(?i)^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt)\b`)
	// timeWords are words that can start a timestamp, or stand for a missing one. Their prefixes
	// count too, because a row may have been truncated.
	timeWords = strings.Fields("january february march april may june july august september october november december " +
		"monday tuesday wednesday thursday friday saturday sunday null none nan nat nil undefined invalid")
)

// looksLikeNote reports whether the record just split has words where its time should be.
func (c *csvScanner) looksLikeNote(record []byte, rec splitRecord) bool {
	text := func(at cellSpan) []byte { return record[at.start:at.end] }
	if place := c.places[0]; place < len(c.cells) && len(text(c.cells[place])) > 0 {
		return c.picks == nil && holdsWords(text(c.cells[place]))
	}
	first := slices.IndexFunc(c.cells, func(at cellSpan) bool { return at.end > at.start })
	if first < 0 {
		return false
	}
	label, spaces := text(c.cells[first]), bytes.Count(text(c.cells[first]), []byte(" "))
	return totalLabel.Match(label) || rec.filled == 1 && holdsWords(label) && (spaces > 1 || spaces == 1 && rec.ended)
}

// holdsWords reports whether text is a note such as "Total" or "(12 rows)", and not a timestamp,
// even a damaged one.
func holdsWords(text []byte) bool {
	start := bytes.IndexFunc(text, unicode.IsLetter)
	if start < 0 {
		return false
	}
	if lead := text[:start]; bytes.ContainsFunc(lead, unicode.IsDigit) && (lead[start-1] != ' ' || len(bytes.Trim(lead, "( 0123456789")) > 0) {
		return false
	}
	word := text[start:]
	if end := bytes.IndexFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		word = word[:end]
	}
	return len(word) > 1 && !slices.ContainsFunc(timeWords, func(name string) bool {
		return len(word) <= len(name) && bytes.EqualFold(word, []byte(name[:len(word)]))
	})
}

// skipFooter is called after a note. If only a few more notes follow before the end, it reports
// them all and returns io.EOF. Otherwise it returns the note as a row.
func (c *csvScanner) skipFooter(row *Row) error {
	start := c.Cursor().at(row)
	defer c.buf.Hold(start.Offset)()
	var notes []Row
	var err error
	for ; err == nil && c.isNote && len(notes) < footerLines; err = c.next(row) {
		notes = append(notes, Row{Line: row.Line, Text: bytes.Clone(row.Text)})
	}
	if errors.Is(err, io.EOF) {
		for _, note := range notes {
			c.cfg.Footer(note.Line, note.Text)
		}
		return err
	}
	if err := c.MoveTo(start); err != nil { // any other read error recurs later
		return err
	}
	return c.next(row)
}
