package slicer_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// game plays a script on the model and on four operators:
//
//   - single takes one event at a time, and must agree with the model.
//   - batched takes batches, and must agree too.
//   - restored takes the same batches, goes through snapshots, and gives back
//     memory at every chance. It must agree with batched to the bit.
//   - byKey has the layout by key, whatever the job. It must give single's rows in single's order.
type game[V int64 | float64, R any] struct {
	checkedFunction[V, R]
	config slicer.Config

	model                            *model.Model[int, V, R]
	single, batched, restored, byKey *slicer.Operator[int, V, R]

	windows []windowtypes.Definition // by index
	live    []int                    // the indexes in use
	// changes repeat the additions and removals on another operator.
	changes []func(*slicer.Operator[int, V, R])
	parted  bool // byKey has left the game
	extreme bool // an event came at a time that a new definition may not reach
	// births orders the keys by when they last became live, which breaks ties.
	births map[int]int
	born   int
	// idleSlots is the storage that an operator needs with no key.
	idleSlots int
	// shown is every result so far, beside the model's, to see that none changes later.
	shown [][2]R
}

// disagreement ends a game.
type disagreement struct{ error }

func must(ok bool, format string, args ...any) {
	if !ok {
		panic(disagreement{fmt.Errorf(format, args...)})
	}
}

func succeed(err error) { must(err == nil, "unexpected error: %v", err) }

func (f checkedFunction[V, R]) play(s script) (steps int64, err error) {
	doing := "starting"
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case disagreement:
			err = fmt.Errorf("%s: %w", doing, fault)
		default:
			err = fmt.Errorf("%s: panic: %v\n%s", doing, fault, debug.Stack())
		}
	}()
	g := f.newGame(s)
	for i, step := range s.steps {
		doing = fmt.Sprint("step ", i)
		g.do(step)
	}
	needed, flushed := g.single.Stats().LatenessNeeded, g.single.Watermark() == eventtime.MaxTime
	doing = "the flush"
	g.do(step{call: callAdvance, at: eventtime.MaxTime})
	for _, op := range g.operators() {
		must(op.SlotsInUse() == g.idleSlots, "%d slots have leaked", op.SlotsInUse()-g.idleSlots)
	}
	for _, pair := range g.shown {
		if !g.near(pair[0], pair[1]) {
			must(false, "an emitted value has changed from %v to %v", pair[1], pair[0])
		}
	}
	if needed > 0 && !flushed && s.rules.ids == 0 && s.config.Limits == (slicer.Limits{}) {
		doing = fmt.Sprintf("playing again with the lateness needed, %d", needed)
		s.config.Lateness = needed
		f.dropsNothing(s)
		return 2 * s.length(), nil
	}
	return s.length(), nil
}

func (f checkedFunction[V, R]) newGame(s script) *game[V, R] {
	s = s.allowed(f.plain.Series)
	f = f.under(s.rules)
	g := &game[V, R]{
		checkedFunction: f, config: s.config, model: model.Of[int](f.plain, s.config),
		windows: slices.Clone(s.config.Windows), births: map[int]int{},
	}
	g.single, g.batched, g.restored, g.byKey = g.newOperator(), g.newOperator(), g.newOperator(), g.newOperator()
	g.idleSlots = g.single.SlotsInUse()
	g.byKey.ByKey()
	g.byKey.AlwaysRenumber()
	g.batched.AlwaysRenumber()
	g.restored.AlwaysTidy()
	for i := range g.windows {
		g.live = append(g.live, i)
	}
	return g
}

func (f checkedFunction[V, R]) dropsNothing(s script) {
	g := f.newGame(s)
	for _, step := range s.steps {
		g.do(step)
	}
	stats := g.single.Stats()
	must(stats.Dropped+stats.PartlyDropped == g.model.LeftOut() && stats.LatenessNeeded == 0, "events are still missed: %+v", stats)
}

func (g *game[V, R]) newOperator() *slicer.Operator[int, V, R] {
	op, err := slicer.New[int](g.fn, g.config)
	succeed(err)
	return op
}

