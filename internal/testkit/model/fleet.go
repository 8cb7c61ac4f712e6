package model

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// Fleet models a job with PerKey, as one Model for each key. Each key's watermark is a fixed delay behind its
// newest event, and no timestamp counts as far ahead. A silence counts from the first tick after an event.
type Fleet[K comparable, V, R any] struct {
	Function Function[V, R]
	Config   slicer.Config
	// These are as in a pipeline. Idle and AlertAfter may be 0.
	Delay, Idle, AlertAfter time.Duration

	uptime  time.Duration
	devices []*device[K, V, R]
}

type device[K comparable, V, R any] struct {
	key   K
	model *Model[K, V, R] // nil once it is evicted
	front eventtime.Time
	// quiet is the uptime since which the key has sent nothing, and useless that since which no event was taken.
	// They are -1 until the next tick.
	quiet, useless time.Duration
	shown, alerted bool
}

// Add adds an event, and returns its outcome and the results that it brings.
func (f *Fleet[K, V, R]) Add(key K, t eventtime.Time, value V) (slicer.Outcome, []slicer.Result[K, R]) {
	i := slices.IndexFunc(f.devices, func(d *device[K, V, R]) bool { return d.key == key })
	if i < 0 {
		i, f.devices = len(f.devices), append(f.devices, &device[K, V, R]{key: key})
	}
	d := f.devices[i]
	if d.model == nil {
		d.model, d.front, d.useless = Of[K](f.Function, f.Config), t, -1
	}
	outcome := d.model.Add(key, t, value)
	if d.front, d.quiet, d.shown, d.alerted = max(d.front, t), -1, false, false; outcome != slicer.Dropped && outcome != slicer.Duplicate {
		d.useless = -1
	}
	return outcome, d.model.Advance(d.front.Add(-f.Delay))
}

// Tick says that time has passed on the clock, and returns the results for the silent keys. Its alerts have no
// bounds.
func (f *Fleet[K, V, R]) Tick(passed time.Duration) (results []slicer.Result[K, R]) {
	f.uptime += passed
	over := func(since *time.Duration, limit time.Duration) bool {
		if *since < 0 {
			*since = f.uptime
		}
		return limit > 0 && f.uptime-*since >= limit
	}
	for _, d := range f.devices {
		idle, silent, evicted := over(&d.quiet, f.Idle), over(&d.quiet, f.AlertAfter), over(&d.useless, f.Config.EvictAfter)
		if idle && !d.shown && d.model != nil && (!evicted || d.quiet+f.Idle < d.useless+f.Config.EvictAfter) {
			d.shown, results = true, append(results, d.model.Early()...)
		}
		if evicted && d.model != nil {
			results, d.model = append(results, d.model.Flush()...), nil
		}
		if silent && !d.alerted {
			d.alerted, results = true, append(results, slicer.Result[K, R]{Key: d.key, Index: slicer.NoWindow, Kind: slicer.Silence})
		}
	}
	return results
}

// Flush ends the input.
func (f *Fleet[K, V, R]) Flush() (results []slicer.Result[K, R]) {
	for _, d := range f.devices {
		if d.model != nil {
			results = append(results, d.model.Flush()...)
		}
	}
	return results
}
