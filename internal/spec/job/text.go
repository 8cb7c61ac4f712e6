package job

import (
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// String returns v as a terminal shows it.
func (v Value) String() string {
	if v.IsNull() {
		return "null"
	}
	return plain.Safe(string(AppendPlain(nil, v)))
}

// AppendPlain appends v without quotes, and nothing for null. A list is JSON.
func AppendPlain(dst []byte, v Value) []byte {
	if v.List != nil {
		return AppendValue(dst, v)
	}
	switch v.Cell.Kind {
	case cell.Int:
		return strconv.AppendInt(dst, v.Cell.Int(), 10)
	case cell.Uint:
		return strconv.AppendUint(dst, v.Cell.Uint(), 10)
	case cell.Float:
		return appendFloat(dst, v.Cell.Float())
	}
	return append(dst, v.Cell.Text()...)
}

// appendFloat appends the shortest text that reads back as f.
func appendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

// AppendValue appends v as JSON. NaN and the infinities, which JSON has no
// numbers for, become the strings "NaN", "Infinity" and "-Infinity".
func AppendValue(dst []byte, v Value) []byte {
	switch {
	case v.Paired:
		return AppendArray(dst, v.Items(), AppendValue)
	case v.List != nil:
		return AppendArray(dst, v.List, appendCell)
	case v.Wide:
		return append(dst, v.Cell.Text()...)
	}
	return appendCell(dst, v.Cell)
}

// AppendArray appends items as a JSON array.
func AppendArray[T any](dst []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendItem(dst, item)
	}
	return append(dst, ']')
}

func appendCell(dst []byte, c cell.Cell) []byte {
	switch c.Kind {
	case cell.Int:
		return strconv.AppendInt(dst, c.Int(), 10)
	case cell.Uint:
		return strconv.AppendUint(dst, c.Uint(), 10)
	case cell.Float:
		if f := c.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return append(appendFloat(append(dst, '"'), f), '"')
		}
		return appendFloat(dst, c.Float())
	case cell.Text:
		return AppendString(dst, c.Text())
	}
	return append(dst, "null"...)
}

// AppendString appends text as a JSON string. Unlike encoding/json it escapes
// every character that a terminal would obey, and does not allocate.
func AppendString(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r >= ' ' && r <= '~':
			dst = append(dst, byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		case plain.IsControl(r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}
