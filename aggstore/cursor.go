package aggstore

import (
	"math/bits"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// cursor caches the merges that one caller of Tree.Slide needed for its last range.
//
// The range is split at the time with the most trailing zero bits, so the blocks that cover it get smaller towards
// both ends. Each side keeps running merges of its blocks, from the split outwards. As the range slides, the outer
// steps change often and the inner ones seldom, like the digits of a counter.
type cursor[P any] struct {
	first, split, last uint64
	left, right        side[P]
}

type side[P any] struct {
	steps []step[P]
	near  *fork[P] // where the search for the next blocks starts; it may be stale
}

// step is the merge of one block with all blocks between it and the split. The first step of a side merges
// nothing: it borrows the block's own partial, which the cursor must not release.
type step[P any] struct {
	first, last uint64 // of the block
	partial     P
}

func (s *shared[P]) slide(reader int, span eventtime.Interval, parts []P) []P {
	for len(s.cursors) <= reader {
		s.cursors = append(s.cursors, cursor[P]{})
	}
	c := &s.cursors[reader]
	c.first, c.last = ordinal(span.Start), ordinal(span.End-1)
	if split := c.last &^ (1<<bits.Len64((c.first^c.last)>>1) - 1); split != c.split {
		c.split = split
		s.truncate(&c.left, 0)
		s.truncate(&c.right, 0)
	}
	s.moveLeft(c)
	s.moveRight(c)
	for _, steps := range [...][]step[P]{c.left.steps, c.right.steps} {
		if len(steps) > 0 {
			parts = append(parts, steps[len(steps)-1].partial)
		}
	}
	return parts
}

// apart returns the length, minus one, of the longest aligned interval of 4^n ns that contains a but not b.
func apart(a, b uint64) uint64 { return 1<<((bits.Len64(a^b)-1)&62) - 1 }

// moveLeft brings the left side up to date with c.first, and moveRight the right side with c.last. Both drop the
// steps that have left the range. They also check the outermost remaining step again, because its block may have
// become part of a larger one.
func (s *shared[P]) moveLeft(c *cursor[P]) {
	steps, upTo := c.left.steps, c.split-1
	n := len(steps)
	for n > 0 && steps[n-1].first < c.first {
		n--
	}
	if n > 0 {
		upTo = min(upTo, steps[n-1].last|apart(steps[n-1].last, c.first-1))
	}
	for n > 0 && steps[n-1].last <= upTo {
		n--
	}
	if s.blocks = s.blocks[:0]; c.first < c.split {
		c.left.near = s.gatherNear(c.left.near, c.first, upTo)
	}
	slices.Reverse(s.blocks)
	s.climb(&c.left, n, true)
}

func (s *shared[P]) moveRight(c *cursor[P]) {
	steps, from := c.right.steps, c.split
	n := len(steps)
	for n > 0 && steps[n-1].last > c.last {
		n--
	}
	if n > 0 {
		from = max(from, steps[n-1].first&^apart(steps[n-1].first, c.last+1))
	}
	for n > 0 && steps[n-1].first >= from {
		n--
	}
	s.blocks = s.blocks[:0]
	c.right.near = s.gatherNear(c.right.near, from, c.last)
	s.climb(&c.right, n, false)
}

// gatherNear is like gather, but starts from the smallest fork that is larger than [first, last] and contains it.
// It searches for that fork from f, and returns it for the next call.
func (s *shared[P]) gatherNear(f *fork[P], first, last uint64) *fork[P] {
	beyond := func(f *fork[P]) bool { return f.first <= first && last <= f.last() && last-first < f.last()-f.first }
	if f == nil || f.occupied == 0 {
		f = &s.root
	}
	for f.parent != nil && !beyond(f) {
		f = f.parent
	}
	for next := f.forks[f.quarter(first)]; next != nil && beyond(next); next = f.forks[f.quarter(first)] {
		f = next
	}
	s.gather(f, first, last)
	return f
}

// climb replaces a side's steps from position n on with steps for s.blocks. It keeps those that already match.
func (s *shared[P]) climb(side *side[P], n int, backwards bool) {
	for i := range s.blocks {
		b := &s.blocks[i]
		if n++; n <= len(side.steps) && side.steps[n-1].first == b.first && side.steps[n-1].last == b.last {
			continue
		}
		s.truncate(side, n-1)
		partial := s.partialOf(*b)
		if n > 1 {
			if s.parts[0], s.parts[1] = side.steps[n-2].partial, partial; backwards {
				s.parts[0], s.parts[1] = s.parts[1], s.parts[0]
			}
			partial = s.merger.Merge(s.parts[:2])
		}
		if side.steps = append(side.steps, step[P]{b.first, b.last, partial}); b.quarter != whole {
			s.upTo = max(s.upTo, b.fork.slices[b.quarter].Start)
		}
	}
	s.truncate(side, n)
}

func (s *shared[P]) truncate(side *side[P], n int) {
	for len(side.steps) > n {
		top := len(side.steps) - 1
		if top > 0 {
			s.merger.Release(side.steps[top].partial)
		}
		side.steps = side.steps[:top]
	}
}

// rewind removes from every cursor the steps that overlap [first, last], and the outer steps built on them.
func (s *shared[P]) rewind(first, last uint64) {
	for i := range s.cursors {
		if c := &s.cursors[i]; c.first <= last && first <= c.last {
			left, right := len(c.left.steps), len(c.right.steps)
			for first < c.split && left > 0 && c.left.steps[left-1].first <= last {
				left--
			}
			for last >= c.split && right > 0 && c.right.steps[right-1].last >= first {
				right--
			}
			s.truncate(&c.left, left)
			s.truncate(&c.right, right)
		}
	}
}
