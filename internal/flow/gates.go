package flow

import (
	"cmp"
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/watermark"
)

// gate is the watermark and the guard of one stream.
type gate[E any] struct {
	*watermark.Tracker
	guard   *watermark.Guard[E]
	guarded bool
	// These two are kept for the streams of a join.
	ended   bool
	offered int64
}

// gates has one for each Side. The job's watermark is the least of theirs.
type gates[E any] []gate[E]

func (f *Flow[K, V, R, T]) newGates() (gates[Event[K, V, T]], error) {
	configs := []watermark.Config{f.cfg.Watermark}
	if f.cfg.RightWatermark != nil {
		configs = append(configs, *f.cfg.RightWatermark)
	}
	var all gates[Event[K, V, T]]
	for side, cfg := range configs {
		tracker, err := watermark.NewTracker(cfg, f.cfg.Clock)
		if err != nil {
			return nil, err
		}
		guard := watermark.NewGuard(tracker, func(e Event[K, V, T], err error) {
			e.Side = Side(side) // which snapshots leave out
			f.decide(e, err)
		})
		all = append(all, gate[Event[K, V, T]]{Tracker: tracker, guard: guard, guarded: cfg.MaxAhead > 0 || cfg.MaxAheadOfClock > 0})
	}
	return all, nil
}

func (all gates[E]) watermark() eventtime.Time {
	least := eventtime.MaxTime
	for i := range all {
		if !all[i].ended {
			least = min(least, all[i].Watermark())
		}
	}
	return least
}

func (all gates[E]) pause() {
	for i := range all {
		all[i].Pause()
	}
}

func (all gates[E]) resume() {
	for i := range all {
		all[i].Resume()
	}
}

func (all gates[E]) pollEvery() (period time.Duration) {
	for i := range all {
		if own := all[i].PollEvery(); own > 0 {
			period = min(cmp.Or(period, own), own)
		}
	}
	return period
}

const joinFrame = "two streams"

func (all gates[E]) save(w io.Writer) (err error) {
	if len(all) > 1 {
		err = codec.Write(w, joinFrame, 1, func(e *codec.Encoder) {
			for _, g := range all {
				e.Bool(g.ended)
				e.Int(g.offered)
			}
		})
	}
	for i := 0; i < len(all) && err == nil; i++ {
		if err = all[i].Snapshot(w); err == nil {
			err = all[i].guard.Snapshot(w)
		}
	}
	return err
}

// load reads what save wrote, and leaves the frames of each tracker and guard to a function.
func (all gates[E]) load(r io.Reader, loadOne func(Side, *gate[E]) error) (err error) {
	if len(all) > 1 {
		err = codec.Read(r, joinFrame, func(d *codec.Decoder) {
			for i := range all {
				all[i].ended, all[i].offered = d.Bool(), d.Int()
			}
		})
	}
	for i := 0; i < len(all) && err == nil; i++ {
		err = loadOne(Side(i), &all[i])
	}
	return err
}
