package slicer

import (
	"math/bits"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/simd"
)

const (
	bucketsPerSlice = 8
	minRoutes       = 64
	maxRoutes       = 1 << 13
	// hotAfter is how many events in a row make a key the hot one.
	hotAfter = 4
	// A batch is routed in pieces that stay in the first-level cache.
	scatterSize, runSize = 256, 2048
	// minRun is the shortest run of events in one slice that is worth its own loop.
	minRun = 8
)

// routes is the cache in front of the slices of one key, the hot one: a table
// from time bucket to slot. An event that finds a route and is not behind the
// watermark needs nothing done but adding it to that slot.
type routes struct {
	table []route
	shift uint8
	// A route counts if it has the epoch seen. That is the current epoch, but
	// none at all during an advance.
	seen, epoch uint32
	newest      eventtime.Time // of the events routed since the engine last looked

	key, candidate keyID
	streak         int
	furthest       eventtime.Time
	revisits       int // misses before furthest, which a larger table might have spared
	slots          []column.Slot
}

type route struct {
	start eventtime.Time
	width uint64
	slot  column.Slot
	epoch uint32
}

func newRoutes() routes {
	return routes{table: make([]route, minRoutes), seen: 1, epoch: 1, newest: eventtime.MinTime, key: noKey, candidate: noKey, furthest: eventtime.MinTime}
}

// routeNear returns the only route that may lead t to its slice.
func routeNear(table []route, shift uint8, t eventtime.Time) *route {
	bucket := int(t >> (shift & 63))
	if r := &table[bucket&(len(table)-1)]; t >= r.start {
		return r
	}
	return &table[(bucket-1)&(len(table)-1)] // a bucket that an edge cuts belongs to the later slice
}

func (r *route) leads(t eventtime.Time, epoch uint32) bool {
	return uint64(t-r.start) < r.width && r.epoch == epoch
}

// run returns how many leading events go to one slot, if that is a long run.
func (h *routes) run(times []eventtime.Time, watermark eventtime.Time) (column.Slot, int) {
	r := routeNear(h.table, h.shift, times[0])
	if !r.leads(times[0], h.seen) || len(times) < minRun {
		return 0, 0
	}
	n, newest := simd.Within(times[:min(len(times), runSize)], max(r.start, watermark), r.start+eventtime.Time(r.width))
	if n < minRun {
		return 0, 0
	}
	h.newest = max(h.newest, newest)
	return r.slot, n
}

// scatter returns the slots of the leading events that have routes.
func (h *routes) scatter(times []eventtime.Time, watermark eventtime.Time) []column.Slot {
	if h.slots == nil {
		h.slots = make([]column.Slot, scatterSize)
	}
	if !routeNear(h.table, h.shift, times[0]).leads(times[0], h.seen) {
		return nil
	}
	onTime, newest := simd.Within(times[:min(len(times), scatterSize)], watermark, eventtime.MaxTime)
	n := routeAll(h.slots, times[:onTime], h.table, h.shift, h.seen)
	if n < onTime {
		_, newest = simd.Within(times[:n], watermark, eventtime.MaxTime)
	}
	h.newest = max(h.newest, newest)
	return h.slots[:n]
}

// routeAll fills in slots until a time has no route. On its own, it keeps everything in registers.
//
//go:noinline
func routeAll(slots []column.Slot, times []eventtime.Time, table []route, shift uint8, epoch uint32) int {
	slots, _ = slots[:len(times)], table[0]
	for i, t := range times {
		r := routeNear(table, shift, t)
		if !r.leads(t, epoch) {
			return i
		}
		slots[i] = r.slot
	}
	return len(times)
}

// resize suits the buckets to slices of about the given width.
func (h *routes) resize(width time.Duration) {
	h.shift = uint8(bits.Len64(uint64(width/bucketsPerSlice)|1) - 1)
	h.invalidate()
}

func (h *routes) invalidate() {
	suspended := h.seen == 0
	if h.epoch++; h.epoch == 0 {
		clear(h.table)
		h.epoch = 1
	}
	if !suspended {
		h.resume()
	}
}

func (h *routes) suspend() { h.seen = 0 }
func (h *routes) resume()  { h.seen = h.epoch }

func (h *routes) assign(key keyID) {
	h.key, h.furthest = key, eventtime.MinTime
	h.invalidate()
}

// elect counts an event of a key that is not hot, and reports whether it should be.
func (h *routes) elect(key keyID) bool {
	if key != h.candidate {
		h.candidate, h.streak = key, 0
	}
	h.streak++
	return h.streak >= hotAfter
}

// learn routes span to slot, in the buckets round t.
func (h *routes) learn(t eventtime.Time, span eventtime.Interval, slot column.Slot) {
	if t >= h.furthest {
		h.furthest = t
	} else if h.revisits++; h.revisits > len(h.table)/bucketsPerSlice && len(h.table) < maxRoutes {
		h.table, h.revisits = make([]route, 2*len(h.table)), 0
	}
	r := route{span.Start, uint64(span.End - span.Start), slot, h.epoch}
	const reach = 2 * bucketsPerSlice
	at, mask := int64(t>>h.shift), int64(len(h.table)-1)
	first, last := max(int64(span.Start>>h.shift), at-reach), min(int64((span.End-1)>>h.shift), at+reach)
	if next := &h.table[last&mask]; last > first && next.epoch == h.epoch && next.start >= span.End && int64(next.start>>h.shift) == last {
		last--
	}
	for bucket := first; bucket <= last; bucket++ {
		h.table[bucket&mask] = r
	}
}

// settleHot tells the rest of the engine of the events that took a route.
func (e *engine) settleHot() {
	t := e.hot.newest
	if t == eventtime.MinTime {
		return
	}
	e.hot.newest, e.newest = eventtime.MinTime, max(e.newest, t)
	if len(e.sessionDefs) > 0 {
		e.keys[e.hot.key].extra.sessions.stretch(t, e.shortestGap)
	}
}
