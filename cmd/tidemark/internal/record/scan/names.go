package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// ErrNoColumn means that a wanted column is not in the input, or is there twice.
var ErrNoColumn = errors.New("no column")

// appendFolded appends a name in lower case and without surrounding spaces, for loose comparison.
func appendFolded(dst, name []byte) []byte {
	start := len(dst)
	for _, c := range bytes.TrimSpace(name) {
		if c >= utf8.RuneSelf {
			// In concatenated files, a byte order mark can precede a name's opening quote, so the
			// quotes were not removed.
			if rest, ok := bytes.CutPrefix(name, []byte(intake.BOM)); ok {
				name = bytes.Trim(rest, `"`)
			}
			return append(dst[:start], bytes.ToLower(bytes.TrimSpace(new(intake.Cleaner).Clean(name)))...)
		}
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

func fold(name string) string { return string(appendFolded(nil, []byte(name))) }

// findColumn returns the indexes of name in header. If there is no exact match and exactOnly is
// false, it ignores case and surrounding spaces.
func findColumn(header []string, name string, exactOnly bool) (places []int) {
	if name == "" {
		return nil
	}
	for i, have := range header {
		if have == name {
			places = append(places, i)
		}
	}
	if len(places) > 0 || exactOnly {
		return places
	}
	folded := fold(name)
	for i, have := range header {
		// NumPy and gnuplot write the header as a comment.
		if fold(have) == folded || i == 0 && fold(strings.TrimPrefix(have, "#")) == folded {
			places = append(places, i)
		}
	}
	return places
}

func noColumn(name string, have []string) error {
	list := "there are none"
	if len(have) > 0 {
		list = "the columns are " + quoteAll(have)
	}
	if !utf8.ValidString(strings.Join(have, " ")) {
		list += "; they are not UTF-8, so give --encoding, such as --encoding windows-1252"
	}
	if name == "" {
		return fmt.Errorf("%w is named as the time; give --time; %s", ErrNoColumn, list)
	}
	return fmt.Errorf("%w %q; %s", ErrNoColumn, name, list)
}

func quoteAll(names []string) string {
	const mostNames, longestName = 100, 80
	var quoted []string
	for _, name := range names[:min(len(names), mostNames)] {
		if len(name) > longestName {
			name = strings.ToValidUTF8(name[:longestName], "") + "…"
		}
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(names) > mostNames {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-mostNames))
	}
	return strings.Join(quoted, ", ")
}

// Lack is the error at the end of an input in which no record had some of the wanted names.
type Lack struct {
	// Had tells, for each wanted name, whether any record had it.
	Had           []bool
	wanted, known []string
}

// lackOf returns the Lack for a table, given each wanted name's index or -1. It returns io.EOF if
// no name is missing.
func lackOf(wanted []string, places []int, known []string) error {
	if !slices.Contains(places, -1) {
		return io.EOF
	}
	lack := &Lack{wanted: wanted, known: known}
	for _, place := range places {
		lack.Had = append(lack.Had, place >= 0)
	}
	return lack
}

// Of returns the error for one wanted name.
func (l *Lack) Of(field int) error { return noColumn(l.wanted[field], l.known) }

func (l *Lack) Unwrap() error { return l.Of(slices.Index(l.Had, false)) }
func (l *Lack) Error() string { return l.Unwrap().Error() }
