package slicer

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// outlet is where the results of the present advance go.
type outlet[K comparable, R any] struct {
	results *drive.Results[K, R] // nil if they are discarded
	// If emit is set, results are collected in own and then passed to it one by one.
	emit func(Result[K, R])
	own  drive.Results[K, R]
}

// Deliver implements parts.Host.
func (m *machine[K, V, R]) Deliver(w *layout.Due, ids []keys.ID, views []column.Slot) {
	if m.stamped != nil && m.state.Stage == layout.Showing && views != nil {
		ids, views = layout.Filter(ids, views, func(i int) bool { return m.stamped.Changed(views[i]) })
	}
	out := m.outlet.results
	if out == nil || len(ids) == 0 {
		return
	}
	d := m.state.All[w.Index]
	bounds := d.Shape.Stated(w.Interval)
	m.appendResults(out, drive.Heading{Start: bounds.Start, End: bounds.End, Seq: w.Seq, Index: w.Index, Kind: uint8(w.Kind), Empty: w.Empty}, ids, views)
	emit := m.outlet.emit
	if emit == nil {
		m.state.Pausing = len(out.Keys) >= drive.Enough
		return
	}
	r := Result[K, R]{Window: d.Window, Index: int(w.Index), Start: bounds.Start, End: bounds.End, Seq: w.Seq, Kind: Kind(w.Kind), Empty: w.Empty}
	i := 0
	for n := range out.Runs {
		run := &out.Runs[n]
		for end := i + run.Count; i < end; i++ {
			r.Key, r.Value, r.Err = out.Keys[i], out.Values[i], run.Err
			emit(r)
		}
	}
	out.Reset()
}

func (m *machine[K, V, R]) appendResults(out *drive.Results[K, R], heading drive.Heading, ids []keys.ID, views []column.Slot) {
	from := len(out.Keys)
	out.Keys, out.Values = m.table.AppendKeys(out.Keys, ids), drive.Extend(out.Values, len(ids))
	if m.tuning.Births {
		for _, id := range ids {
			out.Births = append(out.Births, m.table.Birth(id))
		}
	}
	switch values := out.Values[from:]; {
	case views == nil:
		clear(values)
		out.Head(heading, nil, len(ids))
	case len(views) > 1 && m.column.Results(views, values):
		out.Head(heading, nil, len(ids))
	default:
		for i, view := range views {
			var err error
			values[i], err = m.column.Result(view)
			out.Head(heading, err, 1)
		}
	}
}

// Alert implements parts.Host.
func (m *machine[K, V, R]) Alert(id keys.ID, span eventtime.Interval) {
	out := m.outlet.results
	m.appendResults(out, drive.Heading{Start: span.Start, End: span.End, Index: NoWindow, Kind: uint8(Silence)}, []keys.ID{id}, nil)
	m.state.Pausing = len(out.Keys) >= drive.Enough
}

// Shown implements parts.Host.
func (m *machine[K, V, R]) Shown() {
	if m.stamped != nil {
		m.stamped.NextRound()
	}
}

// WarmKeys implements parts.Host.
func (m *machine[K, V, R]) WarmKeys(ids []keys.ID) { m.table.Warm(ids) }
