// Package model is docs/semantics.md as a program, for tests to compare with.
//
// It keeps every event, copies each into every window that takes it, and
// computes each result from scratch. It shares no arithmetic with the operator,
// other than the edges of calendar and custom windows. It knows no limits, and
// trusts its configuration.
package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// Model computes what a slicer.Operator must. Results of different keys with
// the same End and Index come in order of the keys' first appearance, whereas
// an operator starts a key afresh once it has forgotten it.
type Model[K comparable, V, R any] struct {
	reduce func([]V) R
	cfg    slicer.Config

	definitions []*definition
	keys        []*keyState[K]
	byKey       map[K]*keyState[K]
	values      []V // by arrival

	now    progress
	newest eventtime.Time
	stats  slicer.Stats

	latest        time.Duration // the most that an event was behind the watermark
	sessionMissed bool
}

type definition struct {
	*shape.Shape
	public  windowtypes.Definition
	index   int
	removed bool
	// since is the time of the newest event when the definition was added.
	since eventtime.Time
}

type event struct {
	time    eventtime.Time
	arrival int
}

func byRank(a, b event) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.arrival, b.arrival))
}

type keyState[K comparable] struct {
	key     K
	stored  []event   // taken by a fixed window or a session
	windows []windows // by definition; nil for count and marker definitions
	ranking ranking
}

// windows is a key's state under one fixed or session definition.
type windows interface {
	add(e event, now progress, v *verdict)
	due(now progress) []row
	incomplete(now progress) []row
	// unexpired returns the events of the windows that have not expired.
	unexpired(now progress) []event
	claim(now progress, n *need)
}

// row is a result without its key and value.
type row struct {
	definition *definition
	bounds     eventtime.Interval
	seq        int64
	kind       slicer.Kind
	events     []event
}

// New returns a model. reduce gets a window's values in event-time order, ties
// in arrival order, and may keep or change them.
func New[K comparable, V, R any](reduce func([]V) R, cfg slicer.Config) *Model[K, V, R] {
	m := &Model[K, V, R]{
		reduce: reduce, cfg: cfg, byKey: map[K]*keyState[K]{}, newest: eventtime.MinTime,
		now: progress{before: eventtime.MinTime, watermark: eventtime.MinTime, lateness: cfg.Lateness, final: cfg.Final},
	}
	for _, window := range cfg.Windows {
		m.AddWindow(window)
	}
	return m
}

// AddWindow adds a definition and returns its index.
func (m *Model[K, V, R]) AddWindow(window windowtypes.Definition) int {
	d := &definition{Shape: shape.Ref(window).Shape(), public: window, index: len(m.definitions), since: m.newest}
	m.definitions = append(m.definitions, d)
	for _, k := range m.keys {
		k.windows = append(k.windows, m.newWindows(d))
	}
	return d.index
}

// RemoveWindow removes a definition, and all that it has yet to emit.
func (m *Model[K, V, R]) RemoveWindow(index int) {
	m.definitions[index].removed = true
	for _, k := range m.keys {
		k.windows[index] = nil
		if len(m.ranked()) == 0 {
			k.ranking = ranking{}
		}
	}
}

func (m *Model[K, V, R]) newWindows(d *definition) windows {
	switch {
	case d.removed || d.Kind == shape.Count || d.Kind == shape.Marker:
		return nil
	case d.Kind == shape.Session:
		return &sessions{definition: d}
	}
	return newFixed(d, m.cfg.EmptyWindows, &m.stats.EmptyGapsCut)
}

// ranked returns the count and marker definitions.
func (m *Model[K, V, R]) ranked() (ranked []*definition) {
	for _, d := range m.definitions {
		if !d.removed && (d.Kind == shape.Count || d.Kind == shape.Marker) {
			ranked = append(ranked, d)
		}
	}
	return ranked
}

func (m *Model[K, V, R]) state(key K) *keyState[K] {
	k := m.byKey[key]
	if k == nil {
		k = &keyState[K]{key: key}
		for _, d := range m.definitions {
			k.windows = append(k.windows, m.newWindows(d))
		}
		m.byKey[key], m.keys = k, append(m.keys, k)
	}
	return k
}

