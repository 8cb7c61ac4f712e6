package stage

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/windowtypes"
)

// pace tracks how far a stage's input has progressed.
type pace struct {
	in Rows
	// A row arrives lag after its window's end, and may be corrected for slack after that. If the
	// input is final, lag is its lateness and slack is 0. Otherwise it is the reverse.
	lag, slack time.Duration
	watermark  eventtime.Time
	// closed is the time before which every window has had its first row.
	closed eventtime.Time
}

func newPace(in Rows) pace {
	p := pace{in: in, slack: in.Lateness, watermark: eventtime.MinTime, closed: eventtime.MinTime}
	if in.Final {
		p.lag, p.slack = in.Lateness, 0
	}
	return p
}

func (p *pace) Watermark() eventtime.Time { return p.watermark }

func (p *pace) revisable() bool { return p.slack > 0 }

func (p *pace) closedAt(watermark eventtime.Time) eventtime.Time {
	return max(p.closed, earlier(watermark, p.lag))
}

// horizonAt returns the time before which no row can change any more.
func (p *pace) horizonAt(closed eventtime.Time) eventtime.Time { return earlier(closed, p.slack) }

func earlier(t eventtime.Time, by time.Duration) eventtime.Time {
	if by == eventtime.Forever && t != eventtime.MaxTime {
		return eventtime.MinTime
	}
	return t.Add(-by)
}

// lastInstant returns the last instant that a window covers, limited to the times that an event can
// have.
func (p *pace) lastInstant(d windowtypes.Definition, end eventtime.Time) eventtime.Time {
	if !p.in.includesEnd(d) {
		end--
	}
	return min(end, shape.AnyTime().End-1)
}

func (p *pace) encode(e *codec.Encoder) {
	e.Time(p.watermark)
	e.Time(p.closed)
}

func (p *pace) decode(d *codec.Decoder) { p.watermark, p.closed = d.Time(), d.Time() }
