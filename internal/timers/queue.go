// Package timers is a priority queue of times that only moves forward.
package timers

import (
	"math/bits"

	"github.com/tidemark/tidemark/eventtime"
)

// Queue is a radix heap: a timer waits in the bucket of the highest bit in
// which it differs from the last time popped. Push is O(1). So is Pop when many
// timers share a time, as the keys of one window do; otherwise a timer moves
// down at most once for each bit. Equal times pop in the order pushed, and a
// time before the last one popped counts as equal to it.
//
// The zero value is an empty queue.
type Queue struct {
	nodes    []node // nodes[0] is unused, so that 0 ends a list
	free     int32
	len      int
	last     uint64
	occupied uint64 // bit i: later[i] is not empty
	now      bucket
	later    [64]bucket
}

type node struct {
	at       eventtime.Time
	id, next int32
}

type bucket struct {
	head, tail int32
	min, max   eventtime.Time
}

func ordinal(t eventtime.Time) uint64 { return uint64(t) ^ 1<<63 }

// Len returns the number of timers.
func (q *Queue) Len() int { return q.len }

// Reset removes all timers.
func (q *Queue) Reset() { *q = Queue{nodes: q.nodes[:0], last: q.last} }

// Push adds a timer.
func (q *Queue) Push(at eventtime.Time, id int32) {
	n := q.free
	if n != 0 {
		q.free = q.nodes[n].next
	} else {
		n = int32(max(len(q.nodes), 1))
		for len(q.nodes) <= int(n) {
			q.nodes = append(q.nodes, node{})
		}
	}
	q.nodes[n] = node{at: at, id: id}
	q.len++
	q.link(n, at)
}

func (q *Queue) link(n int32, at eventtime.Time) {
	b := &q.now
	if o := ordinal(at); o > q.last {
		i := (bits.Len64(o^q.last) - 1) & 63
		b = &q.later[i]
		q.occupied |= 1 << i
	}
	if b.head == 0 {
		*b = bucket{n, n, at, at}
		return
	}
	q.nodes[b.tail].next = n
	b.tail, b.min, b.max = n, min(b.min, at), max(b.max, at)
}

// Next returns the earliest time, or eventtime.MaxTime if there is no timer.
func (q *Queue) Next() eventtime.Time {
	switch {
	case q.now.head != 0:
		return eventtime.Time(q.last ^ 1<<63)
	case q.occupied != 0:
		return q.later[bits.TrailingZeros64(q.occupied)&63].min
	}
	return eventtime.MaxTime
}

// Due reports whether a timer is set for limit or earlier.
func (q *Queue) Due(limit eventtime.Time) bool { return q.len > 0 && q.Next() <= limit }

// Pop removes the earliest timer, of which there must be one.
func (q *Queue) Pop() (at eventtime.Time, id int32) {
	if q.now.head == 0 {
		q.promote()
	}
	n := &q.nodes[q.now.head]
	q.now.head, n.next, q.free = n.next, q.free, q.now.head
	q.len--
	return n.at, n.id
}

// promote moves time on to the earliest timer, and spreads its bucket over the lower ones.
func (q *Queue) promote() {
	i := bits.TrailingZeros64(q.occupied) & 63
	b := q.later[i]
	q.later[i].head = 0
	q.occupied &^= 1 << i
	q.last = ordinal(b.min)
	if b.min == b.max {
		q.now = b
		return
	}
	for n := b.head; n != 0; {
		next := q.nodes[n].next
		q.nodes[n].next = 0
		q.link(n, q.nodes[n].at)
		n = next
	}
}
