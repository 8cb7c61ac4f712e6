// Package timers has priority queues of event times, which are fast because time only moves forward.
package timers

import (
	"math/bits"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// Queue is a radix heap: a timer waits in the bucket of the highest hexadecimal digit in
// which it differs from the last time popped. Push is O(1). So is Pop when many
// timers share a time, as the keys of one window do; otherwise a timer moves
// down at most once for each digit. Equal times pop in the order pushed, and a
// time before the last one popped counts as equal to it.
//
// The zero value is an empty queue.
type Queue struct {
	spare *chunk
	len   int
	last  uint64
	now   bucket
	// later has a bucket for each place and value of a digit. The bits of places and values say which are not empty.
	later  [16][16]bucket
	places uint16
	values [16]uint16
}

// Timer is a time, and the ID of the key or definition that waits for it.
type Timer struct {
	At eventtime.Time
	ID int32
}

// A bucket is a list of chunks, so that it is read in order of address and
// any bucket can reuse the memory of any other.
type bucket struct {
	head, tail *chunk
	min, max   eventtime.Time
}

type chunk struct {
	next   *chunk
	lo, hi int32
	timers [31]Timer
}

func ordinal(t eventtime.Time) uint64 { return uint64(t) ^ 1<<63 }

// Len returns the number of timers.
func (q *Queue) Len() int { return q.len }

// Reset removes all timers.
func (q *Queue) Reset() { *q = Queue{last: q.last} }

// Push adds a timer.
func (q *Queue) Push(at eventtime.Time, id int32) {
	b := &q.now
	if o := ordinal(at); o > q.last {
		place := (bits.Len64(o^q.last) - 1) / 4 & 15
		value := o >> (4 * place) & 15
		b = &q.later[place][value]
		q.places |= 1 << place
		q.values[place] |= 1 << value
	}
	if b.head == nil {
		c := q.newChunk()
		*b = bucket{c, c, at, at}
	} else if int(b.tail.hi) == len(b.tail.timers) {
		b.tail.next = q.newChunk()
		b.tail = b.tail.next
	}
	b.tail.timers[b.tail.hi] = Timer{at, id}
	b.tail.hi++
	b.min, b.max = min(b.min, at), max(b.max, at)
	q.len++
}

func (q *Queue) newChunk() *chunk {
	c := q.spare
	if c == nil {
		return new(chunk)
	}
	q.spare, c.next, c.lo, c.hi = c.next, nil, 0, 0
	return c
}

// Next returns the earliest time, or eventtime.MaxTime if there is no timer.
func (q *Queue) Next() eventtime.Time {
	switch {
	case q.now.head != nil:
		return eventtime.Time(q.last ^ 1<<63)
	case q.places != 0:
		place := bits.TrailingZeros16(q.places) & 15
		return q.later[place][bits.TrailingZeros16(q.values[place])&15].min
	}
	return eventtime.MaxTime
}

// Due reports whether a timer is set for limit or earlier.
func (q *Queue) Due(limit eventtime.Time) bool { return q.len > 0 && q.Next() <= limit }

// First returns the earliest timer, of which there must be one. Its time then counts as popped.
func (q *Queue) First() Timer {
	if q.now.head == nil {
		q.promote()
	}
	return q.now.head.timers[q.now.head.lo]
}

// Pop removes and returns the earliest timer, of which there must be one.
func (q *Queue) Pop() Timer {
	if q.now.head == nil {
		q.promote()
	}
	c := q.now.head
	timer := c.timers[c.lo]
	if c.lo++; c.lo == c.hi {
		q.now.head, c.next, q.spare = c.next, q.spare, c
	}
	q.len--
	return timer
}

// PopAll removes the timers that share the earliest time, and appends their numbers in order.
func (q *Queue) PopAll(ids []int32) []int32 {
	for at := q.Next(); q.Due(at); {
		ids = append(ids, q.Pop().ID)
	}
	slices.Sort(ids)
	return ids
}

// promote moves time on to the earliest timer, and spreads its bucket over the lower ones.
func (q *Queue) promote() {
	place := bits.TrailingZeros16(q.places) & 15
	value := bits.TrailingZeros16(q.values[place]) & 15
	b := q.later[place][value]
	q.later[place][value].head = nil
	if q.values[place] &^= 1 << value; q.values[place] == 0 {
		q.places &^= 1 << place
	}
	q.last = ordinal(b.min)
	if b.min == b.max {
		q.now = b
		return
	}
	for c := b.head; c != nil; {
		q.len -= int(c.hi)
		for _, timer := range c.timers[:c.hi] {
			q.Push(timer.At, timer.ID)
		}
		done := c
		c, done.next, q.spare = c.next, q.spare, done
	}
}
