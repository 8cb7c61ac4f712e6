package play

import (
	"cmp"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/marks"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// ByClock is the value of Decision.Mover when the clock, and not an event, moved the watermark.
const ByClock = -1

// Decision describes what happened to one event.
type Decision struct {
	tape.Entry
	Position int // on the tape
	Outcome  slicer.Outcome
	Err      error
	// Watermark is the watermark when the event arrived. Mover is the position of the event that
	// had moved it there.
	Watermark eventtime.Time
	Mover     int
	// Clock is the value of ClockOf for the event's key.
	Clock eventtime.Time
	// Behind is the event's lag behind the newest earlier timestamp under the same watermark. It is
	// negative if this event is the newest.
	Behind time.Duration
	// Evicted is true if the event's key was evicted by the clock since its previous event.
	Evicted bool
}

// Dropped reports whether any window missed the event.
func (d *Decision) Dropped() bool {
	return d.Outcome == slicer.PartlyDropped || d.Outcome == slicer.Dropped
}

// course cuts a tape into batches for a flow.Gate, which computes the watermark, and then makes a
// Decision for each row of the batch.
//
// The gate reports the watermarks of a batch, but not which rows it held back as far ahead. So any
// row that it might hold back or reject gets a batch of its own, where the effect can be observed.
type course[V any] struct {
	// Watermark is the watermark that all keys have reached.
	Clock, Watermark eventtime.Time

	tape  *tape.Tape[V]
	gate  *flow.Gate[uint32, V, int]
	marks watermark.Config
	valid eventtime.Interval
	// rejected holds events to reject, in addition to those that the gate rejects.
	rejected tape.Set
	// own is nil if the keys share a watermark.
	own *keyTimes[V]

	// The current batch covers the positions [first, end). The rows before next have been visited.
	first, next, end int
	alone, refused   bool
	// met and left hold the watermark before and after each row of the batch.
	met, left []eventtime.Time

	// front is the newest time that is not far ahead, and movedFront is true if the batch changed it.
	// newest is the same time without heartbeats.
	front, newest eventtime.Time
	movedFront    bool
	// mover is the position of the row that set the watermark, or that will have set it once the
	// stream's first events are confirmed.
	mover int
	// ahead holds the events that were far ahead. doubted holds those that will count as far ahead
	// unless the stream catches up with them.
	ahead    tape.Set
	doubted  doubts
	decision Decision
}

func newCourse[V any](t *tape.Tape[V], gate *flow.Gate[uint32, V, int], cfg watermark.Config, windows flow.Geometry, evictAfter time.Duration) (c course[V], err error) {
	const none = eventtime.MinTime
	c = course[V]{tape: t, gate: gate, marks: cfg, valid: windows.Valid(), Clock: none, Watermark: none, front: none, newest: none}
	c.own, err = newKeyTimes(t, cfg, windows, evictAfter)
	return c, err
}

func timingOf[V any](t *tape.Tape[V], cfg watermark.Config, bySource bool) flow.Timing[uint32, int] {
	stream := flow.Stream[int]{Config: cfg}
	if bySource {
		stream.Source = func(position int) string { return t.Sources[t.At(position).Source] }
	}
	if t.Punctuated {
		stream.Punctuation = func(position int) eventtime.Time { return punctuationAt(t, position) }
	}
	return flow.Timing[uint32, int]{Streams: []flow.Stream[int]{stream}}
}

func punctuationAt[V any](t *tape.Tape[V], position int) eventtime.Time {
	return cmp.Or(t.Punctuation(position), eventtime.MinTime)
}

// usual returns how many leading entries the gate is certain to accept as they are.
func (c *course[V]) usual(entries []tape.Entry) int {
	if c.own == nil && c.gate.Doubts(flow.Left, c.front) {
		return 0
	}
	front, stride := c.front, uint64(cmp.Or(c.marks.MaxAhead, marks.ShortStep))
	for i := range entries {
		e := &entries[i]
		next := max(front, e.Time)
		switch {
		case !c.valid.Contains(e.Time), c.rejected.Has(c.end + i), c.marks.MaxAheadOfClock > 0 && e.Time > e.Arrival.Add(c.marks.MaxAheadOfClock):
			return i
		case c.own == nil && uint64(next-front) > stride, c.own != nil && e.IsHeartbeat() && !e.IsFiltered():
			return i
		}
		front = next
	}
	return len(entries)
}

// cut fills an empty batch with the next rows, up to most of them. It does not set their values.
func (c *course[V]) cut(b *flow.Batch[uint32, V, int], most int) {
	entries := c.tape.From(c.end)
	n := c.usual(entries[:min(len(entries), most)])
	entries = entries[:max(n, 1)]
	c.first, c.next, c.end, c.alone = c.end, c.end, c.end+len(entries), len(entries) == 1
	keys, times, _ := b.Extend(len(entries))
	for i := range entries {
		e := &entries[i]
		keys[i], times[i], b.Tags = e.KeyNumber(), e.Time, append(b.Tags, c.first+i)
		if !e.IsHeartbeat() {
			continue
		}
		if b.SetRole(i, flow.Filtered); c.own != nil && !e.IsFiltered() {
			b.SetRole(i, flow.Heartbeat)
		}
	}
	if c.rejected.Has(c.first) {
		b.Refuse(0, flow.Fault{Outcome: slicer.Rejected})
	}
	stream := &c.gate.Streams[flow.Left]
	for i := 0; i < len(entries) && stream.Source != nil; i++ {
		b.Sources = append(b.Sources, c.tape.Sources[entries[i].Source])
	}
	for i := 0; i < len(entries) && stream.Punctuation != nil; i++ {
		b.Punctuation = append(b.Punctuation, punctuationAt(c.tape, c.first+i))
	}
	for i := 0; i < len(entries) && c.tape.Arrivals && (c.gate.Recorded || c.marks.MaxAheadOfClock > 0); i++ {
		b.Arrivals = append(b.Arrivals, entries[i].Arrival)
	}
}

// judged records the gate's decisions on the batch.
func (c *course[V]) judged(b *flow.Batch[uint32, V, int]) {
	c.met, c.left, c.refused = c.met[:0], c.left[:0], len(b.Faults) > 0
	if b.Len() == c.end-c.first {
		c.met, c.left = append(c.met, b.Watermarks[:b.Len()]...), append(c.left, b.Watermarks[1:]...)
	}
	for row := 0; len(c.met) < c.end-c.first; row++ {
		if b.Role(row) != flow.Believe { // Believe rows were inserted by the gate, and are not on the tape
			c.met, c.left = append(c.met, b.Watermarks[row]), append(c.left, b.Watermarks[row+1])
		}
	}
	if c.own != nil {
		return
	}
	e, front := c.tape.At(c.first), c.gate.Front()
	opening := c.gate.Doubts(flow.Left, front)
	believed := !c.alone || e.Time <= front && !c.gate.Doubts(flow.Left, e.Time)
	if front < c.front {
		c.doubted.overrule()
	}
	if !believed && !e.IsHeartbeat() && !c.refused && c.valid.Contains(e.Time) {
		c.doubted = append(c.doubted, doubt{c.first, e.Time, e.Time <= front})
	}
	if !opening && len(c.doubted) > 0 {
		if c.dismissProven(); believed && !c.refused && c.valid.Contains(e.Time) { // the stream has continued without the doubted events
			c.settleAhead()
		}
	}
	if c.movedFront = front != c.front; c.alone {
		c.front = front
	}
	// Without arrival times, the clock is the newest timestamp that is not far ahead. It can move
	// back while the stream's first events are unconfirmed.
	if !c.tape.Arrivals && c.alone && (opening || front > c.Clock) {
		c.Clock = front
	}
}

func (c *course[V]) dismissProven() {
	c.doubted.dismiss(c.gate.Front(), int(c.gate.FarAhead())-c.ahead.Len)
}

func (c *course[V]) settleAhead() {
	for _, d := range c.doubted {
		c.ahead.Add(d.position)
	}
	c.doubted = c.doubted[:0]
}

// Ahead returns the events that were far ahead of the stream and never confirmed. Call it after the
// flush.
func (c *course[V]) Ahead() tape.Set {
	if c.own != nil {
		c.doubted = c.own.ahead()
	} else {
		c.dismissProven()
	}
	c.settleAhead()
	return c.ahead
}

// visit returns the Decision for the next row, or nil if that is a heartbeat. fault is the
// operator's report on the row, if it made one.
func (c *course[V]) visit(fault *flow.Fault) *Decision {
	d := &c.decision
	d.Entry, d.Position, d.Outcome, d.Err = *c.tape.At(c.next), c.next, slicer.OnTime, nil
	if c.next++; fault != nil {
		d.Outcome, d.Err = fault.Outcome, fault.Err
	} else if c.alone && (c.refused || !c.valid.Contains(d.Time)) {
		d.Outcome = slicer.Rejected
	}
	if c.tape.Arrivals {
		c.Clock = d.Arrival
	}
	switch {
	case c.own == nil:
		c.place(d)
	case d.IsFiltered():
	case d.Outcome == slicer.Rejected:
		c.own.standing(d)
	default:
		c.own.see(d, d.Outcome <= slicer.PartlyDropped)
	}
	if d.IsHeartbeat() {
		return nil
	}
	if d.Clock = c.ClockOf(d.Key); fault == nil && d.Outcome == slicer.OnTime && d.Time < d.Watermark {
		d.Outcome = slicer.Late
	}
	return d
}

// place fills in d's position relative to a watermark that all keys share.
func (c *course[V]) place(d *Decision) {
	if !c.alone {
		if c.front = max(c.front, d.Time); !c.tape.Arrivals {
			c.Clock = max(c.Clock, c.front)
		}
	}
	row := d.Position - c.first
	if c.Watermark == eventtime.MinTime {
		c.Watermark = c.met[row] // if this row confirms the stream's first events, one of them is the mover
	}
	c.credit(c.met[row], d.Position-1)
	d.Watermark, d.Mover, d.Behind = c.met[row], c.mover, 0
	if c.Watermark == eventtime.MinTime && (c.movedFront || c.tape.Punctuation(d.Position) != 0) {
		c.mover = d.Position
	}
	if c.credit(c.left[row], d.Position); c.newest > c.front {
		c.newest = eventtime.MinTime
	}
	if c.newest != eventtime.MinTime {
		d.Behind = c.newest.Sub(d.Time)
	}
	if d.Outcome != slicer.Rejected && d.Time <= c.front && !d.IsHeartbeat() {
		c.newest = max(c.newest, d.Time)
	}
}

// credit records w as the watermark, and mover as its cause if it has changed.
func (c *course[V]) credit(w eventtime.Time, mover int) {
	if w != c.Watermark {
		c.Watermark, c.mover = w, mover
	}
}

// ClockOf returns the current time for measuring how long a key's results waited. With a watermark
// for each key, that is the key's own clock, which may be years off.
func (c *course[V]) ClockOf(key uint32) eventtime.Time {
	if c.own == nil {
		return c.Clock
	}
	return c.own.clock(key, c.Clock)
}
