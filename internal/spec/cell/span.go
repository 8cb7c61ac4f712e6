package cell

import (
	"errors"
	"math"

	"github.com/tidemark/tidemark/eventtime"
)

var errNotSpan = errors.New("not a duration above 0; want one such as 30s or 5m, or a number of seconds")

// SpanOf converts c, which must not be null, for a column of type Span.
func SpanOf(c Cell) (Cell, error) {
	nanoseconds := int64(0)
	switch seconds := c.Float(); {
	case c.Kind == Text:
		if d, err := eventtime.ParseDuration(c.text); err == nil {
			nanoseconds = int64(d)
		}
	case seconds > 0 && seconds < math.MaxInt64/1e9:
		whole, part := math.Modf(seconds)
		nanoseconds = int64(whole)*1e9 + int64(math.Round(part*1e9))
	}
	if nanoseconds <= 0 {
		return Cell{}, errNotSpan
	}
	return OfInt(nanoseconds), nil
}
