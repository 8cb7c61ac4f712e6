package slicer_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

func isSession(w windowtypes.Definition) bool { return strings.HasPrefix(w.String(), "session:") }

func phase(kind slicer.Kind) int {
	switch kind {
	case slicer.Retract:
		return 0
	case slicer.Early:
		return 2
	}
	return 1
}

// identical also holds floats to their last bit.
func identical[R any](a, b R) bool {
	if x, ok := any(a).(float64); ok {
		y := any(b).(float64)
		return x == y || x != x && y != y
	}
	return true
}

func (g *game[V, R]) compareResults(want []slicer.Result[int, R], call func(*slicer.Operator[int, V, R], func(slicer.Result[int, R]))) {
	slices.SortStableFunc(want, func(a, b slicer.Result[int, R]) int {
		return cmp.Or(phase(a.Kind)-phase(b.Kind), cmp.Compare(a.End, b.End), a.Index-b.Index, g.births[a.Key]-g.births[b.Key])
	})
	var got [4][]slicer.Result[int, R]
	for i, op := range g.operators() {
		call(op, func(r slicer.Result[int, R]) {
			if got[i] = append(got[i], r); i > 0 && len(got[i]) == 2 {
				g.query(op, r.Key, eventtime.Interval{Start: r.Start, End: eventtime.MaxTime}) // which must disturb nothing
			}
		})
		same := 0
		for same < min(len(got[i]), len(want)) && g.sameResult(got[i][same], want[same]) {
			same++
		}
		if same < max(len(got[i]), len(want)) {
			must(false, "the %s operator, after %d right results, gave\n%swant\n%s",
				[]string{"single", "batched", "restored", "by key"}[i], same, listResults(got[i][same:]), listResults(want[same:]))
		}
	}
	for i, r := range got[0] {
		g.shown = append(g.shown, [2]R{r.Value, want[i].Value})
		if a, b := got[1][i].Value, got[2][i].Value; !identical(a, b) {
			must(false, "result %d is %v, but %v after a restore", i, a, b)
		}
	}
}

func (g *game[V, R]) sameResult(a, b slicer.Result[int, R]) bool {
	return a.Key == b.Key && a.Index == b.Index && a.Window.String() == b.Window.String() && a.Start == b.Start && a.End == b.End &&
		a.Seq == b.Seq && a.Kind == b.Kind && a.Empty == b.Empty && a.Err == nil && g.near(a.Value, b.Value)
}

func listResults[R any](results []slicer.Result[int, R]) string {
	var text strings.Builder
	for _, r := range results[:min(len(results), 6)] {
		fmt.Fprintf(&text, "  %v key %d #%d %v [%d, %d) seq %d empty %t: %v %v\n", r.Kind, r.Key, r.Index, r.Window, r.Start, r.End, r.Seq, r.Empty, r.Value, r.Err)
	}
	return text.String()
}

func (g *game[V, R]) query(op *slicer.Operator[int, V, R], key int, span eventtime.Interval) (R, eventtime.Interval) {
	got, covered, err := op.Query(key, span)
	if g.plain.Series {
		must(errors.Is(err, slicer.ErrConfig), "a query of a series function gave %v", err)
		return got, covered
	}
	if covered.Start == covered.End && span.Start < span.End {
		must(errors.Is(err, slicer.ErrNotRetained), "a query that covered nothing gave %v", err)
		return got, covered
	}
	succeed(err)
	want := g.model.Query(key, covered)
	if held := g.model.QueryHeld(key, covered); g.model.Holds() && g.near(got, held) {
		want = held // the contract leaves it to the operator which windows reach further back
	}
	must(covered.Start <= covered.End && g.near(got, want), "a query of key %d gave %v for %d, want %v", key, got, covered, want)
	return got, covered
}

func (g *game[V, R]) compareQuery(key int, span eventtime.Interval) {
	var values [4]R
	retained := g.model.Retained(key)
	for i, op := range g.operators() {
		got, covered := g.query(op, key, span)
		must(span.Start < span.End || covered.Start == covered.End, "a query of no time covered %d", covered)
		for _, t := range retained {
			if !g.plain.Series && span.Contains(t) && !covered.Contains(t) {
				must(false, "the query covered %d, without the retained event at %d", covered, t)
			}
		}
		// Slices that were cut before a definition came do not know its edges,
		// and a session joins those that fixed windows are done with.
		if covered.Start < covered.End && !g.config.MergeSlices && len(g.windows) == len(g.config.Windows) && !slices.ContainsFunc(g.windows, isSession) {
			must(!g.edgeBetween(covered.Start, span.Start) && !g.edgeBetween(span.End-1, covered.End-1), "the query covered %d, past a window's edge", covered)
		}
		values[i] = got
	}
	// The index of held events is made anew after a restore, and may add the floats of one instant in other groups.
	must(identical(values[1], values[2]) || g.model.Holds() && g.near(values[1], values[2]), "the query gave %v, but %v after a restore", values[1], values[2])
}

// edgeBetween reports whether early lies before late, and in other fixed windows.
func (g *game[V, R]) edgeBetween(early, late eventtime.Time) bool {
	if g.config.ClosedRight {
		early, late = early.Add(-1), late.Add(-1)
	}
	return early < late && !isExtreme(early) && !isExtreme(late) && g.hasLive(func(w windowtypes.Definition) bool {
		return !slices.Equal(slices.Collect(w.Containing(early)), slices.Collect(w.Containing(late)))
	})
}

func (g *game[V, R]) compareStats(advanced bool) {
	got, want := g.single.Stats(), g.model.Stats()
	for _, op := range g.operators() {
		other := op.Stats()
		// With all windows in one layout, the slice of a removed session stays until it expires, and so does its key.
		if op == g.byKey && g.mixed() && len(g.live) < len(g.windows) && other.Keys > got.Keys {
			g.parted = true
			continue
		}
		if op == g.byKey && g.cutApart() {
			other.Slices = got.Slices
		}
		must(other == got && op.Watermark() == got.Watermark, "the counters of operator %d differ: %+v and %+v", slices.Index(g.operators(), op), got, other)
	}
	limits := g.config.Limits
	must(limits == slicer.Limits{} || got.Keys <= limits.Keys && got.Slices <= limits.Slices, "a limit is passed: %+v", got)
	if advanced {
		room := g.model.Room()
		if g.mixed() {
			room.MaxSlices *= 2
		}
		must(room.MinKeys <= got.Keys && got.Keys <= room.MaxKeys && got.Slices <= room.MaxSlices, "%d keys and %d slices are live, want %+v", got.Keys, got.Slices, room)
	}
	want.Keys, want.Slices = got.Keys, got.Slices
	must(got == want, "counters:\n got  %+v\n want %+v", got, want)
}
