// Package judge compares the results of a replay with the true results, which are those of the same
// job with no event dropped. It does so incrementally, as both runs emit them.
package judge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/tally"
	"github.com/tidemark/tidemark/slicer"
)

// Counted is a result with the number of events that went into it.
type Counted[R any] struct {
	Value  R
	Events int64
	// ids is a checksum of the events' ids. The count alone can mislead, because a duplicate may be
	// accepted in place of a dropped original.
	ids int64
}

// WithCount extends fn to also count its events, which shows whether a window received all of them.
func WithCount[V, R any](s *play.Study[V], fn aggregate.Function[V, R]) aggregate.Function[V, Counted[R]] {
	fields := []aggregate.Field[V, Counted[R]]{
		aggregate.Into(play.Unfilled(fn), func(c *Counted[R], value R) { c.Value = value }),
		aggregate.Into(aggregate.Count[V](), func(c *Counted[R], n int64) { c.Events = n }),
	}
	if s.Rules.IDs {
		digest := aggregate.Over(func(v V) int64 { return int64(xxhash.Sum64String(s.NoteOf(v).ID) >> 33) }, aggregate.Sum[int64]())
		fields = append(fields, aggregate.Into(digest, func(c *Counted[R], sum int64) { c.ids = sum }))
	}
	return aggregate.All(fields...)
}

// WindowID identifies a row of the changelog. A partial count window has a different ID from the
// full one.
type WindowID struct {
	Start, End eventtime.Time
	seq        int64
	Key        uint32
	Index      int32
	partial    bool
}

// IDOf returns the ID of a result's window.
func IDOf[R any](r slicer.Result[uint32, R]) WindowID {
	return WindowID{r.Start, r.End, r.Seq, r.Key, int32(r.Index), r.Kind == slicer.Partial}
}

// emission is a result of the replay, with the time at which it was emitted.
type emission[R any] struct {
	Counted[R]
	at eventtime.Time // MaxTime if it was emitted because the input ended
}

// history holds the replay's first and latest result for a window.
type history[R any] struct {
	final emission[R]
	first *emission[R] // nil while there has been only one result
}

// Ruling compares the replay's results for a window with the true one.
type Ruling[R any] struct {
	Truth          slicer.Result[uint32, Counted[R]]
	First, Final   Counted[R]
	Missing, Wrong bool
	FinalError     float64
}

// Judge holds the replay's results for each window until the true result is known.
type Judge[R any] struct {
	ruled        func(*Ruling[R])
	series       bool
	errorBetween func(got, want R) float64

	open map[WindowID]history[R]
	// awaited holds the true results of windows that the replay has not emitted yet.
	awaited map[WindowID]slicer.Result[uint32, Counted[R]]
	sweepAt int
	ruling  Ruling[R] // reused, to save an allocation for each window

	Windows, Missing, Extra  int64
	Corrections, Retractions int64
	Early                    int64
	FirstErrors, FinalErrors tally.Tally[float64]
	FirstWaits, FinalWaits   tally.Tally[time.Duration]
}

// New returns a Judge that calls ruled for each true window. series tells whether the aggregate is
// a series function. errorBetween must return 0 for a correct result.
func New[R any](series bool, errorBetween func(got, want R) float64, ruled func(*Ruling[R])) *Judge[R] {
	return &Judge[R]{ruled: ruled, series: series, errorBetween: errorBetween, open: map[WindowID]history[R]{}, awaited: map[WindowID]slicer.Result[uint32, Counted[R]]{}}
}

// Hear records a result that the replay emitted at the given time.
func (j *Judge[R]) Hear(r slicer.Result[uint32, Counted[R]], at eventtime.Time) {
	id := IDOf(r)
	switch r.Kind {
	case slicer.Early:
		j.Early++
		return
	case slicer.Retract:
		j.Retractions++
		delete(j.open, id)
		return
	case slicer.Correction:
		j.Corrections++
	}
	// Without any correction, a window can still come twice if its key returns after an eviction.
	var h history[R]
	if before, known := j.open[id]; known {
		if h.first = before.first; h.first == nil {
			h.first = new(before.final)
		}
	}
	h.final = emission[R]{r.Value, at}
	j.open[id] = h
	if truth, known := j.awaited[id]; known {
		delete(j.awaited, id)
		j.Rule(truth)
	}
}

// Await is Rule for a window that no later event can change, but that the replay may not have
// emitted yet.
func (j *Judge[R]) Await(truth slicer.Result[uint32, Counted[R]]) {
	if _, heard := j.open[IDOf(truth)]; heard {
		j.Rule(truth)
	} else {
		j.awaited[IDOf(truth)] = truth
	}
}

// End must be called after the replay's flush. It counts the windows that are still awaited as
// missing.
func (j *Judge[R]) End() {
	for _, id := range slices.SortedFunc(maps.Keys(j.awaited), func(a, b WindowID) int {
		return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Index, b.Index), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Start, b.Start), cmp.Compare(a.seq, b.seq))
	}) {
		j.Rule(j.awaited[id])
	}
	clear(j.awaited)
}

// Rule compares a true result with the replay's. The replay must have emitted its last result for
// that window.
func (j *Judge[R]) Rule(truth slicer.Result[uint32, Counted[R]]) {
	j.Windows++
	id := IDOf(truth)
	h, found := j.open[id]
	if !found {
		j.Missing++
		j.ruling = Ruling[R]{Truth: truth, Missing: true, Wrong: true, FinalError: 1}
		j.ruled(&j.ruling)
		return
	}
	delete(j.open, id)
	first, finalError := h.final, j.errorOf(h.final.Counted, truth)
	firstError := finalError
	if h.first != nil {
		first, firstError = *h.first, j.errorOf(h.first.Counted, truth)
	}
	measure(&j.FirstErrors, &j.FirstWaits, firstError, first.at, truth.End)
	measure(&j.FinalErrors, &j.FinalWaits, finalError, h.final.at, truth.End)
	j.ruling = Ruling[R]{Truth: truth, First: first.Counted, Final: h.final.Counted, Wrong: finalError > 0, FinalError: finalError}
	j.ruled(&j.ruling)
}

func (j *Judge[R]) errorOf(got Counted[R], truth slicer.Result[uint32, Counted[R]]) float64 {
	// A window that received all its events is right, even if their order changed a float or a
	// sketch. That test fails for count windows, which are always full but may hold other events.
	whole := got.Events == truth.Value.Events && got.ids == truth.Value.ids && shape.Ref(truth.Window).Shape().Kind != shape.Count
	if whole && !j.series {
		return 0
	}
	worst := j.errorBetween(got.Value, truth.Value.Value)
	if whole && worst < 1e-12 { // a series also depends on the event before the window, so only rounding is excused
		return 0
	}
	return worst
}

func measure(errors *tally.Tally[float64], waits *tally.Tally[time.Duration], wrongBy float64, at, end eventtime.Time) {
	if wrongBy > 0 {
		errors.Add(wrongBy)
	}
	if at != eventtime.MaxTime {
		waits.Add(at.Sub(end))
	}
}

// Sweep forgets the replay's windows that the true run has passed, at watermark w, without emitting
// them. It counts them as Extra.
func (j *Judge[R]) Sweep(w eventtime.Time) {
	before := len(j.open)
	if before < j.sweepAt && w != eventtime.MaxTime {
		return
	}
	maps.DeleteFunc(j.open, func(id WindowID, _ history[R]) bool {
		return w == eventtime.MaxTime || id.End < w && !id.partial
	})
	j.Extra += int64(before - len(j.open))
	j.sweepAt = max(j.sweepAt, 2*len(j.open)+1024)
}
