package rows

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/job"
)

func (e *Encoder) appendCSVHeader(dst []byte) []byte {
	for _, name := range e.header() {
		dst = append(e.appendCSVText(dst, []byte(name)), ',')
	}
	return append(dst[:len(dst)-1], '\n')
}

func (e *Encoder) appendCSV(dst []byte, step int, r job.Result) []byte {
	e.eachCell(step, r, func(text []byte, kind cellKind) {
		if kind == userText {
			dst = append(e.appendCSVText(dst, text), ',')
		} else {
			dst = append(append(dst, text...), ',')
		}
	})
	return append(dst[:len(dst)-1], '\n')
}

func (e *Encoder) appendCSVText(dst, text []byte) []byte {
	if isBare(text) {
		return append(dst, text...)
	}
	if e.options.Terminal {
		text = []byte(plain.Safe(string(text)))
	}
	// Some spreadsheets split at semicolons and tabs too.
	quoted := slices.ContainsFunc(text, func(b byte) bool { return b == ',' || b == ';' || b == '"' || b == '\t' || b == '\r' || b == '\n' })
	if quoted {
		dst = append(dst, '"')
	}
	if !e.options.Unguarded && isFormula(text) {
		dst = append(dst, '\'')
	}
	if !quoted {
		return append(dst, text...)
	}
	for _, b := range text {
		if dst = append(dst, b); b == '"' {
			dst = append(dst, b)
		}
	}
	return append(dst, '"')
}

// isBare reports whether text needs no quotes, escapes or formula guard, like most keys.
func isBare(text []byte) bool {
	for _, b := range text {
		if b <= ',' || b == ';' || b > '~' {
			return false
		}
	}
	return len(text) == 0 || text[0] != '-' && text[0] != '=' && text[0] != '@'
}

// isFormula reports whether a spreadsheet would compute text. A signed number is harmless.
func isFormula(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	if len(text) == 0 || strings.IndexByte("=+-@", text[0]) < 0 {
		return false
	}
	if len(bytes.Trim(text, "+-.eE0123456789")) > 0 {
		return true
	}
	_, err := strconv.ParseFloat(string(text), 64)
	return err != nil
}
