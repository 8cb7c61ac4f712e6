package benchmarks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// candles measures windows from a second to an hour, whose heap is read once a minute.
func (o Options) candles() Trial {
	const symbols = 500
	seconds := int64(o.length(2*time.Hour) / time.Second)
	sizes := []int64{1, 60, 300, 3600}
	var want Tally
	config := tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Bounded(2 * time.Second)}}
	for _, size := range sizes {
		config.Windows = append(config.Windows, windowtypes.Tumbling(time.Duration(size)*time.Second))
		want.Results, want.Sum = want.Results+symbols*((seconds+size-1)/size), want.Sum+symbols*seconds
	}
	ticks := func(yield func(reading) bool) {
		for i := int64(0); i < seconds*symbols && yield(reading{eventtime.Unix(i / symbols), 1, int32(i % symbols)}); {
			i++
		}
	}
	run := func(watch *Watch) (sample Sample, err error) {
		before := liveHeap()
		p, err := newReadings(aggregate.Sum[int64](), config)
		if err != nil {
			return sample, err
		}
		watch.measure(func() {
			err = p.Run(context.Background(), tidemark.FromSeq(ticks), func(r slicer.Result[int32, int64]) error {
				if sample.Tally.add(r.Value); r.Index == 1 && r.Key == 0 {
					sample.Memory = max(sample.Memory, liveHeap()-before)
				}
				return nil
			})
		})
		sample.Units = seconds * symbols
		return sample, errors.Join(err, sample.Tally.check(want))
	}
	return Trial{Name: "Pipeline", Per: "event", MemoryPer: "run, at its peak", MemoryTarget: 8e6, Prepare: func() (Run, error) { return run, nil }}
}

// correctedValues measures functions that keep their values, at two rates, with a correction for each late event.
func (o Options) correctedValues() (trials []Trial) {
	for _, fn := range []struct {
		name string
		aggregate.Function[int64, int64]
	}{
		{"p99", aggregate.Map(aggregate.Quantile[int64](0.99), func(q float64) int64 { return int64(q) })},
		{"distinct", aggregate.Distinct[int64]()},
		{"top3", aggregate.Map(aggregate.TopK[int64](3), func(top []int64) int64 { return top[0] })},
	} {
		slow := o.corrected(fn.Function, 100).named(fn.name + "-100")
		trials = append(trials, slow, o.corrected(fn.Function, 1000).named(fn.name+"-1000").against(slow.Name, 2))
	}
	return trials
}

// corrected checks the final table against that of the same events with no advance before the flush.
func (o Options) corrected(fn aggregate.Function[int64, int64], perSecond int64) Trial {
	events := o.standard()
	events.events, events.stride, events.lag = o.size(1200*int(perSecond)), 1, 0
	events.base = func(i int64) int64 { return 60_000 + i*1000/perSecond }
	events.latePercent, events.maxDelay, events.valueRange = 1, 30_000, 100_000
	config := slicer.Config{Windows: []windowtypes.Definition{windowtypes.Sliding(5*time.Minute, 10*time.Second)}, Lateness: 30 * time.Second}
	table := func(watch *Watch, s *intStream) (tally Tally, err error) {
		op, err := slicer.New[int32](fn, config)
		if err != nil {
			return tally, err
		}
		rows := map[eventtime.Time]int64{}
		upsert := func(r slicer.Result[int32, int64]) { rows[r.Start] = r.Value }
		watch.measure(func() {
			s.play(func(lo, hi int) { addEach(op, s, lo, hi) }, func(w eventtime.Time) { op.Advance(w, upsert) })
		})
		for _, value := range rows {
			tally.add(value)
		}
		if o := op.Stats().Outcomes; o.OnTime+o.Late != o.Total() {
			err = fmt.Errorf("not all events were taken: %+v", o)
		}
		return tally, err
	}
	return Trial{Per: "event", Prepare: func() (Run, error) {
		s := events.generate()
		want, err := table(&Watch{}, &intStream{keys: s.keys, times: s.times, values: s.values})
		return func(watch *Watch) (Sample, error) {
			tally, err := table(watch, s)
			return Sample{Units: int64(len(s.times)), Tally: tally}, errors.Join(err, tally.check(want))
		}, err
	}}
}