func (g *game[V, R]) operators() []*slicer.Operator[int, V, R] {
	// After two rounds of merging, a key with no window left may also be forgotten at another time.
	g.parted = g.parted || g.mergings() > 1 || g.cutApart() && g.config.Limits != (slicer.Limits{})
	if g.parted {
		return []*slicer.Operator[int, V, R]{g.single, g.batched, g.restored}
	}
	return []*slicer.Operator[int, V, R]{g.single, g.batched, g.restored, g.byKey}
}

// cutApart reports whether byKey may have other slices than the rest, and so reach a limit at another time.
func (g *game[V, R]) cutApart() bool { return g.mergings() > 0 || g.mixed() }

// mixed reports whether an event may have a slice in each layout.
func (g *game[V, R]) mixed() bool {
	return slices.ContainsFunc(g.windows, isFixed) && slices.ContainsFunc(g.windows, isSession)
}

func (g *game[V, R]) mergings() int {
	if g.config.MergeSlices {
		return 1 + len(g.windows) - len(g.live)
	}
	return len(g.windows) - len(g.live)
}

func (g *game[V, R]) do(s step) {
	type emit = func(slicer.Result[int, R])
	switch s.call {
	case callAdd:
		g.add(s)
	case callMark:
		g.mark(s.key, s.at)
	case callAdvance:
		g.compareResults(g.model.Advance(s.at), func(op *slicer.Operator[int, V, R], e emit) { op.Advance(s.at, e) })
	case callEarly:
		g.compareResults(g.model.Early(), (*slicer.Operator[int, V, R]).Early)
	case callQuery:
		g.compareQuery(s.key, eventtime.Interval{Start: s.at, End: s.to})
	case callAddWindow:
		g.addWindow(s.window)
	case callRemoveWindow:
		g.removeWindow(s.nth)
	case callRestore:
		g.restore()
	}
	g.compareStats(s.call == callAdvance)
}

// noteBirth runs a call on single, and sees whether it made the key live.
func (g *game[V, R]) noteBirth(key int, call func() (slicer.Outcome, error)) (slicer.Outcome, error) {
	before := g.single.Stats().Keys
	outcome, err := call()
	if g.single.Stats().Keys > before {
		g.born++
		g.births[key] = g.born
	}
	must((outcome == slicer.Rejected) == (err != nil), "outcome %v with error %v", outcome, err)
	return outcome, err
}

// isExtreme reports whether t is far outside the years 1800 to 2200, which are always valid.
func isExtreme(t eventtime.Time) bool { return t < -9e18 || t > 9e18 }

func (g *game[V, R]) mayRefuse(t eventtime.Time, err error) bool {
	return errors.Is(err, slicer.ErrTimeRange) && isExtreme(t) || errors.Is(err, slicer.ErrLimit) && g.config.Limits != slicer.Limits{}
}

func (g *game[V, R]) add(s step) {
	first, events := s.key, s.events
	keys, times, values := make([]int, len(events)), make([]eventtime.Time, len(events)), make([]V, len(events))
	var firstErr error
	before := g.single.Stats().Outcomes
	for i, e := range events {
		key, value := s.keyOf(i), g.value(e.value)
		keys[i], times[i], values[i] = key, e.time, value
		got, err := g.noteBirth(key, func() (slicer.Outcome, error) { return g.single.Add(key, e.time, value) })
		firstErr = cmp.Or(firstErr, err)
		switch {
		case g.mayRefuse(e.time, err):
			g.model.Reject()
		default:
			must(e.time != eventtime.MinTime && e.time != eventtime.MaxTime, "an event at infinity was not rejected")
			g.extreme = g.extreme || isExtreme(e.time)
			if want := g.model.Add(key, e.time, value); got != want {
				must(false, "event at %d: got %v (%v), want %v", e.time, got, err, want)
			}
		}
	}
	after := g.single.Stats().Outcomes
	want := slicer.Outcomes{
		OnTime: after.OnTime - before.OnTime, Late: after.Late - before.Late, Rejected: after.Rejected - before.Rejected,
		PartlyDropped: after.PartlyDropped - before.PartlyDropped, Dropped: after.Dropped - before.Dropped, Duplicate: after.Duplicate - before.Duplicate,
	}
	for _, op := range g.operators()[1:] {
		if len(events) == 1 && events[0].value%4 != 0 { // mix the two calls on one operator
			_, _ = op.Add(first, times[0], values[0])
			continue
		}
		lentTimes, lentValues := slices.Clone(times), slices.Clone(values)
		var got slicer.Outcomes
		var err error
		if s.stride == 0 && op != g.restored {
			got, err = op.AddBatch(first, lentTimes, lentValues)
		} else {
			got, err = op.AddColumns(keys, lentTimes, lentValues)
		}
		must(got == want && fmt.Sprint(errors.Unwrap(err)) == fmt.Sprint(firstErr), "the batch gave %+v and %v, but Add %+v and %v", got, err, want, firstErr)
		must(slices.Equal(lentTimes, times), "the batch was changed")
		clear(lentTimes)
		clear(lentValues)
	}
}

