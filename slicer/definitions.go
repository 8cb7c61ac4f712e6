package slicer

import (
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/store"
	"github.com/tidemark/tidemark/slicer/internal/grid"
	"github.com/tidemark/tidemark/windowtypes"
)

// definition is a window definition in use.
type definition struct {
	window  windowtypes.Definition
	shape   *shape.Shape
	index   int32
	since   eventtime.Time // the newest event time when it was added
	removed bool
	reader  int // of the store

	// Fixed definitions only.
	windows grid.Windows
	armed   armedKeys
}

// definitions holds the definitions, and what arrange derives from them.
type definitions struct {
	defs []*definition // by index

	fixedDefs, sessionDefs, countDefs []*definition
	markerDef                         *definition
	fixedSet                          []uint64 // of indexes
	ranks                             bool     // there is a count or marker definition
	hasCustom                         bool
	routable                          bool           // adding to a slice is all that an event needs
	onlyFixed                         bool           // routable, and without sessions or edges to check
	countsSince                       eventtime.Time // the latest since of the count definitions
	shortestGap                       eventtime.Time
	valid                             eventtime.Interval

	// Events come at the leading edge of time and slices expire at the trailing
	// one. With a grid for each, neither has far to move.
	grid, trailingGrid *grid.Grid

	staleCuts []eventtime.Time // former session starts of the key at hand
}

// AddWindow adds a definition, and returns the index that its results carry.
//
// It reports only windows that it has seen whole: those that start after the
// newest event so far, of any key, and sessions that start a gap after it.
// It costs O(keys + definitions).
func (op *Operator[K, V, R]) AddWindow(window windowtypes.Definition) (index int, err error) {
	op.catchUp()
	return op.addWindow(window)
}

// RemoveWindow removes a definition, with the results that it still owes and
// the slices that only it needs. Its index is not used again. It costs
// O(keys + definitions), and O(1) for each slice freed.
func (op *Operator[K, V, R]) RemoveWindow(index int) error {
	op.catchUp()
	return op.removeWindow(index)
}

func (e *engine) addWindow(window windowtypes.Definition) (int, error) {
	if e.busy {
		return 0, errReentered
	}
	if err := e.config.checkWindow(window); err != nil {
		return 0, err
	}
	e.settleHot()
	d, err := e.define(window, e.newest)
	if err != nil {
		return 0, err
	}
	e.eachKey(func(_ keyID, k *keyState) {
		e.prepareForChange(k)
		if d.shape.Kind == shape.Count && k.extra != nil && k.extra.ranked != nil {
			k.extra.ranked.exclude(d)
		}
	})
	e.arrange()
	return int(d.index), nil
}

func (e *engine) removeWindow(index int) error {
	if e.busy {
		return errReentered
	}
	if index < 0 || index >= len(e.defs) || e.defs[index].removed {
		return fmt.Errorf("%w: there is no window with index %d", ErrConfig, index)
	}
	e.settleHot()
	e.eachKey(func(_ keyID, k *keyState) { e.prepareForChange(k) })
	d := e.defs[index]
	position := slices.Index(e.sessionDefs, d)
	d.removed, d.armed = true, armedKeys{}
	e.retracted = slices.DeleteFunc(e.retracted, func(w due) bool { return w.index == d.index })
	e.arrange()
	e.eachKey(func(id keyID, k *keyState) {
		*k.armedWord(index / 64) &^= 1 << (index % 64)
		e.store.Forget(&k.slices, index)
		if x := k.extra; x != nil {
			e.removeSessions(k, position)
			e.removeRanks(id, d)
			x.removeGaps(index)
			if d.shape.Fixed() && len(e.fixedDefs) == 0 {
				e.uncutSessions(k)
			}
		}
		e.expire(id)
	})
	e.touched.entries = slices.DeleteFunc(e.touched.entries, func(t touch) bool { return e.keys[t.key].birth == vacant })
	return nil
}

// prepareForChange ends the shortcuts that rest on the present definitions.
func (e *engine) prepareForChange(k *keyState) {
	if x := k.extra; x != nil {
		e.closeSessions(&x.sessions)
		if x.ranked != nil {
			x.ranked.nextEdge = x.ranked.count
		}
	}
}

// define adds a checked definition. The caller then calls arrange.
func (e *engine) define(window windowtypes.Definition, since eventtime.Time) (*definition, error) {
	s := shape.Ref(window).Shape()
	isMarker := func(d *definition) bool { return !d.removed && d.shape.Kind == shape.Marker }
	if s.Kind == shape.Marker && slices.ContainsFunc(e.defs, isMarker) {
		return nil, fmt.Errorf("%w: window %s: there can be only one", ErrConfig, window)
	}
	if since != eventtime.MinTime && !s.ValidTimes().Contains(since) {
		return nil, fmt.Errorf("%w: window %s is too long for an event at %v", ErrConfig, window, since)
	}
	d := &definition{window: window, shape: s, index: int32(len(e.defs)), since: since, reader: store.Once}
	// A cursor pays where ranges overlap, or where a view can be kept for corrections.
	if s.Size > s.Slide && s.Slide > 0 || s.Fixed() && e.hasViews && e.config.Lateness > 0 && !e.config.Final {
		d.reader = len(e.defs)
	}
	if s.Fixed() {
		d.windows = grid.NewWindows(len(e.defs), s, since)
	}
	e.defs = append(e.defs, d)
	return d, nil
}

func (e *engine) arrange() {
	e.definitions = definitions{defs: e.defs, fixedSet: make([]uint64, (len(e.defs)+63)/64), countsSince: eventtime.MinTime, shortestGap: eventtime.MaxTime, valid: shape.AnyTime()}
	var windows []grid.Windows
	for _, d := range e.defs {
		valid := d.shape.ValidTimes()
		e.valid = eventtime.Interval{Start: max(e.valid.Start, valid.Start), End: min(e.valid.End, valid.End)}
		switch s := d.shape; {
		case d.removed:
		case s.Fixed():
			e.fixedDefs, windows = append(e.fixedDefs, d), append(windows, d.windows)
			e.fixedSet[d.index/64] |= 1 << (d.index % 64)
			e.hasCustom = e.hasCustom || s.Kind == shape.Tiled && s.Size == 0
		case s.Kind == shape.Session:
			e.sessionDefs, e.shortestGap = append(e.sessionDefs, d), min(e.shortestGap, s.Size)
		case s.Kind == shape.Count:
			e.countDefs, e.ranks, e.countsSince = append(e.countDefs, d), true, max(e.countsSince, d.since)
		default:
			e.markerDef, e.ranks = d, true
		}
	}
	e.grid, e.trailingGrid = grid.New(windows), grid.New(windows)
	e.routable = !e.ranks && !e.hasViews
	e.onlyFixed = e.routable && len(e.sessionDefs) == 0 && !e.hasCustom
	e.hot.assign(noKey)
	e.hot.resize(min(e.grid.Width(), time.Duration(e.shortestGap)))
}

// checkEdges reports a user's edges that answer with a window that misses t.
// The grid has made a cell of one nanosecond out of such an answer.
func (e *engine) checkEdges(t eventtime.Time, cell *grid.Cell) error {
	if cell.End != cell.Start+1 {
		return nil
	}
	for _, d := range e.fixedDefs {
		if d.shape.Kind != shape.Tiled {
			continue
		}
		if w := d.shape.Around(t); !w.Contains(t) {
			return fmt.Errorf("%w: window %s: Around(%v) returned %v, which does not contain that time", ErrConfig, d.window, t, w)
		}
	}
	return nil
}

func (d *definition) gap() time.Duration { return time.Duration(d.shape.Size) }
