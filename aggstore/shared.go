package aggstore

import (
	"math/bits"

	"github.com/tidemark/tidemark/eventtime"
)

// shared is the cache of partials. It has one for each aligned interval of 4^n nanoseconds that a read has needed.
// This is the B-Int algorithm on a trie instead of an array. An interval with slices in only one quarter gets no
// node, so gaps in time cost nothing, and inserting a late slice moves no other.
type shared[P any] struct {
	merger  Merger[P]
	root    fork[P]
	upTo    eventtime.Time // no partial includes a slice that starts later
	cursors []cursor[P]

	blocks []block[P]
	parts  [4]P // scratch space, which would escape to the heap if it were a local variable
	spare  []*fork[P]
}

// fork is a node of the trie, and covers an aligned interval. Each quarter of the interval is empty, or holds one
// slice or one smaller fork.
type fork[P any] struct {
	first    uint64
	shift    uint8 // a quarter is 1<<shift long
	occupied uint8 // a bit for each quarter
	built    bool
	partial  P
	parent   *fork[P]
	forks    [4]*fork[P]
	slices   [4]Slice[P]
}

// ordinal maps a time to an unsigned number, preserving order.
func ordinal(t eventtime.Time) uint64 { return uint64(t) ^ 1<<63 }

func (f *fork[P]) last() uint64          { return f.first | (4<<(f.shift&63) - 1) }
func (f *fork[P]) quarter(at uint64) int { return int(at >> (f.shift & 63) & 3) }

// below returns the child of f that covers at, or nil.
func (f *fork[P]) below(at uint64) *fork[P] {
	if next := f.forks[f.quarter(at)]; next != nil && next.first <= at && at <= next.last() {
		return next
	}
	return nil
}

func (f *fork[P]) put(quarter int, below *fork[P], s Slice[P]) {
	f.forks[quarter], f.slices[quarter] = below, s
	if f.occupied |= 1 << quarter; below != nil {
		below.parent = f
	}
}

// block is a fork or a single slice.
type block[P any] struct {
	first, last uint64
	fork        *fork[P]
	quarter     int // the slice's quarter of fork, or whole if the block is the fork itself
}

const whole = -1

func newShared[P any](m Merger[P]) *shared[P] {
	return &shared[P]{merger: m, root: fork[P]{shift: 62}, upTo: eventtime.MinTime}
}

func (s *shared[P]) insert(slice Slice[P]) {
	at, f := ordinal(slice.Start), &s.root
	if slice.Start > s.upTo {
		s.spoil(at) // Shares is false of this slice, so no partial may cover it
	}
	for next := f.below(at); next != nil; next = f.below(at) {
		f = next
	}
	if q := f.quarter(at); f.occupied&(1<<q) != 0 {
		other := ordinal(f.slices[q].Start)
		if f.forks[q] != nil {
			other = f.forks[q].first
		}
		split := s.newFork(at, uint8(bits.Len64(at^other)-1)&^1)
		split.put(split.quarter(other), f.forks[q], f.slices[q])
		f.put(q, split, Slice[P]{})
		f = split
	}
	f.put(f.quarter(at), nil, slice)
}

func (s *shared[P]) newFork(at uint64, shift uint8) (f *fork[P]) {
	if n := len(s.spare); n > 0 {
		f, s.spare = s.spare[n-1], s.spare[:n-1]
	} else {
		f = new(fork[P])
	}
	*f = fork[P]{first: at &^ (4<<shift - 1), shift: shift}
	return f
}

func (s *shared[P]) delete(start eventtime.Time) {
	const mostSpare = 16
	at := ordinal(start)
	parent, f := s.spoil(at)
	f.slices[f.quarter(at)], f.occupied = Slice[P]{}, f.occupied&^(1<<f.quarter(at))
	if parent == nil || bits.OnesCount8(f.occupied) > 1 {
		return
	}
	left := bits.TrailingZeros8(f.occupied)
	parent.put(parent.quarter(at), f.forks[left], f.slices[left])
	if *f = (fork[P]{}); len(s.spare) < mostSpare {
		s.spare = append(s.spare, f)
	}
}

// spoil releases the partials that cover at. It returns the smallest fork that covers at, and that fork's parent.
func (s *shared[P]) spoil(at uint64) (parent, f *fork[P]) {
	s.rewind(at, at)
	for next := &s.root; next != nil; next = f.below(at) {
		parent, f = f, next
		s.release(f)
	}
	return parent, f
}

func (s *shared[P]) release(f *fork[P]) {
	if f.built {
		f.built = false
		s.merger.Release(f.partial)
	}
}

func (s *shared[P]) mend(at uint64, redo func(P, []P)) {
	s.rewind(at, at)
	s.mendUnder(&s.root, at, redo)
}

func (s *shared[P]) mendUnder(f *fork[P], at uint64, redo func(P, []P)) {
	if next := f.below(at); next != nil {
		s.mendUnder(next, at, redo)
	}
	if f.built {
		redo(f.partial, s.partsOf(f))
	}
}

func (s *shared[P]) forget(from eventtime.Time) {
	s.rewind(ordinal(from), ^uint64(0))
	s.forgetUnder(&s.root, ordinal(from))
	s.upTo = min(s.upTo, from.Add(-1))
}

func (s *shared[P]) forgetUnder(f *fork[P], from uint64) {
	if f != nil && f.last() >= from {
		s.release(f)
		for _, below := range f.forks {
			s.forgetUnder(below, from)
		}
	}
}

// cover returns the fewest blocks that make up span. The list is valid until the next call.
func (s *shared[P]) cover(span eventtime.Interval) []block[P] {
	s.blocks = s.blocks[:0]
	s.gather(&s.root, ordinal(span.Start), ordinal(span.End-1))
	return s.blocks
}

func (s *shared[P]) gather(f *fork[P], first, last uint64) {
	for q, end := f.quarter(max(first, f.first)), f.quarter(min(last, f.last())); q <= end; q++ {
		switch below := f.forks[q&3]; {
		case below == nil:
			if at := ordinal(f.slices[q&3].Start); f.occupied&(1<<(q&3)) != 0 && first <= at && at <= last {
				s.blocks = append(s.blocks, block[P]{at, at, f, q})
			}
		case first <= below.first && below.last() <= last:
			s.blocks = append(s.blocks, block[P]{below.first, below.last(), below, whole})
		case first <= below.last() && below.first <= last:
			s.gather(below, first, last)
		}
	}
}

func (s *shared[P]) partialOf(b block[P]) P {
	if b.quarter != whole {
		return b.fork.slices[b.quarter].Partial
	}
	s.build(b.fork)
	return b.fork.partial
}

func (s *shared[P]) build(f *fork[P]) {
	if !f.built {
		f.partial, f.built = s.merger.Merge(s.partsOf(f)), true
	}
}

// partsOf returns the partials of f's quarters, building any that are missing. The list is valid until the next
// call.
func (s *shared[P]) partsOf(f *fork[P]) []P {
	for _, below := range f.forks {
		if below != nil {
			s.build(below)
		}
	}
	parts := s.parts[:0]
	for q, below := range f.forks {
		if below != nil {
			parts = append(parts, below.partial)
		} else if f.occupied&(1<<q) != 0 {
			parts, s.upTo = append(parts, f.slices[q].Partial), max(s.upTo, f.slices[q].Start)
		}
	}
	return parts
}
