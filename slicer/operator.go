package slicer

import (
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/tiebreak"
)

// errReentered guards the state from an emit function that calls back.
var errReentered = errors.New("the operator was called from its own emit function")

// Operator aggregates values of type V to results of type R, for each key and
// window. It is not safe for concurrent use.
//
// The emit function of an advance may call Query, Stats and Watermark. Other
// methods return an error there, or do nothing if they cannot. A nil emit
// function discards the results.
type Operator[K comparable, V, R any] struct {
	engine
	recipe  column.Recipe[V, R]
	column  column.Column[V, R]
	table   keyTable[K]
	hotKey  K // the key that the engine's routes are for, if there are any
	backlog backlog[K, V]
	emit    func(Result[K, R])
}

// New returns an operator that computes fn over the windows of cfg. Only
// the key type has to be spelled: slicer.New[string](fn, cfg).
func New[K comparable, V, R any](fn aggregate.Function[V, R], cfg Config) (*Operator[K, V, R], error) {
	recipe, cfg := column.Ref[V, R](fn).Recipe(), cfg.withDefaults()
	if recipe.Err != nil {
		return nil, fmt.Errorf("%w: function %s: %w", ErrConfig, recipe.Name, recipe.Err)
	}
	if err := cfg.check(); err != nil {
		return nil, err
	}
	op := newOperator[K](recipe, cfg)
	for _, window := range cfg.Windows {
		if _, err := op.define(window, eventtime.MinTime); err != nil {
			return nil, err
		}
	}
	op.arrange()
	return op, nil
}

// newOperator returns an operator that has no definitions yet.
func newOperator[K comparable, V, R any](recipe column.Recipe[V, R], config Config) *Operator[K, V, R] {
	op := &Operator[K, V, R]{recipe: recipe, column: recipe.New(), table: newKeyTable[K](), backlog: newBacklog[K, V]()}
	op.engine = newEngine(config, op.column, recipe.Needs, op)
	return op
}

// Add adds an event, and says what became of it. A recent event costs O(1) and
// no allocation, and one far back O(log slices). Results wait for an advance.
func (op *Operator[K, V, R]) Add(key K, t eventtime.Time, v V) (Outcome, error) {
	if key == op.hotKey {
		if r := routeNear(op.hot.table, op.hot.shift, t); r.leads(t, op.hot.seen) && t >= op.watermark {
			op.hot.newest = max(op.hot.newest, t)
			op.outcomes[OnTime]++
			op.column.Add(r.slot, t, v)
			return OnTime, nil
		}
	}
	return op.addUnrouted(key, t, v)
}

func (op *Operator[K, V, R]) addUnrouted(key K, t eventtime.Time, v V) (Outcome, error) {
	if op.crowded() && op.postpone(key, t, v) {
		op.outcomes[OnTime]++
		return OnTime, nil
	}
	outcome := Rejected
	id, err := op.lookUp(key)
	if err == nil {
		outcome, err = op.addTo(key, id, t, v)
	}
	op.outcomes[outcome]++
	return outcome, err
}

// addTo adds an event of a key with the given id, or noKey.
func (op *Operator[K, V, R]) addTo(key K, id keyID, t eventtime.Time, v V) (Outcome, error) {
	if slot, ok := op.recentSlot(id, t); ok {
		op.column.Add(slot, t, v)
		return OnTime, nil
	}
	var to placement
	if err := op.place(id, t, &to); err != nil {
		return Rejected, err
	}
	if to.key != id {
		op.table.insert(key, to.key)
	}
	if to.becameHot {
		op.hotKey = key
	}
	if to.slice.OK() {
		op.column.Add(to.slice.Slot, t, v)
		if op.hasViews {
			for _, view := range op.store.ViewsOver(&op.keys[to.key].slices, to.slice) {
				op.column.Add(view, t, v)
			}
		}
	}
	if to.isHeld {
		op.column.Add(to.held, t, v)
	}
	return to.outcome, nil
}

// lookUp returns a key's id, or noKey if it is not live.
func (op *Operator[K, V, R]) lookUp(key K) (keyID, error) {
	op.catchUp()
	if op.isHot(key) {
		return op.hot.key, nil
	}
	return op.table.find(key)
}

