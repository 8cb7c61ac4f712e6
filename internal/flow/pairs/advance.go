package pairs

import (
	"cmp"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// step is the joining or the expiry of one event. Steps run in order of time, and then of rank.
type step struct {
	t eventtime.Time `tidemark:"1"`
	// rank has the phase in its two high bits, and the event's arrival number in the rest. It also
	// serves as the birth of the step's rows, by which shards are merged.
	rank uint64 `tidemark:"2"`
}

// Each instant has four phases. The first two join the events of one side each, and the phases from
// expiring on expire them.
const expiring = 2

func stepOf(t eventtime.Time, phase int, arrival uint64) step {
	return step{t, uint64(phase)<<62 | arrival}
}

func (s step) before(other step) bool {
	return cmp.Or(cmp.Compare(s.t, other.t), cmp.Compare(s.rank, other.rank)) < 0
}

// next returns the time and the phase of the next step.
func (op *Operator[K, V, A, B, R]) next() (t eventtime.Time, phase int) {
	t = op.right.next()
	for i, other := range [...]eventtime.Time{op.left.next(), min(op.right.nextExpiry(), op.expiries.Next()), op.left.nextExpiry()} {
		if other < t {
			t, phase = other, i+1
		}
	}
	return t, phase
}

// NextDue implements drive.Core.
func (op *Operator[K, V, A, B, R]) NextDue() eventtime.Time {
	if t, _ := op.next(); op.Lateness != eventtime.Forever {
		return t.Add(1).Add(op.Lateness)
	}
	return eventtime.MaxTime
}

// Paused implements drive.Core.
func (op *Operator[K, V, A, B, R]) Paused() bool {
	t, _ := op.next()
	return t < op.horizon
}

// Advance implements drive.Core.
func (op *Operator[K, V, A, B, R]) Advance(w eventtime.Time, _ drive.Extra, out *drive.Results[K, R]) {
	op.stats.Watermark = max(op.stats.Watermark, w)
	op.horizon = op.horizonAt(op.stats.Watermark)
	op.Proceed(out)
}

// Proceed implements drive.Core. It can pause between any two steps, so only the rows of one event
// must fit in memory together.
func (op *Operator[K, V, A, B, R]) Proceed(out *drive.Results[K, R]) {
	l, r := &op.left, &op.right
	for t, phase := op.next(); t < op.horizon; t, phase = op.next() {
		switch {
		case len(out.Keys) >= drive.Enough:
			return
		case op.AsOf:
			op.stepAsOf(t, phase, out)
		case phase == right:
			meet(&op.state, r, l, t, out)
		case phase == left:
			meet(&op.state, l, r, t, out)
		case phase == expiring+right:
			expire(&op.state, r, t, out)
		default:
			expire(&op.state, l, t, out)
		}
	}
	l.shrink()
	r.shrink()
	op.sweep()
}

// meet pairs own's events at time t with the kept events of the other stream, until the output is
// full. Events that are too early to be partners have already expired.
func meet[K comparable, T, U, R any](s *state[K], own *stream[T, U, R], other *stream[U, T, R], t eventtime.Time, out *drive.Results[K, R]) {
	for last := later(t, own.ahead); own.next() == t && len(out.Keys) < drive.Enough; {
		e := take(s, own, other)
		k := &s.keys[e.id]
		for c := k.chains[other.side]; c.first != c.end && other.ahead >= 0; {
			partner, start := other.at(c.first), t
			if partner.t > last {
				break
			}
			if own.side == right {
				start = partner.t
			}
			own.pair(addRow(s, out, e.id, start, stepOf(t, own.side, e.arrival)), &e.value, &partner.value)
			e.match(own.showsLone)
			partner.match(other.showsLone)
			c.first = partner.next
		}
		own.keep(k, e)
	}
}

// match records that an event has a partner. That matters only if events without one get a row.
func (e *event[T]) match(matters bool) {
	if matters && !e.matched {
		e.matched, e.saved = true, false
	}
}

// expire drops the kept events that expire at time t, until the output is full.
func expire[K comparable, T, U, R any](s *state[K], own *stream[T, U, R], t eventtime.Time, out *drive.Results[K, R]) {
	for q := &own.released; own.nextExpiry() == t && len(out.Keys) < drive.Enough; q.Drop() {
		if q.Head%atOnce == 0 {
			warm(s, q, q.Head, min(q.Head+atOnce, q.Tail))
		}
		e := q.At(q.Head)
		if own.showsLone && !e.matched {
			own.pair(addRow(s, out, e.id, e.t, stepOf(t, expiring+own.side, e.arrival)), &e.value, nil)
		}
		s.keys[e.id].chains[own.side].first = e.next
		s.count(e.id, -1)
	}
}

// addRow appends a result, and returns its value for the caller to set.
func addRow[K comparable, R any](s *state[K], out *drive.Results[K, R], id keys.ID, start eventtime.Time, at step) *R {
	k := &s.keys[id]
	if k.rows++; k.rowsEnd != at.t {
		k.rowsEnd, k.rows = at.t, 1
	}
	if out.Keys, out.Values = append(out.Keys, s.table.Key(id)), drive.Extend(out.Values, 1); s.births {
		out.Births = append(out.Births, at.rank)
	}
	out.Runs = drive.Extend(out.Runs, 1) // hardly two rows share a heading
	run := &out.Runs[len(out.Runs)-1]
	*run = drive.Run{Count: 1}
	run.Start, run.End, run.Seq = start, at.t, k.rows-1
	return &out.Values[len(out.Values)-1]
}

func (op *Operator[K, V, A, B, R]) stepAsOf(t eventtime.Time, phase int, out *drive.Results[K, R]) {
	switch phase {
	case right:
		op.setLatest(take(&op.state, &op.right, &op.left))
		op.right.discard()
	case left:
		e, partner := take(&op.state, &op.left, &op.right), (*B)(nil)
		if int(e.id) < len(op.latest) && op.latest[e.id].arrival != 0 {
			partner = &op.latest[e.id].value
		}
		if partner != nil || op.LoneLeft {
			op.types.Pair(addRow(&op.state, out, e.id, t, stepOf(t, left, e.arrival)), &e.value, partner)
		}
		op.count(e.id, -1)
		op.left.discard()
	default:
		op.expireLatest(t)
	}
}

// setLatest replaces a key's right event. It leaves the old event's timer, which expireLatest sets
// again if it fires too early.
func (op *Operator[K, V, A, B, R]) setLatest(e *event[B]) {
	if op.latest = keys.Reach(op.latest, e.id); op.latest[e.id].arrival != 0 {
		op.count(e.id, -1)
	} else {
		op.expiries.Set(e.id, op.right.expiry(e.t))
	}
	op.latest[e.id] = *e
}

func (op *Operator[K, V, A, B, R]) expireLatest(t eventtime.Time) {
	timer, rang := op.expiries.Ring(t)
	if !rang {
		return
	}
	if expiry := op.right.expiry(op.latest[timer.ID].t); expiry > t {
		op.expiries.Set(timer.ID, expiry)
	} else {
		op.latest[timer.ID] = event[B]{}
		op.count(timer.ID, -1)
	}
}