// Add adds an event, whose windows must fit eventtime.Time.
func (m *Model[K, V, R]) Add(key K, t eventtime.Time, value V) slicer.Outcome {
	k, e := m.state(key), event{t, len(m.values)}
	m.values, m.newest = append(m.values, value), max(m.newest, t)

	var v verdict
	for _, w := range k.windows {
		if w != nil {
			w.add(e, m.now, &v)
		}
	}
	if v.taken {
		k.stored = append(k.stored, e)
	}
	if len(m.ranked()) > 0 {
		k.ranking.add(e, m.now, &v)
	}
	m.noteLateness(t, v)

	switch {
	case v.missed && v.taken:
		m.stats.PartlyDropped++
		return slicer.PartlyDropped
	case v.missed:
		m.stats.Dropped++
		return slicer.Dropped
	case t < m.now.watermark:
		m.stats.Late++
		return slicer.Late
	}
	m.stats.OnTime++
	return slicer.OnTime
}

// Reject counts an event that the operator refused, and that so has no other effect.
func (m *Model[K, V, R]) Reject() { m.stats.Rejected++ }

// Mark adds a marker. Without a marker definition it is rejected.
func (m *Model[K, V, R]) Mark(key K, t eventtime.Time) slicer.Outcome {
	if !slices.ContainsFunc(m.ranked(), func(d *definition) bool { return d.Kind == shape.Marker }) {
		return slicer.Rejected
	}
	if m.now.expired(t) {
		return slicer.Dropped
	}
	m.state(key).ranking.mark(t)
	if t < m.now.watermark {
		return slicer.Late
	}
	return slicer.OnTime
}

// Advance moves the watermark, and returns what is due.
func (m *Model[K, V, R]) Advance(w eventtime.Time) []slicer.Result[K, R] {
	m.now.before, m.now.watermark = m.now.watermark, max(m.now.watermark, w)
	ranked := m.ranked()
	return m.gather(func(k *keyState[K]) []row {
		return append(k.rows(m.now, windows.due), k.ranking.due(m.now, ranked, m.cfg.EvictAfter)...)
	})
}

// Flush advances to the end of time.
func (m *Model[K, V, R]) Flush() []slicer.Result[K, R] { return m.Advance(eventtime.MaxTime) }

// Early returns what is due, and then the incomplete windows.
func (m *Model[K, V, R]) Early() []slicer.Result[K, R] {
	due := m.Advance(m.now.watermark)
	return append(due, m.gather(func(k *keyState[K]) []row { return k.rows(m.now, windows.incomplete) })...)
}

func (k *keyState[K]) rows(now progress, of func(windows, progress) []row) (rows []row) {
	for _, w := range k.windows {
		if w != nil {
			rows = append(rows, of(w, now)...)
		}
	}
	return rows
}

func (m *Model[K, V, R]) gather(rowsOf func(*keyState[K]) []row) (results []slicer.Result[K, R]) {
	for _, k := range m.keys {
		for _, r := range rowsOf(k) {
			result := slicer.Result[K, R]{
				Key: k.key, Window: r.definition.public, Index: r.definition.index,
				Start: r.bounds.Start, End: r.bounds.End, Seq: r.seq, Kind: r.kind,
			}
			if r.kind != slicer.Retract {
				result.Empty, result.Value = len(r.events) == 0, m.valueOf(r.events)
			}
			results = append(results, result)
		}
	}
	group := func(r slicer.Result[K, R]) int {
		if r.Kind == slicer.Retract {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(results, func(a, b slicer.Result[K, R]) int {
		return cmp.Or(cmp.Compare(group(a), group(b)), cmp.Compare(a.End, b.End), cmp.Compare(a.Index, b.Index))
	})
	return results
}

func (m *Model[K, V, R]) valueOf(events []event) R {
	events = slices.Clone(events)
	slices.SortFunc(events, byRank)
	values := make([]V, len(events))
	for i, e := range events {
		values[i] = m.values[e.arrival]
	}
	return m.reduce(values)
}
