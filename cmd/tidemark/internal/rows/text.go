package rows

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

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
