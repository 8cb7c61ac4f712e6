package model

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// progress answers every question about the watermark.
type progress struct {
	before, watermark eventtime.Time // of the last advance
	lateness          time.Duration
	final             bool
	newest            eventtime.Time // of all events
}

func (p progress) flushed() bool { return p.watermark == eventtime.MaxTime }

// expired reports whether end + lateness <= watermark, in unbounded arithmetic.
func (p progress) expired(end eventtime.Time) bool {
	if p.flushed() {
		return true
	}
	return p.lateness != eventtime.Forever && end <= p.watermark && uint64(p.watermark-end) >= uint64(p.lateness)
}

// settled reports whether it is too late for an event at t to be put in order.
func (p progress) settled(t eventtime.Time) bool { return p.expired(t + 1) }

// fires reports whether a window that ends at end may be emitted.
func (p progress) fires(end eventtime.Time) bool {
	if p.final {
		return p.expired(end)
	}
	return end <= p.watermark
}

func (p progress) kind(end eventtime.Time) slicer.Kind {
	if !p.final && end <= p.before {
		return slicer.Correction
	}
	return slicer.Complete
}

// verdict gathers what the windows of an event did with it.
type verdict struct {
	taken, missed bool
	bySession     bool // a session missed it
	needed        time.Duration
}

// miss records that a window missed the event, and would not have with the given lateness.
func (v *verdict) miss(needed time.Duration) { v.missed, v.needed = true, max(v.needed, needed) }