func (op *Operator[K, V, R]) isHot(key K) bool { return key == op.hotKey && op.hot.key != noKey }

// Mark cuts a key's marker windows at t. An event at t belongs to the window
// that the marker opens. Markers are not counted as events.
//
// A marker is [Dropped] once the watermark has reached t plus the lateness.
func (op *Operator[K, V, R]) Mark(key K, t eventtime.Time) (Outcome, error) {
	id, err := op.lookUp(key)
	if err != nil {
		return Rejected, err
	}
	outcome, liveID, err := op.mark(id, t)
	if liveID != id {
		op.table.insert(key, liveID)
	}
	return outcome, err
}

// Advance moves the watermark to w, unless it is there or beyond already, and
// emits what is due: first retractions, then windows, each in order of end. It
// costs in proportion to what is due, and a few nanoseconds if nothing is.
func (op *Operator[K, V, R]) Advance(w eventtime.Time, emit func(Result[K, R])) {
	if w = max(w, op.watermark); w < op.nextDue {
		op.watermark = w
		return
	}
	op.emitting(emit, w, (*engine).advance)
}

// Flush advances to plus infinity. It emits every window that is left, and
// drops every later event.
func (op *Operator[K, V, R]) Flush(emit func(Result[K, R])) { op.Advance(eventtime.MaxTime, emit) }

// Early emits what an advance to the same watermark would, and then the
// present value of every session and window with fixed edges that is still to
// come, as [Early]. It costs in proportion to the live keys and windows.
func (op *Operator[K, V, R]) Early(emit func(Result[K, R])) {
	op.emitting(emit, op.watermark, (*engine).advanceEarly)
}

func (op *Operator[K, V, R]) emitting(emit func(Result[K, R]), w eventtime.Time, step func(*engine, eventtime.Time)) {
	if op.busy {
		return
	}
	op.catchUp()
	op.emit, op.busy, op.nextDue = emit, true, eventtime.MinTime
	op.settleHot()
	op.hot.suspend()
	step(&op.engine, w)
	op.hot.resume()
	op.emit, op.busy, op.nextDue = nil, false, op.earliestTimer()
}

// Query returns the aggregate of a key's events in any span of time, whatever
// the windows, with O(log slices) merges.
//
// It says what it covered: span, widened to the edges of the slices and
// narrowed to the time that sessions and windows with fixed edges retain. If
// that leaves nothing, Start equals End. Events in no such window are not kept.
func (op *Operator[K, V, R]) Query(key K, span eventtime.Interval) (value R, covered eventtime.Interval, err error) {
	id, err := op.lookUp(key)
	if err != nil {
		return value, covered, err
	}
	view, covered := op.query(id, span)
	value, err = op.column.Result(view)
	return value, covered, err
}

// Watermark returns the watermark, which starts at eventtime.MinTime.
func (op *Operator[K, V, R]) Watermark() eventtime.Time { return op.watermark }

// Stats returns the counters, in O(1).
func (op *Operator[K, V, R]) Stats() Stats {
	op.catchUp()
	return op.stats()
}

func (op *Operator[K, V, R]) deliver(w *due, view column.Slot) {
	if op.emit == nil {
		return
	}
	var value R
	var err error
	if w.kind != Retract {
		value, err = op.column.Result(view)
	}
	op.ledger.Emitting = w.birth
	op.emit(Result[K, R]{
		Key: op.table.keys[w.key], Window: op.defs[w.index].window, Index: int(w.index),
		Start: w.Start, End: w.End, Seq: w.seq, Kind: w.kind, Empty: w.empty, Value: value, Err: err,
	})
}

func (op *Operator[K, V, R]) forget(id keyID) { op.table.remove(id) }

func (op *Operator[K, V, R]) renumber(oldIDs []keyID) { op.table.renumber(oldIDs) }

func (e *engine) tiebreakLedger() *tiebreak.Ledger { return &e.ledger }

func init() {
	tiebreak.Of = func(operator any) *tiebreak.Ledger {
		return operator.(interface{ tiebreakLedger() *tiebreak.Ledger }).tiebreakLedger()
	}
}
