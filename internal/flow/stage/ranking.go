package stage

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// contest has the settings and the count of rows that the rankings of all windows share.
type contest[K comparable, R any] struct {
	size    int
	compare func(a, b slicer.Result[K, R]) int
	// keepsAll is set if corrections are possible, since one may bring any row to the top. withTies
	// also shows the followers that equal the last leader.
	keepsAll, withTies bool
	held               int
}

// ranking holds the rows of one window. The leaders are its n greatest rows. Most windows are never
// corrected, so until the first correction only the leaders are in a heap, and the losers are an
// unsorted list.
type ranking[K comparable, R any] struct {
	*contest[K, R]
	window     windowtypes.Definition
	index      int
	start, end eventtime.Time
	// listed says that the window has changes to emit, and late that those are corrections.
	listed, late bool
	// open says that the window's rows are early ones. They do not count towards the limit, because
	// the complete ranking would then depend on the clock.
	open bool

	arrivals, rows int
	leaders        pile[K, R]
	failed         []*entrant[K, R]
	losers         []loser[K, R]
	// From the first correction on, byKey has every row, and followers is a heap of the losers.
	byKey     map[K]*entrant[K, R]
	followers pile[K, R]

	moved []*entrant[K, R]
	// saved says that the last checkpoint has all rows but those in unsaved.
	saved   bool
	unsaved []*entrant[K, R]
	// bar is the last leader as of the last output. It is set only with ties, and if there were n
	// leaders.
	bar *slicer.Result[K, R]

	// overflowed is set once the limit has refused a row, and the window then accepts no new key.
	// The rows in refused are passed on unranked.
	overflowed bool
	refused    []slicer.Result[K, R]
}

type loser[K comparable, R any] struct {
	key     K
	value   R
	arrival int
}

// entrant is one key's row. A retracted row stays, so that the key keeps its order among ties.
type entrant[K comparable, R any] struct {
	row     slicer.Result[K, R]
	arrival int
	pile    *pile[K, R] // or nil, if it is retracted or has an error
	place   int
	// shown says that the output has a row for this key, and stale that the value has changed
	// since.
	shown, stale, moved, unsaved bool
}

func (c *contest[K, R]) newRanking(index int, start, end eventtime.Time) *ranking[K, R] {
	return &ranking[K, R]{
		contest: c, index: index, start: start, end: end,
		leaders: pile[K, R]{contest: c, sign: -1}, followers: pile[K, R]{contest: c, sign: 1},
	}
}

// order is positive if a ranks before b. Rows with errors come last.
func (c *contest[K, R]) order(a, b *entrant[K, R]) (sign int) {
	switch aFailed, bFailed := a.row.Err != nil, b.row.Err != nil; {
	case !aFailed && !bFailed:
		sign = c.compare(a.row, b.row)
	case !aFailed:
		sign = 1
	case !bFailed:
		sign = -1
	}
	return cmp.Or(cmp.Compare(sign, 0), cmp.Compare(b.arrival, a.arrival))
}

func (w *ranking[K, R]) count() {
	if w.rows++; !w.open {
		w.held++
	}
}

func (w *ranking[K, R]) setOpen(open bool) {
	if w.open && !open {
		w.held += w.rows
	} else if open && !w.open {
		w.held -= w.rows
	}
	w.open = open
}

// lacksRoom reports whether a row would exceed the limit, where 0 means no limit. Without
// corrections a window keeps only its leaders, so the limit does not apply.
func (w *ranking[K, R]) lacksRoom(r *slicer.Result[K, R], limit int) bool {
	if w.open || !w.overflowed && (limit == 0 || w.held < limit || !w.keepsAll) {
		return false
	}
	if w.byKey == nil && r.Kind != slicer.Complete {
		w.arrange(w.entrants())
	}
	return w.byKey[r.Key] == nil
}

func (w *ranking[K, R]) refuse(r *slicer.Result[K, R], limit int) {
	if r.Kind != slicer.Retract {
		r.Value, r.Err = *new(R), fmt.Errorf("the top cannot rank a row: %w: it would be one more than the %d that may be live", slicer.ErrLimit, limit)
	}
	w.overflowed, w.refused = true, append(w.refused, *r)
}

