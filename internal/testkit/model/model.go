// Package model implements docs/semantics.md as naively as possible, so that tests can compare the operator with
// it.
//
// It keeps every event, copies each into every window that takes it, and computes each result from scratch. It
// shares no arithmetic with the operator, except the edges of calendar and custom windows. It has no limits, and
// does not validate its configuration.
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

// Model computes the results that a slicer.Operator must give, with one difference in their order. Results of
// different keys with the same End and Index come in order of the keys' first appearance, whereas an operator
// treats a key as new once it has forgotten it.
type Model[K comparable, V, R any] struct {
	fn  Function[V, R]
	cfg slicer.Config

	definitions []*definition
	keys        []*keyState[K]
	byKey       map[K]*keyState[K]
	values      []V // by arrival

	now   progress
	stats slicer.Stats

	latest        time.Duration // the most that an event was behind the watermark
	sessionMissed bool
	leftOut       int64
}

type definition struct {
	*shape.Shape
	public  windowtypes.Definition
	index   int
	removed bool
	// since is the time of the newest event when the definition was added.
	since eventtime.Time
	// right says that its windows are kept as [start+1, end+1), and reported as (start, end].
	right bool
	// zone is the time zone of the current event, if the job has one for each event.
	zone *time.Location
}

type event struct {
	time    eventtime.Time
	arrival int
	gap     time.Duration
	closes  bool
}

func byRank(a, b event) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.arrival, b.arrival))
}

type keyState[K comparable] struct {
	key     K
	stored  []event // taken by a fixed window or a session
	held    []event // taken by whatever depends on their order
	ids     map[string]eventtime.Time
	windows []windows // by definition; nil for count and marker definitions
	ranking ranking
}

// windows is a key's state under one definition.
type windows interface {
	// takes reports whether it would take an event that is too late to be put in order.
	takes(t eventtime.Time, now progress) bool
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
	return Of[K](OfValues(reduce), cfg)
}

// Of is New for any function.
func Of[K comparable, V, R any](fn Function[V, R], cfg slicer.Config) *Model[K, V, R] {
	m := &Model[K, V, R]{
		fn: fn, cfg: cfg, byKey: map[K]*keyState[K]{},
		now: progress{before: eventtime.MinTime, watermark: eventtime.MinTime, newest: eventtime.MinTime, lateness: cfg.Lateness, final: cfg.Final || fn.final()},
	}
	for _, window := range cfg.Windows {
		m.AddWindow(window)
	}
	return m
}

// AddWindow adds a definition and returns its index.
func (m *Model[K, V, R]) AddWindow(window windowtypes.Definition) int {
	d := &definition{Shape: shape.Ref(window).Shape(), public: window, index: len(m.definitions), since: m.now.newest}
	d.right = m.cfg.ClosedRight && d.Fixed()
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
		} else if m.definitions[index].Kind == shape.Marker && k.ranking.life != nil {
			k.ranking.life.marked = false // the open window goes with its definition
		}
		if !m.Holds() {
			k.held = nil
		}
		m.forgetIDs(k)
	}
}

func (m *Model[K, V, R]) newWindows(d *definition) windows {
	switch {
	case d.removed || d.Kind == shape.Count || d.Kind == shape.Marker:
		return nil
	case m.dependsOnOrder(d):
		return &settled{definition: d}
	case d.Kind == shape.Session:
		return &sessions{definition: d}
	}
	return newFixed(d, gaps{limit: m.cfg.EmptyWindows, silent: m.cfg.Silent, waits: m.fn.FillLinear != nil, cut: &m.stats.EmptyGapsCut})
}

func (m *Model[K, V, R]) dependsOnOrder(d *definition) bool {
	if d.Kind == shape.Session {
		return d.Longest > 0 || m.fn.Series || m.fn.Closes != nil || m.fn.Gap != nil
	}
	return !d.Fixed()
}

// Holds reports whether anything depends on the order of events.
func (m *Model[K, V, R]) Holds() bool {
	return m.fn.Series || slices.ContainsFunc(m.definitions, func(d *definition) bool { return !d.removed && m.dependsOnOrder(d) })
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
		k = &keyState[K]{key: key, ids: map[string]eventtime.Time{}}
		for _, d := range m.definitions {
			k.windows = append(k.windows, m.newWindows(d))
		}
		m.byKey[key], m.keys = k, append(m.keys, k)
	}
	return k
}

// Add adds an event, whose windows must fit eventtime.Time.
func (m *Model[K, V, R]) Add(key K, t eventtime.Time, value V) slicer.Outcome {
	k, e := m.state(key), event{time: t, arrival: len(m.values)}
	m.values, m.now.newest = append(m.values, value), max(m.now.newest, t)
	if m.fn.describe(value, &e); m.repeats(k, t, value) {
		m.stats.Duplicate++
		return slicer.Duplicate
	}

	var v verdict
	for _, w := range k.windows {
		if w != nil && (!m.fn.Series || !m.now.settled(t)) {
			w.add(e, m.now, &v)
		}
	}
	if v.taken {
		k.stored = append(k.stored, e)
	}
	m.hold(k, e, &v)
	if m.noteLateness(t, v); !v.taken && m.fn.ID != nil {
		delete(k.ids, m.fn.ID(value)) // a window in another zone might have taken it
	}
	if hidden, shown := m.leavesOut(k, t); hidden {
		v.missed, v.taken, m.leftOut = true, shown, m.leftOut+1
	}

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

func (m *Model[K, V, R]) hold(k *keyState[K], e event, v *verdict) {
	switch {
	case !m.Holds():
	case m.now.settled(e.time):
		v.miss(m.now.watermark.Sub(e.time))
	default:
		if v.taken, k.held = true, append(k.held, e); len(m.ranked()) > 0 {
			k.ranking.held = append(k.ranking.held, e)
		}
	}
}

// AddIn is Add for an event with its own time zone. The calendar definitions that name no zone use it.
func (m *Model[K, V, R]) AddIn(zone *time.Location, key K, t eventtime.Time, value V) slicer.Outcome {
	for _, d := range m.definitions {
		if d.In != nil {
			d.zone = zone
		}
	}
	return m.Add(key, t, value)
}

// Reject counts an event that the operator rejected. It has no other effect.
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
	if m.fn.Series {
		return due
	}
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
			bounds := r.definition.stated(r.bounds)
			result := slicer.Result[K, R]{
				Key: k.key, Window: r.definition.public, Index: r.definition.index,
				Start: bounds.Start, End: bounds.End, Seq: r.seq, Kind: r.kind,
			}
			if r.kind != slicer.Retract {
				result.Empty, result.Value = len(r.events) == 0, m.valueOf(k, r)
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