func (g *game[V, R]) hasLive(is func(windowtypes.Definition) bool) bool {
	return slices.ContainsFunc(g.live, func(i int) bool { return is(g.windows[i]) })
}

func (g *game[V, R]) mark(key int, t eventtime.Time) {
	got, err := g.noteBirth(key, func() (slicer.Outcome, error) { return g.single.Mark(key, t) })
	want := slicer.Rejected
	if !g.mayRefuse(t, err) {
		want = g.model.Mark(key, t)
	}
	for _, op := range g.operators()[1:] {
		other, _ := op.Mark(key, t)
		must(got == want && other == want, "marker: got %v (%v) and %v, want %v", got, err, other, want)
	}
}

func (g *game[V, R]) addWindow(window windowtypes.Definition) {
	if g.plain.Series && g.config.EvictAfter > 0 {
		return // the model would give it values that are evicted
	}
	refused := isMarker(window) && g.hasLive(isMarker) || g.plain.Series && g.config.EmptyWindows > 0 && hasGaps(window)
	for _, op := range g.operators() {
		index, err := op.AddWindow(window)
		refused = refused || g.extreme && err != nil
		must(refused && errors.Is(err, slicer.ErrConfig) || !refused && err == nil && index == len(g.windows), "AddWindow gave %d and %v", index, err)
	}
	if !refused {
		g.live, g.windows = append(g.live, g.model.AddWindow(window)), append(g.windows, window)
		g.changes = append(g.changes, func(op *slicer.Operator[int, V, R]) { _, _ = op.AddWindow(window) })
	}
}

func (g *game[V, R]) removeWindow(nth int) {
	if len(g.live) == 1 {
		return
	}
	index := g.live[nth%len(g.live)]
	for _, op := range g.operators() {
		succeed(op.RemoveWindow(index))
		must(op.RemoveWindow(index) != nil, "a window was removed twice")
	}
	g.model.RemoveWindow(index)
	g.live = slices.DeleteFunc(g.live, func(i int) bool { return i == index })
	g.changes = append(g.changes, func(op *slicer.Operator[int, V, R]) { _ = op.RemoveWindow(index) })
}

func hasNoTextForm(w windowtypes.Definition) bool {
	_, err := windowtypes.Parse(w.String())
	return err != nil
}

// blank returns an operator that a snapshot of the others can be restored into.
func (g *game[V, R]) blank(byKey bool) *slicer.Operator[int, V, R] {
	op := g.newOperator()
	if byKey {
		op.ByKey()
	}
	if slices.ContainsFunc(g.windows[len(g.config.Windows):], hasNoTextForm) {
		for _, change := range g.changes {
			change(op)
		}
	}
	return op
}

func (g *game[V, R]) restore() {
	var saved, again bytes.Buffer
	succeed(g.restored.Snapshot(&saved))
	g.restored = g.blank(false)
	succeed(g.restored.Restore(bytes.NewReader(saved.Bytes())))
	g.restored.AlwaysTidy()
	succeed(g.restored.Snapshot(&again))
	must(bytes.Equal(saved.Bytes(), again.Bytes()), "a restored operator writes another snapshot")
	saved.Reset()
	succeed(g.byKey.Snapshot(&saved))
	g.byKey = g.blank(true)
	succeed(g.byKey.Restore(&saved))
}
