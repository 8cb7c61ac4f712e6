package watermark

import (
	"cmp"
	"container/heap"
	"container/list"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Tracker computes the watermark of one stream. That is the lowest watermark of the sources that
// are not idle, or the highest of all if every source is idle. It never moves back. If your stream
// has only one source, use "" as its name.
//
// A tracker trusts every timestamp, so one wrong clock can make all later events late. Use a
// [Guard] to prevent that.
type Tracker struct {
	cfg       Config
	watermark eventtime.Time
	earned    eventtime.Time // the watermark from the sources alone, without Idle or the clock
	sources   map[string]*source
	awaited   sourceHeap
	recent    [recentSources]*source // a cache that avoids most lookups in sources

	clock  eventtime.Clock
	uptime time.Duration // time on the clock, less the pauses
	since  time.Time     // when uptime was last brought up to date
	paused bool

	heard []*source // since the last poll
	quiet quiet

	// These are derived from the sources, and computed on first use.
	bySilence *list.List      // the awaited sources, the longest silent first
	highest   *eventtime.Time // the highest watermark of any source
}

// NewTracker returns a tracker whose watermark is eventtime.MinTime. If cfg is invalid, the error
// wraps [ErrConfig]. A tracker keeps a single watermark, even if cfg.PerKey is set.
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

// Observe records the timestamp of an event from a source. It costs O(log sources), and does not
// read the clock.
func (t *Tracker) Observe(source string, at eventtime.Time) {
	src := t.source(source)
	t.hear(src, at)
	t.raise(src, src.observe(at))
}

// Punctuate records a source's promise that it will send no more events before w. It works with
// every strategy.
func (t *Tracker) Punctuate(source string, w eventtime.Time) {
	src := t.source(source)
	t.hear(src, eventtime.MinTime)
	t.raise(src, w)
}

// Join makes the watermark wait for a source, until the source leaves or goes idle.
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

// recentSlot hashes only the last two bytes of a name, since that is where most names differ.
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

// source returns the source of that name, and adds it if it is new.
func (t *Tracker) source(name string) *source {
	src := t.known(name)
	if src == nil {
		src = newSource(strings.Clone(name), t.cfg.Strategy)
		t.sources[src.name] = src
		heap.Push(&t.awaited, src)
	}
	return src
}

// raise updates a source's own watermark. If the source was idle, it is waited for again.
func (t *Tracker) raise(src *source, mark eventtime.Time) {
	returns := src.place == idle
	if src.mark = max(src.mark, mark); returns {
		heap.Push(&t.awaited, src)
	}
	if t.unsettled(src) || returns {
		t.settle()
	}
}

// unsettled must be called after an awaited source has changed. It reports whether the watermark
// may move, in which case the caller calls settle.
func (t *Tracker) unsettled(src *source) bool {
	if t.highest != nil {
		*t.highest = max(*t.highest, src.mark)
	}
	top := t.awaited[0]
	return top.mark != top.rank // the slowest source has advanced, or has a claim
}

// stand sets a source's claim. MinTime clears it.
func (t *Tracker) stand(src *source, claim eventtime.Time) {
	if src.claim = claim; src.place == idle {
		heap.Push(&t.awaited, src)
	}
	src.rank = src.holds()
	heap.Fix(&t.awaited, src.place)
}

// settle raises the watermark to that of the slowest source. It updates the heap lazily: a source's
// rank is corrected only when the source is on top, since it cannot matter before that.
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
	// Every source is idle, or has a clock that is far ahead.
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

// forgetSources resets the sources to those in Config.Sources, with no events seen.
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
