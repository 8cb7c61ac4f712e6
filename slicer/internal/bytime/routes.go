package bytime

import (
	"math/bits"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
)

const (
	bucketsPerSlice = 8
	minRoutes       = 64
	maxRoutes       = 1 << 13
)

// routes is a cache in front of the tree: a table from a bucket of time to its slice. Only on-time events may use
// it. So the route of a slice that has expired or been merged can stay, provided that it ends by the watermark.
type routes struct {
	table    []route
	shift    uint8
	furthest eventtime.Time
	revisits int // misses before furthest, which a larger table might have avoided
}

// route maps the timestamps in [start, start+width) to the stripe of their slice.
type route struct {
	start  eventtime.Time
	width  uint64
	stripe stripeID
	// These are copied from the stripe, which saves a memory access for each event.
	base column.Slot
	mask keys.ID
}

func (r *route) home(id keys.ID) column.Slot { return r.base + column.Slot(id&r.mask) }

func (r *route) leads(t eventtime.Time) bool { return uint64(t-r.start) < r.width }

// reset clears all routes, and sizes the buckets for slices of about the given width.
func (rs *routes) reset(width time.Duration) {
	if clear(rs.table); rs.table == nil {
		rs.table = make([]route, minRoutes)
	}
	rs.shift, rs.furthest = uint8(bits.Len64(uint64(width/bucketsPerSlice)|1)-1), eventtime.MinTime
}

// near returns the only route that can contain t. The caller must check that it does.
func near(table []route, shift uint8, t eventtime.Time) *route {
	bucket := int(t >> (shift & 63))
	if r := &table[bucket&(len(table)-1)]; t >= r.start {
		return r
	}
	return &table[(bucket-1)&(len(table)-1)] // a bucket that an edge cuts belongs to the later slice
}

func (rs *routes) near(t eventtime.Time) *route { return near(rs.table, rs.shift, t) }

// learn records that span belongs to a stripe, in the buckets around t.
func (rs *routes) learn(t eventtime.Time, span eventtime.Interval, to stripeID, s *stripe) {
	if t >= rs.furthest {
		rs.furthest = t
	} else if rs.revisits++; rs.revisits > len(rs.table)/bucketsPerSlice && len(rs.table) < maxRoutes {
		rs.table, rs.revisits = make([]route, 2*len(rs.table)), 0
	}
	reach := int64(len(rs.table) / 4) // a slice may be far wider than most
	at, mask := int64(t>>rs.shift), int64(len(rs.table)-1)
	first, last := int64(span.Start>>rs.shift), int64((span.End-1)>>rs.shift)
	if uint64(at-first) > uint64(reach) {
		first = at - reach
	}
	if uint64(last-at) > uint64(reach) {
		last = at + reach
	}
	if next := &rs.table[last&mask]; last > first && next.start >= span.End && int64(next.start>>rs.shift) == last {
		last--
	}
	for bucket := first; bucket <= last; bucket++ {
		rs.table[bucket&mask] = route{span.Start, uint64(span.End - span.Start), to, s.base, s.size() - 1}
	}
}

// forget removes the routes into span, because its stripe has moved to another block or has been freed.
func (rs *routes) forget(span eventtime.Interval) {
	first, last := int64(span.Start>>rs.shift), int64((span.End-1)>>rs.shift)
	for i := range min(uint64(last-first), uint64(len(rs.table)-1)) + 1 {
		if r := &rs.table[(first+int64(i))&int64(len(rs.table)-1)]; span.Contains(r.start) {
			*r = route{}
		}
	}
}
