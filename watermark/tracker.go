package watermark

import (
	"cmp"
	"container/heap"
	"container/list"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Tracker keeps the watermark of a stream: the least of those of its sources
// that are not idle, or the greatest when all are. It never moves back.
// A stream with a single source calls it "".
//
// A tracker believes every time that it is given. Put a [Guard] before it.
type Tracker struct {
	cfg       Config
	watermark eventtime.Time
	earned    eventtime.Time // how far the sources have brought it, without the help of Idle or the clock
	sources   map[string]*source
	awaited   sourceHeap
	recent    [recentSources]*source // spares most lookups

	clock  eventtime.Clock
	uptime time.Duration // time on the clock, less the pauses
	since  time.Time     // when uptime was last brought up to date
	paused bool

	heard []*source // since the last poll
	quiet quiet

	// These follow from the sources, and are worked out when first needed.
	bySilence *list.List      // the awaited sources, the longest silent first
	highest   *eventtime.Time // of all their watermarks
}

// NewTracker returns a tracker at minus infinity, or an [ErrConfig]. It keeps one watermark, whatever cfg.PerKey says.
func NewTracker(cfg Config, clock eventtime.Clock) (*Tracker, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	cfg.Confirm = cmp.Or(cfg.Confirm, defaultConfirm)
	if clock == nil {
		clock = eventtime.SystemClock()
	}
	t := &Tracker{cfg: cfg, watermark: eventtime.MinTime, earned: eventtime.MinTime, quiet: newQuiet(), sources: map[string]*source{}, clock: clock, since: clock.Now()}
	t.awaitListed()
	return t, nil
}

// Watermark returns the current watermark.
func (t *Tracker) Watermark() eventtime.Time { return t.watermark }

// Observe takes the time of an event. It costs O(log sources), and does not
// read the clock.
func (t *Tracker) Observe(source string, at eventtime.Time) {
	src := t.source(source)
	t.hear(src, at)
	t.raise(src, src.observe(at))
}

// Punctuate takes a source's own word that it will send nothing before w.
// It works under every strategy.
func (t *Tracker) Punctuate(source string, w eventtime.Time) {
	src := t.source(source)
	t.hear(src, eventtime.MinTime)
	t.raise(src, w)
}

// Join makes the watermark wait for a source, until that leaves or goes idle.
func (t *Tracker) Join(source string) { t.Punctuate(source, eventtime.MinTime) }

// Leave forgets a source, so that the watermark no longer waits for it.
func (t *Tracker) Leave(source string) {
	src, ok := t.sources[source]
	if !ok {
		return
	}
	if src.place != idle {
		t.stopAwaiting(src)
	}
	delete(t.sources, source)
	src.heard, t.recent[recentSlot(source)], t.highest = false, nil, nil
	t.settle()
}

func (t *Tracker) stopAwaiting(src *source) {
	if heap.Remove(&t.awaited, src.place); src.queued != nil {
		t.bySilence.Remove(src.queued)
		src.queued = nil
	}
}

const recentSources = 64

// recentSlot reads the end of a name, which is where most differ.
func recentSlot(name string) uint {
	if n := len(name); n > 1 {
		return (uint(name[n-1]) + 10*uint(name[n-2])) % recentSources
	} else if n == 1 {
		return uint(name[0]) % recentSources
	}
	return 0
}

// known returns the source of that name, or nil.
func (t *Tracker) known(name string) *source {
	recent := &t.recent[recentSlot(name)]
	if *recent == nil || (*recent).name != name {
		*recent = t.sources[name]
	}
	return *recent
}

// source returns the source of that name, which joins if it is new.
func (t *Tracker) source(name string) *source {
	src := t.known(name)
	if src == nil {
		src = newSource(strings.Clone(name), t.cfg.Strategy)
		t.sources[src.name] = src
		heap.Push(&t.awaited, src)
	}
	return src
}

// raise takes the watermark that a source has come to, and waits for the source if it was idle.
func (t *Tracker) raise(src *source, mark eventtime.Time) {
	returns := src.place == idle
	if src.mark = max(src.mark, mark); returns {
		heap.Push(&t.awaited, src)
	}
	if t.unsettled(src) || returns {
		t.settle()
	}
}

// unsettled follows a change to an awaited source, and reports whether the watermark may move.
func (t *Tracker) unsettled(src *source) bool {
	if t.highest != nil {
		*t.highest = max(*t.highest, src.mark)
	}
	top := t.awaited[0]
	return top.mark != top.rank // it has moved on, or stands at a claim
}

// stand sets a source's claim, or withdraws it with MinTime.
func (t *Tracker) stand(src *source, claim eventtime.Time) {
	if src.claim = claim; src.place == idle {
		heap.Push(&t.awaited, src)
	}
	src.rank = src.holds()
	heap.Fix(&t.awaited, src.place)
}

// settle moves the watermark up to the least of the sources. Only the source on top of the
// heap is kept in its place, since the others matter only once they have come to the top.
func (t *Tracker) settle() {
	least := eventtime.MaxTime
	for len(t.awaited) > 0 {
		top := t.awaited[0]
		if least = top.holds(); top.rank < least {
			top.rank = least
			t.awaited.sinkTop()
		} else if top.claim <= top.mark {
			t.earn(least)
			return
		} else {
			break
		}
	}
	// All are idle, or all that are not have clocks far ahead.
	if t.highest == nil {
		t.highest = new(eventtime.MinTime)
		for _, src := range t.sources {
			*t.highest = max(*t.highest, src.mark)
		}
	}
	t.earn(min(least, *t.highest))
}

func (t *Tracker) earn(w eventtime.Time) {
	t.earned, t.watermark = max(t.earned, w), max(t.watermark, w)
}

// forgetSources leaves only those that the configuration lists, as they are before their first events.
func (t *Tracker) forgetSources() {
	t.sources, t.recent, t.awaited, t.heard, t.bySilence, t.highest = map[string]*source{}, [recentSources]*source{}, nil, nil, nil, nil
	t.awaitListed()
}

func (t *Tracker) awaitListed() {
	for _, name := range t.cfg.Sources {
		if t.sources[name] == nil {
			t.source(name).heardAt = t.uptime
		}
	}
}
