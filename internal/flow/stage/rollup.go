package stage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

// rollup takes each row as an event, under a new key.
type rollup[K, K2 comparable, R, V, R2 any] struct {
	pace
	rows    Rows
	subject string
	keyOf   func(slicer.Result[K, R]) K2
	valueOf func(R) V
	windows windower[K, K2, V]
	out     *changelog.Ready[K2, R2]
	fn      aggregate.Function[V, R2]
	// behind is how long before its end a row may count. It is 0 except after a join of events,
	// whose rows count at their start.
	behind time.Duration
}

// windower computes a roll-up's windows. It is a revised if they take corrections, and otherwise a
// settled.
type windower[K, K2 comparable, R any] interface {
	// put adds or replaces a row, or refuses it. The refusal must not be emitted ahead of earlier
	// results, because a later stage would then close their windows too soon.
	put(id rowID[K], key K2, at eventtime.Time, v outcome[R])
	retract(rowID[K])
	// closeTo emits what is due now that every row before closed has arrived. If it returns false,
	// the output is full, and the call must be repeated.
	closeTo(closed eventtime.Time) (done bool)
	// reopen removes every row that may still change, and makes every unexpired window due again.
	// Only Peek uses it, on a copy.
	reopen()
	held() int
	save(io.Writer, codec.Layer) error
	load(codec.Layers) error
}

// Rollup returns the stage that applies fn to the rows of each new key and window.
func Rollup[K, K2 comparable, R, R2 any](keyOf func(K) K2, fn aggregate.Function[R, R2], windows []windowtypes.Definition) New[K, K2, R, R2] {
	return newRollup(keyOf != nil, func(r slicer.Result[K, R]) K2 { return keyOf(r.Key) }, func(value R) R { return value }, fn, windows)
}

// RollupBy is Rollup with a key and a value that are computed from each row. A row with an error
// has no value, and gets the zero key.
func RollupBy[K, K2 comparable, R, V, R2 any](
	keyOf func(K, R) K2, valueOf func(R) V, fn aggregate.Function[V, R2], windows []windowtypes.Definition,
) New[K, K2, R, R2] {
	return newRollup(keyOf != nil, func(r slicer.Result[K, R]) (key K2) {
		if r.Err == nil {
			key = keyOf(r.Key, r.Value)
		}
		return key
	}, valueOf, fn, windows)
}

func newRollup[K, K2 comparable, R, V, R2 any](
	hasKey bool, keyOf func(slicer.Result[K, R]) K2, valueOf func(R) V, fn aggregate.Function[V, R2], windows []windowtypes.Definition,
) New[K, K2, R, R2] {
	return func(in Rows, out *changelog.Ready[K2, R2]) (Stage[K, K2, R, R2], error) {
		if err := checkRollup(in, hasKey, valueOf != nil, windows); err != nil {
			return nil, fmt.Errorf("%w: %w", slicer.ErrConfig, err)
		}
		if err := in.checkAcrossKeys("roll-up"); err != nil {
			return nil, err
		}
		in.Final = in.Final || in.anyInOrder()
		s := &rollup[K, K2, R, V, R2]{keyOf: keyOf, valueOf: valueOf, fn: fn, out: out}
		if form := shapeOf(in.Windows[0]); form.Kind == shape.Pairs {
			s.behind = time.Duration(form.Size)
			in.Lateness += min(s.behind, eventtime.Forever-in.Lateness)
		}
		return s, s.start(in, windows)
	}
}

func (s *rollup[K, K2, R, V, R2]) start(in Rows, windows []windowtypes.Definition) error {
	s.pace = newPace(in)
	anyFixed := slices.ContainsFunc(windows, func(d windowtypes.Definition) bool { return shapeOf(d) != nil && shapeOf(d).Fixed() })
	cfg := slicer.Config{Windows: windows, ClosedRight: in.ClosedRight && anyFixed, MergeSlices: true, Limits: in.Limits}
	if _, err := slicer.New[K2](s.fn, cfg); err != nil { // so that the error names fn, and not what wraps it
		return err
	}
	function := passingErrors(s.fn)
	settled, err := newSettled[K](function, cfg, &s.pace, s)
	if err != nil {
		return err
	}
	settled.reach = tieReach(cfg)
	valid := settled.op.Valid()
	s.rows, s.windows = RowsOf(cfg, column.Ref[V, R2](s.fn)), settled
	s.rows.Lateness, s.rows.Final, s.rows.ClosedRight, s.rows.Staged = in.Lateness, true, in.ClosedRight, true
	if recipe := column.Ref[outcome[V], outcome[R2]](function).Recipe(); !s.revisable() {
		s.rows.Final = in.Final
	} else if !s.rows.anyInOrder() && !recipe.Rules.NeedOperator() {
		s.rows.Final, s.windows = false, newRevised[K](recipe, cfg, valid, &s.pace, s)
	}
	if s.rows.Unstorable = cmp.Or(in.Unstorable, s.rows.Unstorable, codec.For[K2]().Err); s.revisable() && s.rows.Final {
		s.rows.Unstorable = cmp.Or(s.rows.Unstorable, codec.For[V]().Err) // its rows wait in a table
	}
	s.subject = fmt.Sprintf("roll-up of %v, with corrections: %t", in.Windows[0], s.revisable())
	if form := shapeOf(in.Windows[0]); form.Kind == shape.Band && !valid.Contains(s.lastInstant(in.Windows[0], form.Bounds.End)) {
		return fmt.Errorf("%w: a roll-up dates each row at its window's end, and the end of %v is out of range for the roll-up's windows; use a band for the roll-up too", slicer.ErrConfig, in.Windows[0])
	}
	return nil
}

