package aggstore

import (
	"math/bits"

	"github.com/tidemark/tidemark/eventtime"
)

// cursor is what one reader remembers of its last range. The range is split at
// its roundest time, from which the blocks get smaller both ways. Each side keeps
// the running merge of its blocks, from the split outwards. As the range slides,
// the outer steps change often and the inner ones seldom, like the digits of a counter.
type cursor[P any] struct {
	first, last uint64
	left, right []step[P]
}

// step is the merge of a block with those nearer the split. The first step of a
// side has only the block's own partial, which is not the cursor's to release.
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
	split, blocks, n := c.last&^(1<<bits.Len64((c.first^c.last)>>1)-1), s.cover(span), 0
	for n < len(blocks) && blocks[n].first < split {
		n++
	}
	s.climb(&c.left, blocks[:n], true)
	s.climb(&c.right, blocks[n:], false)
	if len(c.left) > 0 {
		parts = append(parts, c.left[len(c.left)-1].partial)
	}
	if len(c.right) > 0 {
		parts = append(parts, c.right[len(c.right)-1].partial)
	}
	return parts
}

// climb makes a side the running merge of blocks, and keeps the steps that are right already.
func (s *shared[P]) climb(side *[]step[P], blocks []block[P], backwards bool) {
	for i := range blocks {
		b := &blocks[i]
		if backwards {
			b = &blocks[len(blocks)-1-i]
		}
		if i < len(*side) && (*side)[i].first == b.first && (*side)[i].last == b.last {
			continue
		}
		s.truncate(side, i)
		partial := s.partialOf(*b)
		if i > 0 {
			if s.parts[0], s.parts[1] = (*side)[i-1].partial, partial; backwards {
				s.parts[0], s.parts[1] = s.parts[1], s.parts[0]
			}
			partial = s.merger.Merge(s.parts[:2])
		}
		if *side = append(*side, step[P]{b.first, b.last, partial}); b.quarter != whole {
			s.upTo = max(s.upTo, b.fork.slices[b.quarter].Start)
		}
	}
	s.truncate(side, len(blocks))
}

func (s *shared[P]) truncate(side *[]step[P], n int) {
	for i := max(n, 1); i < len(*side); i++ {
		s.merger.Release((*side)[i].partial)
	}
	*side = (*side)[:min(n, len(*side))]
}

// rewind takes from all cursors the steps that reach into [first, last].
func (s *shared[P]) rewind(first, last uint64) {
	for i := range s.cursors {
		if c := &s.cursors[i]; c.first <= last && first <= c.last {
			left, right := len(c.left), len(c.right)
			for left > 0 && c.left[left-1].first <= last && first <= c.left[0].last {
				left--
			}
			for right > 0 && c.right[right-1].last >= first && last >= c.right[0].first {
				right--
			}
			s.truncate(&c.left, left)
			s.truncate(&c.right, right)
		}
	}
}
