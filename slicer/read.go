package slicer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/windowtypes"
)

// Query returns the aggregate of a key's events in a span of time, which need not be a window. It costs O(log
// slices) merges.
//
// The value is for the interval covered. The operator cannot split a slice, so covered is span widened to the
// edges of the slices that it cuts, and narrowed to the time that the windows still retain. With tumbling windows
// of 10s, a query for [5s, 15s) covers [0s, 20s). If nothing of span is retained, the error is [ErrNotRetained].
// Events that belong to no window are not kept.
//
// A series function cannot be queried, because it has no value until the order of its events is settled. The error
// is then [ErrConfig].
//
// Events that are buffered until their order is settled count too. The first query that needs them copies them
// into an index, by encoding them as a snapshot does. From then on, each such event is also added to that index.
func (op *Operator[K, V, R]) Query(key K, span eventtime.Interval) (value R, covered eventtime.Interval, err error) {
	id := op.m.table.Find(key)
	if err := op.m.checkKey(key, id); err != nil {
		return value, covered, err
	}
	if op.m.recipe.Rules.Series {
		return value, covered, fmt.Errorf("%w: function %s is a series function, which cannot be queried", ErrConfig, op.m.recipe.Name)
	}
	if op.m.parts.Layouts() == 0 {
		return value, covered, fmt.Errorf("%w: windows in the zone of each event keep no slices, so a job that has no others cannot be queried", ErrConfig)
	}
	view, covered, err := op.m.caughtUp().Query(id, span, formatVersion)
	if err == nil && covered.Start == covered.End && span.Start < span.End {
		err = fmt.Errorf("%w: no unexpired window has the events of %v", ErrNotRetained, span)
	}
	if err == nil {
		value, err = op.m.column.Result(view)
	}
	return value, covered, err
}

func (d *driver[K, V, R]) ExpectRecent() {
	_ = d.m.caughtUp().IndexRecent(formatVersion) // Recent reports the same error
}

func (d *driver[K, V, R]) Recent(key K, t eventtime.Time, length time.Duration) (value R, err error) {
	if err := d.m.parts.IndexRecent(formatVersion); err != nil {
		return value, err
	}
	view, ok := d.m.parts.Recent(d.m.table.Find(key), t, length)
	if !ok {
		return value, fmt.Errorf("%w: the event at %v is too late, or its trailing window was added too recently to have all events since %v", ErrNotRetained, t, t.Add(-length))
	}
	return d.m.column.Result(view)
}

func (d *driver[K, V, R]) Peek(only *K, out *drive.Results[K, R]) error {
	ids := d.m.table.Each
	if only != nil {
		id := d.m.table.Find(*only)
		if !d.m.table.IsLive(id) {
			return d.m.checkKey(*only, id)
		}
		ids = slices.Values([]keys.ID{id})
	}
	var holding []keys.ID
	d.m.outlet.results = out
	for id := range ids {
		if d.m.caughtUp().Peek(id); d.m.parts.HasInOrder(id) {
			holding = append(holding, id)
		}
	}
	if d.m.outlet.results, d.m.state.Pausing = nil, false; len(holding) == 0 {
		return nil
	}
	// Windows that depend on order have no value until the order is settled. To read them, flush a copy of their
	// keys.
	fork, err := d.m.fork(holding)
	if err != nil {
		return fmt.Errorf("peeking at buffered events needs a copy of them, and they cannot be encoded: %w", err)
	}
	drive.Foresee(&driver[K, V, R]{m: fork}, out, uint8(Early), func(run *drive.Run) bool {
		return !run.Empty && Kind(run.Kind) != Retract && (d.m.state.All[run.Index].InOrder || d.m.state.Rules.Series)
	})
	return nil
}

// fork returns a new machine that holds a copy of the given keys.
func (m *machine[K, V, R]) fork(ids []keys.ID) (_ *machine[K, V, R], err error) {
	r := newRestoration(newMachine(m.recipe, m.config, m.tuning))
	r.define = func(index int, _ string) (windowtypes.Definition, error) { return m.window(index), nil }
	defer m.parts.Suspend()()
	r.decodeHead(codec.NewDecoder(m.head()), formatVersion)
	encodeErr := m.eachRecord(slices.Values(ids), codec.Alone, func(id keys.ID, record []byte) {
		err = cmp.Or(err, r.decodeRecord(record, m.table.Birth(id)))
	})
	if err = cmp.Or(encodeErr, err); err == nil {
		r.sortKeys()
		r.m.parts.Resume()
	}
	return r.m, err
}
