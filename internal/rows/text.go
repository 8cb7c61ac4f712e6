package rows

import (
	"math"
	"strconv"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/job"
	"github.com/tidemark/tidemark/internal/plain"
	"github.com/tidemark/tidemark/internal/record"
)

// Text returns v as a terminal shows it.
func Text(v job.Value) string {
	if v.IsNull() {
		return "null"
	}
	return plain.Safe(string(appendPlain(nil, v)))
}

// appendPlain appends v without quotes, and nothing for null. A list is JSON.
func appendPlain(dst []byte, v job.Value) []byte {
	if v.List != nil {
		return AppendValue(dst, v)
	}
	switch v.Cell.Kind {
	case record.Int:
		return strconv.AppendInt(dst, v.Cell.Int(), 10)
	case record.Float:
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

// timeColumn formats the times of one column. Rows come in order of their end,
// so most repeat the time before them.
type timeColumn struct {
	zone *time.Location
	last eventtime.Time
	text []byte
}

// format returns t in RFC 3339. The result is valid until the next call.
func (c *timeColumn) format(t eventtime.Time) []byte {
	if t == c.last && c.text != nil {
		return c.text
	}
	c.last = t
	if t == eventtime.MinTime || t == eventtime.MaxTime {
		c.text = append(c.text[:0], t.String()...)
		return c.text
	}
	local := t.Time().In(c.zone)
	if _, offset := local.Zone(); offset%60 != 0 {
		local = local.UTC() // RFC 3339 cannot write the seconds of an old local mean time
	}
	c.text = local.AppendFormat(c.text[:0], time.RFC3339Nano)
	return c.text
}
