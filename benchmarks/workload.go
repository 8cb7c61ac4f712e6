package benchmarks

import (
	"errors"
	"fmt"
	"sync"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// workload is a stream and a job, in which nothing is dropped.
type workload[K comparable, V number] struct {
	stream func() *stream[K, V]
	config slicer.Config
	max    bool // rather than sum
	want   func() Tally
}

func newWorkload[K comparable, V number](events func() *stream[K, V], windows ...windowtypes.Definition) *workload[K, V] {
	w := &workload[K, V]{stream: events, config: slicer.Config{Windows: windows}}
	w.want = sync.OnceValue(func() Tally { return expect(w.stream(), w.config.Windows, w.max) })
	return w
}

func (w *workload[K, V]) function() aggregate.Function[V, V] {
	if w.max {
		return aggregate.Max[V]()
	}
	return aggregate.Sum[V]()
}

// drive feeds a stream to an operator, and times what it should.
type drive[K comparable, V number] func(*Watch, *slicer.Operator[K, V, V], *stream[K, V]) (Sample, error)

// trial checks each run of drive, on a new operator.
func (w *workload[K, V]) trial(name, per string, drive drive[K, V]) Trial {
	return Trial{Name: name, Per: per, Prepare: func() (Run, error) {
		want, events := w.want(), w.stream()
		return func(watch *Watch) (Sample, error) {
			op, err := slicer.New[K](w.function(), w.config)
			if err != nil {
				return Sample{}, err
			}
			sample, err := drive(watch, op, events)
			if o := op.Stats().Outcomes; o.OnTime+o.Late != int64(len(events.times)) {
				err = errors.Join(err, fmt.Errorf("of %d events, not all were taken: %+v", len(events.times), o))
			}
			return sample, errors.Join(err, sample.Tally.check(want))
		}, nil
	}}
}

func (w *workload[K, V]) add() Trial { return w.trial("Add", "event", driveSingly[K, V]) }

// addBatch needs a stream with one key.
func (w *workload[K, V]) addBatch() Trial { return w.trial("AddBatch", "event", driveBatches[K, V]) }

// The drivers ignore each event's outcome, since trial checks their counts.

func addEach[K comparable, V number, R any](op *slicer.Operator[K, V, R], s *stream[K, V], lo, hi int) {
	keys, values := s.keys[lo:hi], s.values[lo:hi]
	for i, t := range s.times[lo:hi] {
		_, _ = op.Add(keys[i], t, values[i])
	}
}

func tallyInto[K comparable, V number](t *Tally) func(slicer.Result[K, V]) {
	return func(r slicer.Result[K, V]) { t.add(int64(r.Value)) }
}

func driveSingly[K comparable, V number](watch *Watch, op *slicer.Operator[K, V, V], s *stream[K, V]) (Sample, error) {
	sample := Sample{Units: int64(len(s.times))}
	emit := tallyInto[K, V](&sample.Tally)
	watch.measure(func() {
		lo := 0 // not play, whose calls would weigh on an advance after every event
		for _, w := range s.watermarks {
			addEach(op, s, lo, lo+s.stride)
			op.Advance(w, emit)
			lo += s.stride
		}
		addEach(op, s, lo, len(s.times))
		op.Flush(emit)
	})
	return sample, nil
}

func driveBatches[K comparable, V number](watch *Watch, op *slicer.Operator[K, V, V], s *stream[K, V]) (Sample, error) {
	sample := Sample{Units: int64(len(s.times))}
	emit := tallyInto[K, V](&sample.Tally)
	watch.measure(func() {
		s.play(
			func(lo, hi int) { _, _ = op.AddBatch(s.keys[0], s.times[lo:hi], s.values[lo:hi]) },
			func(w eventtime.Time) { op.Advance(w, emit) },
		)
	})
	return sample, nil
}
