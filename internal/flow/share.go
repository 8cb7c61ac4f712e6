package flow

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer"
)

// share is one operator's part of a batch, and its progress through it. The part consists of its
// own events and of the other rows that concern it. The operator still advances for every row of
// the batch.
type share[K comparable, V, R, T any] struct {
	batch *Batch[K, V, T]
	// first is the number of the batch's first row in the whole stream, or 0 if there are no
	// shards.
	first  uint64
	events drive.Events[K, V]
	rows   []int32 // of the events, or empty if they are the whole batch
	others []int32
	perKey bool
	// reportsTaken also reports the last event that each call of play adds, even if it was not missed.
	// With oneByOne, each call adds only one.
	reportsTaken, oneByOne bool

	// These are the next row, event and other row.
	row, event, other int
}

// reset makes s an empty share of b. Call gather next.
func (s *share[K, V, R, T]) reset(b *Batch[K, V, T], first uint64, perKey bool) {
	e := &s.events
	*s = share[K, V, R, T]{batch: b, first: first, perKey: perKey, rows: s.rows[:0], others: s.others[:0], events: drive.Events[K, V]{
		Keys: e.Keys[:0], Times: e.Times[:0], Values: e.Values[:0], Watermarks: e.Watermarks[:0], Births: e.Births, Zones: e.Zones[:0],
	}}
}

// list finds the rows of shard own, given the shard of each row. If owners is nil, it takes all
// rows.
func (s *share[K, V, R, T]) list(owners []uint8, own uint8) {
	b, n := s.batch, 0
	s.rows = drive.Extend(s.rows, b.Len())
	for row := range s.rows {
		var mine int // 0 or 1, to avoid a branch that the processor could not predict
		if at(owners, row) == own {
			mine = 1
		}
		role := b.Role(row)
		s.rows[n] = int32(row)
		if n += mine & eventRoles.count(role); actingRoles.count(role) > 0 && (mine == 1 || keyedRoles.count(role) == 0) && (role != Refused || owners == nil) {
			s.others = append(s.others, int32(row))
		}
	}
	s.rows = s.rows[:n]
}

// gather lists the rows, and copies the events.
func (s *share[K, V, R, T]) gather(owners []uint8, own uint8) {
	s.list(owners, own)
	b, e := s.batch, &s.events
	e.Keys, e.Times, e.Values = pick(e.Keys, b.Keys, s.rows), pick(e.Times, b.Times, s.rows), pick(e.Values, b.Values, s.rows)
	if e.Watermarks = pick(e.Watermarks, b.Watermarks, s.rows); s.first > 0 {
		e.Births = drive.Extend(e.Births[:0], len(s.rows))
		for i, row := range s.rows {
			e.Births[i] = s.first + uint64(row)
		}
	}
	if len(b.Zones) > 0 {
		e.Zones = pick(e.Zones, b.Zones, s.rows)
	}
	if s.perKey && len(b.Punctuation) > 0 {
		e.Punctuation = pick(nil, b.Punctuation, s.rows)
	}
	if s.dropWatermarks(); slices.Contains(b.Roles, Ahead) {
		e.Ahead = make([]bool, len(s.rows))
		for i, row := range s.rows {
			e.Ahead[i] = b.Role(int(row)) == Ahead
		}
	}
}

// borrow replaces reset and gather for a batch that has only events, all for this operator. It
// copies nothing.
func (s *share[K, V, R, T]) borrow(b *Batch[K, V, T], perKey bool) {
	*s = share[K, V, R, T]{batch: b, perKey: perKey, events: drive.Events[K, V]{Keys: b.Keys, Times: b.Times, Values: b.Values, Watermarks: b.Watermarks, Zones: b.Zones}}
	if s.dropWatermarks(); perKey && len(b.Punctuation) > 0 {
		s.events.Punctuation = b.Punctuation
	}
}

