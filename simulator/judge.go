package simulator

import (
	"maps"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer"
)

// counted is a result with the number of events behind it.
type counted[R any] struct {
	value  R
	events int64
	// ids is a digest of their ids, since a repeat may stand in for a dropped event.
	ids int64
}

func withCount[V, R any](s *study[V], fn aggregate.Function[V, R]) aggregate.Function[V, counted[R]] {
	fields := []aggregate.Field[V, counted[R]]{
		aggregate.Into(unfilled(fn), func(c *counted[R], value R) { c.value = value }),
		aggregate.Into(aggregate.Count[V](), func(c *counted[R], n int64) { c.events = n }),
	}
	if s.rules.IDs {
		digest := aggregate.Over(func(v V) int64 { return int64(xxhash.Sum64String(s.noteOf(v).ID) >> 33) }, aggregate.Sum[int64]())
		fields = append(fields, aggregate.Into(digest, func(c *counted[R], sum int64) { c.ids = sum }))
	}
	return aggregate.All(fields...)
}

// windowID is the key of the changelog. An unfinished count window is not the finished one.
type windowID struct {
	start, end eventtime.Time
	seq        int64
	key        uint32
	index      int32
	partial    bool
}

func idOf[R any](r slicer.Result[uint32, R]) windowID {
	return windowID{r.Start, r.End, r.Seq, r.Key, int32(r.Index), r.Kind == slicer.Partial}
}

// emission is a result of the replay, and when it came.
type emission[R any] struct {
	counted[R]
	at eventtime.Time // MaxTime if the end of the input brought it out
}

// history is what the replay has said about a window.
type history[R any] struct {
	final emission[R]
	first *emission[R] // nil while that is the final one
}

// ruling compares the replay's results for a window with the true one.
type ruling[R any] struct {
	truth          slicer.Result[uint32, counted[R]]
	first, final   counted[R]
	missing, wrong bool
	finalError     float64
}

// judge holds the replay's results until the truth has its own for the window.
type judge[R any] struct {
	ruled  func(*ruling[R])
	series bool

	open    map[windowID]history[R]
	sweepAt int
	ruling  ruling[R] // here, so that it is not allocated for each window

	windows, missing, extra  int64
	corrections, retractions int64
	firstErrors, finalErrors tally[float64]
	firstWaits, finalWaits   tally[time.Duration]
}

// hear takes a result of the replay.
func (j *judge[R]) hear(r slicer.Result[uint32, counted[R]], at eventtime.Time) {
	id := idOf(r)
	if r.Kind == slicer.Retract {
		j.retractions++
		delete(j.open, id)
		return
	}
	var h history[R]
	if r.Kind == slicer.Correction {
		j.corrections++
		if before, known := j.open[id]; known {
			if h.first = before.first; h.first == nil {
				h.first = new(before.final)
			}
		}
	}
	h.final = emission[R]{r.Value, at}
	j.open[id] = h
}

// rule takes a true result. The replay must have said its last about the window.
func (j *judge[R]) rule(truth slicer.Result[uint32, counted[R]]) {
	j.windows++
	id := idOf(truth)
	h, found := j.open[id]
	if !found {
		j.missing++
		j.ruling = ruling[R]{truth: truth, missing: true, wrong: true, finalError: 1}
		j.ruled(&j.ruling)
		return
	}
	delete(j.open, id)
	first, finalError := h.final, j.errorOf(h.final.counted, truth)
	firstError := finalError
	if h.first != nil {
		first, firstError = *h.first, j.errorOf(h.first.counted, truth)
	}
	measure(&j.firstErrors, &j.firstWaits, firstError, first.at, truth.End)
	measure(&j.finalErrors, &j.finalWaits, finalError, h.final.at, truth.End)
	j.ruling = ruling[R]{truth: truth, first: first.counted, final: h.final.counted, wrong: finalError > 0, finalError: finalError}
	j.ruled(&j.ruling)
}

func (j *judge[R]) errorOf(got counted[R], truth slicer.Result[uint32, counted[R]]) float64 {
	// A window that holds all of its events is right, whatever their order did
	// to a float or a sketch. A count window is always full, but maybe of others.
	whole := got.events == truth.Value.events && got.ids == truth.Value.ids && shapeOf(truth.Window).Kind != shape.Count
	if whole && !j.series {
		return 0
	}
	worst, _ := difference(figuresOf(got.value), figuresOf(truth.Value.value))
	if whole && worst < 1e-12 { // a series also depends on the event before, so only rounding is excused
		return 0
	}
	return worst
}

func measure(errors *tally[float64], waits *tally[time.Duration], wrongBy float64, at, end eventtime.Time) {
	if wrongBy > 0 {
		errors.add(wrongBy)
	}
	if at != eventtime.MaxTime {
		waits.add(at.Sub(end))
	}
}

// sweep forgets the windows that the truth has passed, at w, without having them.
func (j *judge[R]) sweep(w eventtime.Time) {
	before := len(j.open)
	if before < j.sweepAt && w != eventtime.MaxTime {
		return
	}
	maps.DeleteFunc(j.open, func(id windowID, _ history[R]) bool {
		return w == eventtime.MaxTime || id.end < w && !id.partial
	})
	j.extra += int64(before - len(j.open))
	j.sweepAt = max(j.sweepAt, 2*len(j.open)+1024)
}

func (j *judge[R]) accuracy(errors *tally[float64], waits *tally[time.Duration]) Accuracy {
	return Accuracy{Wrong: errors.total + j.missing, MedianError: errors.median(), MaxError: errors.max(), Wait: waitsOf(waits)}
}