// add takes a row before the first correction.
func (w *ranking[K, R]) add(r *slicer.Result[K, R]) {
	w.saved = false
	if w.arrivals++; r.Err != nil || w.leaders.Len() < w.size {
		e := &entrant[K, R]{row: *r, arrival: w.arrivals}
		if w.count(); r.Err != nil {
			w.failed = append(w.failed, e)
		} else {
			heap.Push(&w.leaders, e)
		}
		w.move(e)
		return
	}
	last := w.leaders.entrants[0]
	if w.compare(*r, last.row) <= 0 {
		w.lose(r, w.arrivals)
		return
	}
	ousted, arrival := last.row, last.arrival
	last.row, last.arrival = *r, w.arrivals
	if heap.Fix(&w.leaders, 0); !w.keepsAll && len(w.losers) > 0 && !w.ties(&ousted) { // they were all equal to it
		w.rows, w.held, w.losers = w.rows-len(w.losers), w.held-len(w.losers), w.losers[:0]
	}
	w.lose(&ousted, arrival)
}

// ties reports whether a row that is not a leader is shown anyway, because it ties with the last
// leader.
func (w *ranking[K, R]) ties(r *slicer.Result[K, R]) bool {
	return w.withTies && w.compare(*r, w.leaders.entrants[0].row) == 0
}

func (w *ranking[K, R]) lose(r *slicer.Result[K, R], arrival int) {
	if w.keepsAll || w.ties(r) {
		w.losers = append(w.losers, loser[K, R]{r.Key, r.Value, arrival})
		w.count()
	}
}

// entrants returns all rows that the output has, or may get.
func (w *ranking[K, R]) entrants() []*entrant[K, R] {
	if w.byKey != nil {
		all := make([]*entrant[K, R], 0, len(w.byKey))
		for _, e := range w.byKey {
			all = append(all, e)
		}
		return all
	}
	all := slices.Concat(w.leaders.entrants, w.failed)
	for _, l := range w.losers {
		all = append(all, &entrant[K, R]{row: *w.rowOf(l), arrival: l.arrival})
	}
	return all
}

// rowOf rebuilds a loser's row, taking the other fields from a leader. The window must have one.
func (w *ranking[K, R]) rowOf(l loser[K, R]) *slicer.Result[K, R] {
	row := w.leaders.entrants[0].row
	row.Key, row.Value = l.key, l.value
	return &row
}

// sortByArrival sorts rows by when their keys arrived in this ranking. Unknown keys go last.
func (w *ranking[K, R]) sortByArrival(rows []slicer.Result[K, R]) {
	sinceLast := make(map[K]int, w.rows)
	for _, e := range w.entrants() {
		sinceLast[e.row.Key] = e.arrival - w.arrivals - 1
	}
	slices.SortStableFunc(rows, func(a, b slicer.Result[K, R]) int { return sinceLast[a.Key] - sinceLast[b.Key] })
}

// arrange makes all rows ready for corrections, in O(rows).
func (w *ranking[K, R]) arrange(all []*entrant[K, R]) {
	w.byKey, w.losers, w.failed = make(map[K]*entrant[K, R], len(all)), nil, nil
	for _, e := range all {
		if w.byKey[e.row.Key] = e; e.pile == nil && e.ranks() {
			w.followers.Push(e)
		}
	}
	heap.Init(&w.followers)
}

func (e *entrant[K, R]) ranks() bool { return e.row.Err == nil && e.row.Kind != slicer.Retract }

// revise takes a row in O(log rows).
func (w *ranking[K, R]) revise(r *slicer.Result[K, R]) {
	if w.byKey == nil {
		w.arrange(w.entrants())
	}
	e := w.byKey[r.Key]
	if e == nil {
		w.arrivals++
		e = &entrant[K, R]{arrival: w.arrivals}
		w.byKey[r.Key] = e
		w.count()
	} else if e.pile != nil {
		heap.Remove(e.pile, e.place)
	}
	if e.row.Kind == slicer.Early && r.Kind == slicer.Complete { // so that the final ties do not depend on the clock
		w.arrivals++
		e.arrival = w.arrivals
	}
	if e.row, e.stale = *r, true; e.ranks() {
		heap.Push(&w.followers, e)
	}
	w.move(e)
	w.promote(w.move)
}

