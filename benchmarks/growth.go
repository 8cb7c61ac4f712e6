package benchmarks

import (
	"bytes"
	"errors"
	"runtime"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

type (
	intOperator = slicer.Operator[int32, int64, int64]
	intStream   = stream[int32, int64]
)

func growthGroups(o Options) []Group {
	everyEvent := o.twentyDefinitions()
	everyEvent.source.stride = 1
	return []Group{
		{"long-windows", []Trial{
			floor(o.inOrder().source),
			o.longWindows("1-definition", 1).against(floorName, 0),
			o.longWindows("100-definitions", 100).against(floorName, 60),
		}},
		{"advance-each-event", []Trial{o.workload(o.twentyDefinitions()).add().named("20-definitions"), o.workload(everyEvent).add().against("20-definitions", 2)}},
		{"live-keys", o.idleAdvances()},
		{"long-lateness", []Trial{o.veryLate("6m", 6*time.Minute), o.veryLate("1h", time.Hour).against("6m", 2)}},
		{"exact-median", o.medians()},
		{"candles", []Trial{o.candles()}},
		{"corrected-values", o.correctedValues()},
		{"checkpoint-pause", o.checkpoints()},
		{"snapshot", o.snapshots()},
	}
}

// longWindows slides windows of about five days over six days of events.
func (o Options) longWindows(name string, definitions int) Trial {
	const day = 24 * time.Hour
	events := o.paced(int(o.length(6*day)/time.Second), time.Second)
	events.stride = 1
	var windows []windowtypes.Definition
	for k := range definitions {
		windows = append(windows, windowtypes.Sliding(o.length(5*day-time.Duration(k)*time.Minute).Truncate(time.Second), time.Second))
	}
	w := newWorkload(events.generate, windows...)
	w.max = true
	trial := w.trial(name, "result", func(watch *Watch, op *intOperator, s *intStream) (sample Sample, err error) {
		emit, before := tallyInto[int32, int64](&sample.Tally), liveHeap()
		watch.measure(func() {
			for i, watermark := range s.watermarks {
				addEach(op, s, i, i+1)
				op.Advance(watermark, emit)
			}
		})
		sample.Memory = (liveHeap() - before) / float64(op.Stats().Slices)
		watch.measure(func() { op.Flush(emit) })
		sample.Units = sample.Tally.Results
		return sample, nil
	})
	trial.MemoryPer, trial.MemoryTarget = "slice", 128
	return trial
}

// liveKeys gives each key one event in the first minute.
func (o Options) liveKeys(keys int) *workload[int32, int64] {
	events := o.paced(keys, 0)
	events.base = func(i int64) int64 { return i % 60_000 }
	events.key, events.stride = func(i int64, _ uint64) int32 { return int32(i) }, 0
	return newWorkload(events.generate, windowtypes.Tumbling(time.Minute))
}

// idleAdvances times advances that emit nothing.
func (o Options) idleAdvances() []Trial {
	advances := eventtime.Time(o.size(10_000_000))
	drive := func(watch *Watch, op *intOperator, s *intStream) (Sample, error) {
		sample, before := Sample{Units: int64(advances)}, liveHeap()
		emit := tallyInto[int32, int64](&sample.Tally)
		addEach(op, s, 0, len(s.times))
		op.Advance(0, emit)
		sample.Memory = (liveHeap() - before) / float64(len(s.times))
		watch.measure(func() {
			for w := range advances {
				op.Advance(w, emit)
			}
		})
		op.Flush(emit)
		return sample, nil
	}
	million := o.liveKeys(o.size(1_000_000))
	// "The same cost" needs some room for noise, at a few nanoseconds.
	many := million.trial("million-keys", "advance", drive).against("1-key", 1.25)
	many.MemoryPer, many.MemoryTarget = "key", 250
	return []Trial{o.liveKeys(1).trial("1-key", "advance", drive), many}
}

// veryLate stretches 20-definitions over two hours, with events as late as is allowed. It
// times the events, but not the advances, which emit the corrections.
func (o Options) veryLate(name string, lateness time.Duration) Trial {
	c := o.twentyDefinitions()
	span, events := o.length(2*time.Hour).Milliseconds(), int64(c.source.events)
	lateness = o.length(lateness)
	c.source.base = func(i int64) int64 { return 10_000 + i*span/events }
	c.source.maxDelay = uint64(lateness.Milliseconds())
	w := c.over(c.source)
	w.config.Lateness = lateness
	return w.trial(name, "event", func(watch *Watch, op *intOperator, s *intStream) (Sample, error) {
		type window struct {
			index int
			start eventtime.Time
		}
		table := map[window]int64{}
		upsert := func(r slicer.Result[int32, int64]) { table[window{r.Index, r.Start}] = r.Value }
		s.play(
			func(lo, hi int) { watch.measure(func() { addEach(op, s, lo, hi) }) },
			func(w eventtime.Time) { op.Advance(w, upsert) },
		)
		sample := Sample{Units: events}
		for _, value := range table {
			sample.Tally.add(value)
		}
		return sample, nil
	})
}

// snapshots saves and restores a million keys, and checks the restored operator.
func (o Options) snapshots() []Trial {
	w := o.liveKeys(o.size(1_000_000))
	roundTrip := func(saving, restoring *Watch, op *intOperator, s *intStream) (Sample, error) {
		addEach(op, s, 0, len(s.times))
		restored, err := slicer.New[int32](aggregate.Sum[int64](), w.config)
		if err != nil {
			return Sample{}, err
		}
		var file bytes.Buffer
		saving.measure(func() { err = op.Snapshot(&file) })
		sample := Sample{Units: 1, Memory: float64(file.Len()) / float64(len(s.times))}
		runtime.GC()
		restoring.measure(func() { err = errors.Join(err, restored.Restore(&file)) })
		restored.Flush(tallyInto[int32, int64](&sample.Tally))
		return sample, err
	}
	save := w.trial("Snapshot", "million keys", func(watch *Watch, op *intOperator, s *intStream) (Sample, error) {
		return roundTrip(watch, &Watch{}, op, s)
	})
	save.MemoryPer = "key in the file"
	return []Trial{save, w.trial("Restore", "million keys", func(watch *Watch, op *intOperator, s *intStream) (Sample, error) {
		return roundTrip(&Watch{}, watch, op, s)
	})}
}
