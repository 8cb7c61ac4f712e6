package benchmarks

import (
	"sync"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// medianRange is wide enough that few of a window's values are equal.
const medianRange = 1 << 20

// medians slides an exact median by one value at a time, as a count window and
// as a window of time.
func (o Options) medians() (trials []Trial) {
	for _, by := range []string{"count", "time"} {
		small := o.median(by+"-10k", o.size(10_000), by == "count")
		trials = append(trials, small, o.median(by+"-100k", o.size(100_000), by == "count").against(small.Name, 2))
	}
	return trials
}

// median tallies twice the median of each full window, which is whole.
func (o Options) median(name string, size int, byCount bool) Trial {
	events := o.paced(o.size(1_000_000), time.Millisecond)
	events.valueRange, events.stride = medianRange, 1
	window := windowtypes.Sliding(time.Duration(size)*time.Millisecond, time.Millisecond)
	if byCount {
		window = windowtypes.Count(size, 1)
	}
	want := sync.OnceValue(func() Tally { return expectMedians(events.generate().values, size) })
	return Trial{Name: name, Per: "result", Prepare: func() (Run, error) {
		s, want := events.generate(), want()
		return func(watch *Watch) (sample Sample, err error) {
			op, err := slicer.New[int32](aggregate.Median[int64](), slicer.Config{Windows: []windowtypes.Definition{window}})
			if err != nil {
				return sample, err
			}
			emit := func(r slicer.Result[int32, float64]) {
				if sample.Units++; r.Start >= 0 && r.End <= eventtime.UnixMilli(int64(events.events)) {
					sample.Tally.add(int64(2 * r.Value))
				}
			}
			watch.measure(func() {
				s.play(func(lo, hi int) { addEach(op, s, lo, hi) }, func(w eventtime.Time) { op.Advance(w, emit) })
			})
			return sample, sample.Tally.check(want)
		}, nil
	}}
}

// expectMedians counts the window's values in a Fenwick tree.
func expectMedians(values []int64, size int) (tally Tally) {
	counts := make([]int32, medianRange+1)
	change := func(value int64, by int32) {
		for i := value + 1; i <= medianRange; i += i & -i {
			counts[i] += by
		}
	}
	atRank := func(rank int) (value int64) {
		for step := int64(medianRange / 2); step > 0; step /= 2 {
			if below := int(counts[value+step]); below <= rank {
				value, rank = value+step, rank-below
			}
		}
		return value
	}
	for i, value := range values {
		if change(value, 1); i >= size-1 {
			tally.add(atRank((size-1)/2) + atRank(size/2))
			change(values[i-size+1], -1)
		}
	}
	return tally
}
