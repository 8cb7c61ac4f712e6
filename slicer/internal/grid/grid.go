// Package grid cuts event time at every window edge of a set of fixed definitions. The intervals between the edges
// are called bins, and are the same for all keys. A bin that has an event becomes a slice.
package grid

import (
	"math/bits"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// Bin is an interval that no edge cuts: all of it lies in the same windows.
type Bin struct {
	eventtime.Interval
	// FirstEnd is the earliest end of the windows that contain the bin.
	FirstEnd eventtime.Time
	// LastEnd is the latest end of the windows that start at or before the
	// bin. It never falls from one bin to the next, so bins expire in order.
	LastEnd eventtime.Time
}

// Uncut is the only bin where there are no fixed windows.
var Uncut = Bin{eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MaxTime}, eventtime.MaxTime, eventtime.MinTime}

// Covered reports whether any window contains the bin.
func (c *Bin) Covered() bool { return c.LastEnd >= c.End }

const (
	minBuckets = 8
	maxBuckets = 1 << 14
)

// Grid finds the bin that contains a time. Recent bins come from a cache. Behind that, a tournament tree holds
// each definition's own bin for the last time looked up. So a lookup recomputes only the definitions that have an
// edge between that time and the new one.
type Grid struct {
	windows []Windows
	tree    []Bin // node i is the intersection of nodes 2i and 2i+1; the second half are the definitions
	width   time.Duration

	cache    [][2]Bin // by time bucket: the bin at its start, and another
	shift    uint
	furthest eventtime.Time
	revisits int // misses before furthest, which a larger cache might have avoided
}

// New returns the grid of windows.
func New(windows []Windows) *Grid {
	leaves := 1 << bits.Len(uint(max(len(windows), 1)-1))
	g := &Grid{windows: windows, tree: make([]Bin, 2*leaves), width: usualWidth(windows), cache: make([][2]Bin, minBuckets), furthest: eventtime.MinTime}
	g.shift = uint(bits.Len64(uint64(g.width)) - 1)
	for i := leaves + len(windows); i < len(g.tree); i++ {
		g.tree[i] = Uncut
	}
	return g
}

// Width returns about how long a bin is.
func (g *Grid) Width() time.Duration { return g.width }

func usualWidth(windows []Windows) time.Duration {
	edgeRate, step := 1/float64(365*24*time.Hour), eventtime.Time(0)
	for _, ws := range windows {
		switch s := ws.shape; {
		case s.Stepped():
			edgeRate += 1 / float64(s.Slide)
			step = gcd(gcd(step, s.Slide), gcd(s.Size, s.Stated(eventtime.Interval{Start: s.Offset}).Start%s.Slide+s.Slide))
		case s.Kind == shape.Tiled && s.Size > 0:
			edgeRate += 1 / float64(s.Size)
			step = gcd(step, s.Size)
		case s.Kind == shape.Tiled:
			edgeRate, step = edgeRate+1/float64(time.Second), 1
		}
	}
	// Edges that coincide are counted twice in the rate, but none are closer than step.
	return max(time.Duration(1/edgeRate), time.Duration(step), 1)
}

func gcd(a, b eventtime.Time) eventtime.Time {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// At returns the bin that contains t. It is valid until the next call.
func (g *Grid) At(t eventtime.Time) *Bin {
	pair := &g.cache[int(t>>(g.shift&63))&(len(g.cache)-1)]
	c := &pair[0]
	if t >= c.End {
		c = &pair[1]
	}
	if c.Contains(t) {
		return c
	}
	return g.miss(t)
}

func (g *Grid) miss(t eventtime.Time) *Bin {
	if t >= g.furthest {
		g.furthest = t
	} else if g.revisits++; g.revisits > len(g.cache) && len(g.cache) < maxBuckets {
		g.cache, g.revisits = make([][2]Bin, 2*len(g.cache)), 0
	}
	g.seek(1, t)
	bucket := t >> g.shift
	pair := &g.cache[int(bucket)&(len(g.cache)-1)]
	if g.tree[1].Start <= bucket<<g.shift {
		pair[0] = g.tree[1]
		return &pair[0]
	}
	if pair[0].End > t {
		pair[0].Interval = eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MinTime}
	}
	pair[1] = g.tree[1]
	return &pair[1]
}

func (g *Grid) seek(node int, t eventtime.Time) {
	c, leaves := &g.tree[node], len(g.tree)/2
	switch {
	case c.Contains(t):
	case node >= leaves:
		*c = g.windows[node-leaves].Bin(t)
	default:
		g.seek(2*node, t)
		g.seek(2*node+1, t)
		a, b := &g.tree[2*node], &g.tree[2*node+1]
		c.Start, c.End = max(a.Start, b.Start), min(a.End, b.End)
		c.FirstEnd, c.LastEnd = min(a.FirstEnd, b.FirstEnd), max(a.LastEnd, b.LastEnd)
	}
}

// EachWithEdge calls visit for the definitions that have an edge in (after, upTo].
func (g *Grid) EachWithEdge(after, upTo eventtime.Time, visit func(*Windows)) {
	g.seek(1, after)
	g.eachEnding(1, upTo, visit)
}

func (g *Grid) eachEnding(node int, upTo eventtime.Time, visit func(*Windows)) {
	switch leaves := len(g.tree) / 2; {
	case g.tree[node].End > upTo:
	case node < leaves:
		g.eachEnding(2*node, upTo, visit)
		g.eachEnding(2*node+1, upTo, visit)
	case node-leaves < len(g.windows):
		visit(&g.windows[node-leaves])
	}
}