// tieReach returns how long after the newest row two windows of different kinds may have the same
// end, or 0 if all are of one kind. The kinds are windows that include their end, which fall due
// one instant later, and windows that do not.
//
// One advance over both emits them in the order of their definitions, and two advances in the order
// in which they fall due. Which advances a stage sees depends on the batches, so to give one order
// it has to make each of those advances itself. It needs this bound because an operator's NextDue also
// stops at empty windows, of which there is no end. A session that slicer.GapFrom makes longer than
// its definition's gap can end beyond the bound.
func tieReach(cfg slicer.Config) time.Duration {
	var including, excluding time.Duration // how long after a row a window of that kind may end
	for _, window := range cfg.Windows {
		form, length := shapeOf(window), time.Nanosecond // count and trailing windows end at a row
		if form.Stepped() || form.Kind == shape.Session {
			length = time.Duration(form.Size)
		} else if form.Fixed() {
			length = eventtime.Forever
		}
		if (Rows{ClosedRight: cfg.ClosedRight}).includesEnd(window) {
			including = max(including, length)
		} else {
			excluding = max(excluding, length)
		}
	}
	return min(including, excluding)
}

func checkRollup(in Rows, hasKey, hasValue bool, windows []windowtypes.Definition) error {
	switch kind := shapeOf(in.Windows[0]).Kind; {
	case !hasKey:
		return errors.New("a roll-up needs a function for its key")
	case !hasValue:
		return errors.New("a roll-up needs a function for its value")
	case len(in.Windows) > 1:
		return fmt.Errorf("a roll-up needs a job with one definition, but this job has %d, so each event would be counted more than once", len(in.Windows))
	case kind == shape.Count || kind == shape.Marker:
		return fmt.Errorf("a roll-up cannot read %v, because those windows may be emitted at any time after their end", in.Windows[0])
	case slices.ContainsFunc(windows, func(d windowtypes.Definition) bool { return shapeOf(d) != nil && shapeOf(d).Kind == shape.Marker }):
		return errors.New("a roll-up has no markers, so it cannot have marker windows")
	}
	return nil
}

func (s *rollup[K, K2, R, V, R2]) Rows() Rows { return s.rows }
func (s *rollup[K, K2, R, V, R2]) Held() int  { return s.windows.held() }

func (s *rollup[K, K2, R, V, R2]) Take(r slicer.Result[K, R]) error {
	switch reached := earlier(s.lastInstant(r.Window, r.End), s.behind); {
	case r.Empty || r.Kind == slicer.Early:
	case r.Kind == slicer.Retract:
		s.windows.retract(idOf(&r))
	case r.Kind == slicer.Complete && reached > s.closed && !s.closeTo(reached):
		return errFull
	default:
		s.put(&r)
	}
	return nil
}

func (s *rollup[K, K2, R, V, R2]) put(r *slicer.Result[K, R]) {
	at, v := s.lastInstant(r.Window, r.End), outcome[V]{fault: changelog.FaultOf(r.Err)}
	if shapeOf(r.Window).Kind == shape.Pairs {
		at = r.Start
	}
	if r.Err == nil {
		v.value = s.valueOf(r.Value)
	}
	s.windows.put(idOf(r), s.keyOf(*r), at, v)
}

// Peek flushes a copy of the stage, after replacing the rows that may still change with the input's
// current rows.
func (s *rollup[K, K2, R, V, R2]) Peek(input []slicer.Result[K, R]) (open []slicer.Result[K2, R2], err error) {
	fork, state := *s, new(bytes.Buffer)
	fork.out = &changelog.Ready[K2, R2]{Windows: s.rows.Windows}
	if err = cmp.Or(fork.start(s.in, s.rows.Windows), s.windows.save(state, codec.Alone)); err == nil {
		err = fork.windows.load(codec.Layers{Reader: state})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot copy the roll-up's state in order to read it: %w", err)
	}
	fork.pace = s.pace
	fork.windows.reopen()
	for i := range input {
		fork.put(&input[i])
	}
	for done := false; !done; fork.out.Reset() {
		done = fork.windows.closeTo(eventtime.MaxTime)
		fork.out.Drain(func(r slicer.Result[K2, R2]) {
			// Skip the retractions of sessions that the current rows replaced, and the corrections
			// of expired windows.
			if r.Kind != slicer.Complete && r.Kind != slicer.Partial {
				return
			}
			if s.rows.Final || s.rows.Due(r.Window, r.End) > s.closed {
				r.Kind = slicer.Early
			}
			open = append(open, r)
		}, nil)
	}
	return open, nil
}

