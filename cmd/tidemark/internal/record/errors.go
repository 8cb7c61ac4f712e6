package record

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/doubt"
)

// Errors to test for with errors.Is.
var (
	// ErrOption means that an option has an invalid value.
	ErrOption = errors.New("bad option")
	// ErrNoColumn means that a wanted column is not in the input, or is there twice.
	ErrNoColumn = scan.ErrNoColumn
	// ErrAmbiguous means that the input can be read in several ways, and a flag must choose.
	ErrAmbiguous = doubt.ErrAmbiguous
)

// Error is a problem with the input. Fields that do not apply are zero.
type Error struct {
	File   string
	Line   int64
	Column string
	// Content is the start of the cell, or of the record if there is no Column.
	Content string
	Err     error
}

// Error returns a line such as: trips.csv:7: column "fare": "free": not a number.
// It holds no control characters.
func (e *Error) Error() string {
	var parts []string
	switch file := printable(e.File); {
	case e.Line > 0:
		parts = append(parts, fmt.Sprintf("%s:%d", file, e.Line))
	case file != "":
		parts = append(parts, file)
	}
	if e.Column != "" {
		parts = append(parts, "column "+strconv.Quote(e.Column))
	}
	if e.Content != "" {
		parts = append(parts, quote(e.Content))
	}
	return strings.Join(append(parts, printable(e.Err.Error())), ": ")
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(text)
	}
	return text
}

// quote quotes text. It uses backquotes for text that holds double quotes, as JSON does, to avoid
// escaping them.
func quote(text string) string {
	if strings.Contains(text, `"`) && printable(text) == text {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

func excerpt(text []byte) string {
	const longest = 200
	if len(text) <= longest {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:longest]), "") + "…"
}

// NoneReadable is the error of an input whose rows were all skipped.
func NoneReadable(rows int64, first error) error {
	return fmt.Errorf("no row could be read, of %d. The first: %s", rows, first.Error()) // not wrapped, so that errors.Is does not match the one row's cause
}
