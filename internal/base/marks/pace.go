package marks

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Pace holds the last few steps by which a stream's newest timestamp rose. The default limit for a timestamp far
// ahead is derived from them.
type Pace struct {
	steps [8]time.Duration `tidemark:"1"` // the latest first; 0 for a short one
}

const (
	leastLimit = 10 * time.Minute
	paceFactor = 10
	// ShortStep is the longest step that cannot raise the limit.
	ShortStep = leastLimit / paceFactor
)

// Step records that the newest timestamp rose by d.
func (p *Pace) Step(d time.Duration) {
	if copy(p.steps[1:], p.steps[:]); d <= ShortStep {
		d = 0
	}
	p.steps[0] = d
}

// Brisk reports whether all recent steps were short, so that further short steps change nothing.
func (p *Pace) Brisk() bool { return *p == Pace{} }

// Limit returns how far a time may be ahead. It goes by the second longest step, so that one gap changes nothing.
func (p *Pace) Limit() time.Duration {
	var longest, second time.Duration
	for _, step := range p.steps {
		longest, second = max(longest, step), max(second, min(longest, step))
	}
	return max(leastLimit, min(second, eventtime.Forever/paceFactor)*paceFactor)
}