func (s *rollup[K, K2, R, V, R2]) Advance(w eventtime.Time) error {
	if !s.closeTo(s.closedAt(w)) {
		return errFull
	}
	s.watermark = w
	s.out.End(w)
	return nil
}

func (s *rollup[K, K2, R, V, R2]) closeTo(closed eventtime.Time) (done bool) {
	if done = s.windows.closeTo(closed); done {
		s.closed = closed
	}
	return done
}

// outlet is the interface through which a windower emits its roll-up's results.
type outlet[K2 comparable, R2 any] interface {
	emit(slicer.Result[K2, outcome[R2]])
	full() bool
	// refuse emits an error result for a row that no window can take, with the row's instant as its
	// bounds. A nil error retracts that result.
	refuse(key K2, at eventtime.Time, err error)
}

func (s *rollup[K, K2, R, V, R2]) full() bool { return s.out.Full() }

func (s *rollup[K, K2, R, V, R2]) emit(r slicer.Result[K2, outcome[R2]]) {
	row := slicer.Result[K2, R2]{Key: r.Key, Index: r.Index, Start: r.Start, End: r.End, Seq: r.Seq, Kind: r.Kind, Value: r.Value.value, Err: r.Err}
	if err := r.Value.fault.Err(); err != nil {
		row.Value, row.Err = *new(R2), err
	}
	s.out.Add(row)
}

func (s *rollup[K, K2, R, V, R2]) refuse(key K2, at eventtime.Time, err error) {
	if errors.Is(err, slicer.ErrKey) {
		key = *new(K2) // which a later stage can look up
	}
	r := slicer.Result[K2, R2]{Key: key, Start: at, End: at + 1, Kind: slicer.Retract}
	if s.rows.includesEnd(s.rows.Windows[0]) {
		r.Start, r.End = at-1, at
	}
	if err != nil {
		if r.Kind, r.Err = slicer.Complete, fmt.Errorf("the roll-up cannot take a row: %w", err); at < s.closed && !s.rows.Final {
			r.Kind = slicer.Correction
		}
	}
	s.out.Add(r)
}

func (s *rollup[K, K2, R, V, R2]) Save(w io.Writer, layer codec.Layer, unread *changelog.Ready[K, R]) error {
	var rows []slicer.Result[K, R]
	var entries []*eventtime.Time // nil for a row
	copied := *unread
	copied.Drain(func(r slicer.Result[K, R]) { rows, entries = append(rows, r), append(entries, nil) }, func(w eventtime.Time) { entries = append(entries, &w) })
	err := codec.Write(w, s.subject, 1, func(e *codec.Encoder) {
		s.encode(e)
		e.Len(len(entries))
		for _, advance := range entries {
			if e.Bool(advance != nil); advance != nil {
				e.Time(*advance)
			}
		}
		changelog.EncodeResults(e, rows)
	})
	if err != nil {
		return err
	}
	return s.windows.save(w, layer)
}

func (s *rollup[K, K2, R, V, R2]) Load(from codec.Layers, unread *changelog.Ready[K, R]) error {
	if err := codec.Read(from, s.subject, func(d *codec.Decoder) { s.decodeUnread(d, unread) }); err != nil {
		return err
	}
	if !s.in.ClosedRight || !s.in.Staged {
		return s.windows.load(from)
	}
	from, again := from.Twice()
	err := s.windows.load(from)
	if in, stood := s.in, s.pace; errors.Is(err, snapshot.ErrOtherJob) {
		// In version 2, a roll-up that followed one without fixed windows ignored ClosedRight. Its
		// stored slices cannot be cut again, so it keeps that behaviour.
		if in.ClosedRight = false; s.start(in, s.rows.Windows) == nil {
			s.watermark, s.closed = stood.watermark, stood.closed
			err = s.windows.load(again)
		}
	}
	return err
}

func (s *rollup[K, K2, R, V, R2]) decodeUnread(d *codec.Decoder, unread *changelog.Ready[K, R]) {
	s.decode(d)
	var entries []*eventtime.Time
	for n := d.Len(); n > 0 && d.OK(); n-- {
		if entries = append(entries, nil); d.Bool() {
			entries[len(entries)-1] = new(d.Time())
		}
	}
	rows := changelog.DecodeResults[K, R](d)
	d.Fail(changelog.NameWindows(rows, s.in.Windows))
	for _, advance := range entries {
		if advance != nil {
			unread.End(*advance)
		} else if d.Check(len(rows) > 0, "a roll-up lacks a row that waits") {
			unread.Add(rows[0])
			rows = rows[1:]
		}
	}
}

// Reindex has nothing to do, since the subject names the one definition.
func (s *rollup[K, K2, R, V, R2]) Reindex([]int) ([]int, error) { return s.rows.Indexes(), nil }
