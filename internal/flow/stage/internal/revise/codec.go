package revise

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// Encode writes the state. The partials and views are made again when they are needed.
func (w *Windows[K, V, R]) Encode(e *codec.Encoder) {
	keys := codec.For[K]()
	e.Time(w.closed)
	e.Uint(w.births)
	e.Len(len(w.groups))
	for _, g := range slices.SortedFunc(maps.Values(w.groups), func(a, b *group[K]) int { return cmp.Compare(a.birth, b.birth) }) {
		keys.Encode(e, &g.key)
		e.Uint(g.birth)
		g.encode(e)
	}
	var agenda []due[K]
	w.agenda.Ascend(func(next due[K]) bool {
		if w.groups[next.group.key] == next.group { // or it has lost its events, and was forgotten
			agenda = append(agenda, next)
		}
		return true
	})
	for _, list := range [][]due[K]{agenda, w.retracted} {
		e.Len(len(list))
		for _, window := range list {
			e.Uint(window.group.birth)
			e.Uint(uint64(window.index))
			encodeSpan(e, window.Interval)
			e.Spill()
		}
	}
}

// Decode reads what Encode wrote, into unused windows.
func (w *Windows[K, V, R]) Decode(d *codec.Decoder) {
	keys, born := codec.For[K](), map[uint64]*group[K]{}
	w.closed, w.births = d.Time(), d.Uint()
	for n := d.Len(); n > 0 && d.OK(); n-- {
		var key K
		keys.Decode(d, &key)
		g := w.newGroup(key, d.Uint())
		g.decode(d)
		born[g.birth] = g
		w.arm(g, eventtime.MinTime)
	}
	decodeList := func(take func(due[K])) {
		for n := d.Len(); n > 0 && d.OK(); n-- {
			g, index, span := born[d.Uint()], d.Uint(), decodeSpan(d)
			if d.Check(g != nil && index < uint64(len(w.definitions)), "a roll-up owes a result of no known key or window") {
				take(due[K]{span, int(index), g})
			}
		}
	}
	decodeList(func(window due[K]) { w.agenda.ReplaceOrInsert(window) })
	decodeList(func(window due[K]) { w.retracted = append(w.retracted, window) })
}

func (g *group[K]) encode(e *codec.Encoder) {
	if g.root == nil {
		e.Len(0)
	} else {
		e.Len(int(g.root.size))
	}
	each(g.root, eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MaxTime}, func(s *slice) {
		e.Time(s.Time)
		e.Uint(s.Number)
		e.Uint(uint64(s.last - s.Time))
		e.Bool(s.settled)
		g.accs.Encode(e, s.leaf)
		e.Spill()
	})
	for _, sessions := range g.sessions {
		e.Len(len(sessions))
		for _, s := range sessions {
			encodeSpan(e, s.Interval)
			e.Bool(s.shown)
		}
	}
}

func (g *group[K]) decode(d *codec.Decoder) {
	for n := d.Len(); n > 0 && d.OK(); n-- {
		s := &slice{Place: Place{d.Time(), d.Uint()}, leaf: g.pool.Alloc(0)}
		s.last, s.settled = s.Time+eventtime.Time(d.Uint()), d.Bool()
		g.accs.Decode(d, s.leaf)
		g.insert(s)
	}
	for index := range g.sessions {
		for n := d.Len(); n > 0 && d.OK(); n-- {
			g.sessions[index] = append(g.sessions[index], session{decodeSpan(d), d.Bool()})
		}
	}
}

func encodeSpan(e *codec.Encoder, span eventtime.Interval) {
	e.Time(span.Start)
	e.Time(span.End)
}

func decodeSpan(d *codec.Decoder) eventtime.Interval {
	return eventtime.Interval{Start: d.Time(), End: d.Time()}
}
