package rows

import (
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/tidemark/tidemark/internal/job"
	"github.com/tidemark/tidemark/internal/plain"
	"github.com/tidemark/tidemark/internal/record"
)

// AppendJSON appends r as one JSON object, with no newline.
func (e *Encoder) AppendJSON(dst []byte, r job.Result) []byte {
	return e.appendFields(append(dst, '{'), r)
}

// appendFields appends all of r's object but the opening brace.
func (e *Encoder) appendFields(dst []byte, r job.Result) []byte {
	dst = append(dst, e.windowFields[r.Index]...)
	dst = e.appendKey(dst, r.Key)
	dst = append(append(dst, `,"start":"`...), e.start.format(r.Start)...)
	dst = append(append(dst, `","end":"`...), e.end.format(r.End)...)
	dst = append(append(append(dst, `","kind":"`...), r.Kind.String()...), '"')
	if e.options.Job.IsCount(r.Index) {
		dst = strconv.AppendInt(append(dst, `,"seq":`...), r.Seq, 10)
	}
	for i, v := range r.Value {
		dst = AppendValue(append(dst, e.valueFields[i]...), v)
	}
	return append(dst, '}')
}

func (e *Encoder) appendKey(dst []byte, key string) []byte {
	if e.options.Keys <= 1 {
		return AppendString(dst, key)
	}
	return appendArray(dst, record.SplitKey(key, e.options.Keys), AppendString)
}

// AppendValue appends v as JSON. NaN and the infinities, which JSON has no
// numbers for, become the strings "NaN", "Infinity" and "-Infinity".
func AppendValue(dst []byte, v job.Value) []byte {
	switch {
	case v.List != nil:
		return appendArray(dst, v.List, appendCell)
	case v.Wide:
		return append(dst, v.Cell.Text()...)
	}
	return appendCell(dst, v.Cell)
}

func appendArray[T any](dst []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendItem(dst, item)
	}
	return append(dst, ']')
}

func appendCell(dst []byte, c record.Cell) []byte {
	switch c.Kind {
	case record.Int:
		return strconv.AppendInt(dst, c.Int(), 10)
	case record.Float:
		if f := c.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return append(appendFloat(append(dst, '"'), f), '"')
		}
		return appendFloat(dst, c.Float())
	case record.Text:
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
