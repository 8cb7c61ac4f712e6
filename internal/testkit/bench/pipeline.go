package bench

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

type reading struct {
	time  eventtime.Time
	value int64
	key   int32
}

func newReadings(fn aggregate.Function[int64, int64], config tidemark.Config) (*tidemark.Pipeline[reading, int32, int64], error) {
	return tidemark.New(
		func(r reading) eventtime.Time { return r.time }, func(r reading) int32 { return r.key }, func(r reading) int64 { return r.value }, fn, config)
}

func (o Options) sharding() []Trial {
	// One shard on two cores is between the two: its iterator has the second core.
	return []Trial{
		o.sharded(1, 1).named("1-core"),
		o.sharded(1, 2).named("1-shard").against("1-core", 0),
		o.sharded(2, 2).named("2-shards").against("1-core", 1/1.5),
	}
}

// sharded is W6 in the pipeline, whose watermark moves after every event.
func (o Options) sharded(shards, cores int) Trial {
	w := o.workload(o.w6())
	config := tidemark.Config{Windows: w.config.Windows, Watermark: watermark.Config{Strategy: watermark.Bounded(2 * time.Second)}, Shards: shards}
	return Trial{Per: "event", Prepare: func() (Run, error) {
		want, s := w.want(), w.stream()
		readings := func(yield func(reading) bool) {
			for i, t := range s.times {
				if !yield(reading{t, s.values[i], s.keys[i]}) {
					return
				}
			}
		}
		return func(watch *Watch) (Sample, error) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			p, err := newReadings(w.function(), config)
			if err != nil {
				return Sample{}, err
			}
			sample := Sample{Units: int64(len(s.times))}
			watch.measure(func() {
				err = p.Run(context.Background(), tidemark.FromSeq(readings), func(r slicer.Result[int32, int64]) error {
					sample.Tally.add(r.Value)
					return nil
				})
			})
			return sample, errors.Join(err, sample.Tally.check(want))
		}, nil
	}}
}