// dropWatermarks omits the column of watermarks if each key has its own watermark and the column is
// constant.
func (s *share[K, V, R, T]) dropWatermarks() {
	if all := s.batch.Watermarks; s.perKey && all[0] == all[len(all)-1] {
		s.events.Watermarks = nil
	}
}

func pick[T any](into, from []T, rows []int32) []T {
	into = drive.Extend(into[:0], len(rows))
	for i, row := range rows {
		into[i] = from[row]
	}
	return into
}

func (s *share[K, V, R, T]) done() bool { return s.row >= s.batch.Len() }

// eventsBefore returns how many of the events come before a row.
func (s *share[K, V, R, T]) eventsBefore(row int) int {
	if len(s.rows) == 0 {
		return min(row, len(s.events.Times))
	}
	n, _ := slices.BinarySearch(s.rows, int32(row))
	return n
}

func (s *share[K, V, R, T]) rowOf(event int) int {
	switch {
	case event == len(s.events.Times):
		return s.batch.Len()
	case len(s.rows) == 0:
		return event
	}
	return int(s.rows[event])
}

// skipTo makes row the next one to be processed.
func (s *share[K, V, R, T]) skipTo(row int) {
	s.row, s.event = row, s.eventsBefore(row)
	s.other, _ = slices.BinarySearch(s.others, int32(row))
}

// play processes rows up to and including the next one whose advance may have results. It calls
// report for each row that is missed or a duplicate.
func (s *share[K, V, R, T]) play(op Operator[K, V, R], out *drive.Results[K, R], report func(fate)) {
	b, other, extra := s.batch, s.batch.Len(), drive.NoExtra
	if s.other < len(s.others) {
		other = int(s.others[s.other])
	}
	switch event := s.rowOf(s.event); s.row {
	case event:
		end := s.event + 1
		if len(b.questions) > 0 {
			op.(windower[K, V, R]).ExpectRecent()
		} else if !s.oneByOne {
			end = s.eventsBefore(other)
		}
		var fault Fault
		s.event, fault.Outcome, fault.Err = op.Fill(&s.events, s.event, end, out)
		if question := at(b.questions, event); question != nil {
			question(fault)
			b.questions[event] = nil
		}
		if s.row = s.rowOf(s.event - 1); s.reportsTaken || fault.Outcome > slicer.Late {
			report(fate{s.row, op.Met(), fault})
		}
	case other:
		s.other++
		extra = s.act(op, out, report)
	default: // skip other shards' rows, up to the first whose watermark makes something due
		notDue, _ := simd.Within(b.Watermarks[s.row+1:min(event, other)], eventtime.MinTime, op.NextDue())
		if s.row += notDue; notDue > 0 {
			op.Advance(b.Watermarks[s.row], drive.NoExtra, out)
		}
	}
	s.row++
	op.Advance(b.Watermarks[s.row], extra, out)
}

// act processes a row that is not an event, and returns what the following advance must emit in
// addition.
func (s *share[K, V, R, T]) act(core Operator[K, V, R], out *drive.Results[K, R], report func(fate)) drive.Extra {
	b, row := s.batch, s.row
	op, hasWindows := core.(windower[K, V, R])
	if !hasWindows && b.Role(row) != Refused {
		return drive.NoExtra
	}
	switch b.Role(row) {
	case Early:
		return drive.Early
	case Correct:
		return drive.Corrections
	case Believe:
		op.Believe(b.Times[row])
	case Refused:
		report(b.refusal(row))
	case Listen:
		op.Listen(time.Duration(b.Times[row]))
	case Ring:
		op.Ring(b.Times[row])
	case Marker, Pulse:
		signal := drive.Signal[K]{Key: b.Keys[row], Time: b.Times[row], Punctuation: b.carried(row), IsMarker: b.Role(row) == Marker}
		if s.first > 0 {
			signal.Birth = s.first + uint64(row)
		}
		if outcome, err := op.Signal(signal, out); isMiss(outcome) {
			report(fate{row, op.Met(), Fault{outcome, err}})
		}
	}
	return drive.NoExtra
}