// promote updates the leaders after one row has changed, and calls moved for each row that changes
// heaps. One swap is enough. A loop could run forever if the user's compare ranks each of two equal
// rows above the other.
func (w *ranking[K, R]) promote(moved func(*entrant[K, R])) {
	shift := func(from, to *pile[K, R]) {
		e := from.entrants[0]
		heap.Pop(from)
		heap.Push(to, e)
		moved(e)
	}
	for w.followers.Len() > 0 && w.leaders.Len() < w.size {
		shift(&w.followers, &w.leaders)
	}
	if w.followers.Len() > 0 && w.order(w.followers.entrants[0], w.leaders.entrants[0]) > 0 {
		shift(&w.followers, &w.leaders)
		shift(&w.leaders, &w.followers)
	}
}

func (w *ranking[K, R]) move(e *entrant[K, R]) {
	if !e.moved {
		e.moved, w.moved = true, append(w.moved, e)
	}
	if w.saved && !e.unsaved {
		e.unsaved, w.unsaved = true, append(w.unsaved, e)
	}
}

func (w *ranking[K, R]) shows(e *entrant[K, R]) bool {
	return e.pile == &w.leaders || e.row.Err != nil || e.pile != nil && w.ties(&e.row)
}

// moveTies finds the followers that have started or stopped tying since the last leader changed.
// Its cost is proportional to their number.
func (w *ranking[K, R]) moveTies() {
	if w.byKey == nil && slices.ContainsFunc(w.losers, func(l loser[K, R]) bool { return w.ties(w.rowOf(l)) }) {
		w.arrange(w.entrants())
	}
	lower := w.bar
	if w.bar = nil; w.leaders.Len() < w.size {
		return
	}
	w.bar = new(w.leaders.entrants[0].row)
	if lower != nil && w.compare(*lower, *w.bar) == 0 {
		return
	} else if lower == nil || w.compare(*lower, *w.bar) > 0 {
		lower = w.bar
	}
	var visit func(place int)
	visit = func(place int) {
		if all := w.followers.entrants; place < len(all) && w.compare(all[place].row, *lower) >= 0 {
			w.move(all[place])
			visit(2*place + 1)
			visit(2*place + 2)
		}
	}
	visit(0)
}

// retract emits the pending retractions, in order of arrival.
func (w *ranking[K, R]) retract(emit func(slicer.Result[K, R])) {
	if w.withTies {
		w.moveTies()
	}
	slices.SortFunc(w.moved, func(a, b *entrant[K, R]) int { return cmp.Compare(a.arrival, b.arrival) })
	w.moved = slices.DeleteFunc(w.moved, func(e *entrant[K, R]) bool {
		if e.moved = false; e.shown && !w.shows(e) {
			e.shown = false
			emit(slicer.Result[K, R]{Key: e.row.Key, Window: w.window, Index: w.index, Start: w.start, End: w.end, Kind: slicer.Retract})
		}
		return !w.shows(e) || e.shown && !e.stale
	})
}

// show emits the new and changed rows, greatest first. Call retract before it.
func (w *ranking[K, R]) show(emit func(slicer.Result[K, R])) {
	slices.SortFunc(w.moved, func(a, b *entrant[K, R]) int { return w.order(b, a) })
	for _, e := range w.moved {
		row := e.row
		if e.shown, e.stale = true, false; w.late {
			row.Kind = slicer.Correction
		} else if row.Kind != slicer.Early {
			row.Kind = slicer.Complete
		}
		emit(row)
	}
	for _, row := range w.refused {
		row.Index = w.index
		emit(row)
	}
	w.moved, w.refused, w.listed = w.moved[:0], nil, false
}

// pile is a heap, with its greatest row on top if sign is 1, and its least if that is -1.
type pile[K comparable, R any] struct {
	*contest[K, R]
	sign     int
	entrants []*entrant[K, R]
}

func (p *pile[K, R]) Len() int           { return len(p.entrants) }
func (p *pile[K, R]) Less(i, j int) bool { return p.order(p.entrants[i], p.entrants[j]) == p.sign }

func (p *pile[K, R]) Swap(i, j int) {
	p.entrants[i], p.entrants[j] = p.entrants[j], p.entrants[i]
	p.entrants[i].place, p.entrants[j].place = i, j
}

func (p *pile[K, R]) Push(x any) {
	e := x.(*entrant[K, R])
	e.pile, e.place, p.entrants = p, len(p.entrants), append(p.entrants, e)
}

func (p *pile[K, R]) Pop() any {
	e := p.entrants[len(p.entrants)-1]
	e.pile, p.entrants = nil, p.entrants[:len(p.entrants)-1]
	return e
}
