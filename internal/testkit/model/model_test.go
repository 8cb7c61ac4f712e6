package model_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// These cases are worked out from the manual, so that the model and the
// operator cannot agree on a misreading unseen. Times are nanoseconds, and an
// event's value is its time.
type worked struct {
	*model.Model[string, int, []int]
	t *testing.T
}

func start(t *testing.T, cfg slicer.Config, windows ...windowtypes.Definition) worked {
	cfg.Windows = windows
	return worked{model.New[string](func(values []int) []int { return values }, cfg), t}
}

func (w worked) add(want slicer.Outcome, times ...int) {
	w.t.Helper()
	for _, at := range times {
		assert.Equal(w.t, want, w.Add("k", eventtime.Time(at), at), "event at %d", at)
	}
}

func (w worked) gives(results []slicer.Result[string, []int], want ...string) {
	w.t.Helper()
	var got []string
	for _, r := range results {
		got = append(got, fmt.Sprintf("%v %d..%d #%d %v", r.Kind, r.Start, r.End, r.Seq, r.Value))
	}
	assert.Equal(w.t, want, got)
}

func TestLatenessIsJudgedForEachWindow(t *testing.T) {
	w := start(t, slicer.Config{Lateness: 3}, windowtypes.Sliding(10, 5))
	w.add(slicer.OnTime, -1)
	w.gives(w.Advance(3), "on_time -10..0 #0 [-1]")
	w.add(slicer.PartlyDropped, -2)
	w.add(slicer.Dropped, -6)
	w.gives(w.Advance(7), "on_time -5..5 #0 [-2 -1]")
	w.add(slicer.Late, 1, 0)
	w.gives(w.Advance(0), "late -5..5 #0 [-2 -1 0 1]")
	assert.EqualValues(t, 9, w.Stats().LatenessNeeded)
}

func TestSessionsBridgeButNeverOverlap(t *testing.T) {
	w := start(t, slicer.Config{Lateness: 10}, windowtypes.Session(3))
	w.add(slicer.OnTime, 1, 4)
	w.gives(w.Advance(8), "on_time 1..4 #0 [1]", "on_time 4..7 #0 [4]")
	w.add(slicer.Late, 3)
	w.gives(w.Advance(17), "retract 1..4 #0 []", "retract 4..7 #0 []", "late 1..7 #0 [1 3 4]")
	w.add(slicer.Dropped, 6)
	w.add(slicer.Late, 7)
	w.gives(w.Flush(), "late 7..10 #0 [7]")
}

func TestCountWindowsWaitForTheirRanksAndAreEvicted(t *testing.T) {
	w := start(t, slicer.Config{Lateness: 2, EvictAfter: 10}, windowtypes.Count(3, 2))
	w.add(slicer.OnTime, 1, 4, 3)
	w.gives(w.Advance(5))
	w.add(slicer.Late, 3)
	w.add(slicer.Dropped, 2)
	w.gives(w.Advance(15), "on_time 1..3 #0 [1 3 3]")
	w.gives(w.Advance(16), "partial 3..4 #1 [3 4]")
	w.add(slicer.OnTime, 20, 21, 22)
	w.gives(w.Flush(), "on_time 20..22 #0 [20 21 22]")
}

func TestAnEventAtAMarkerOpensTheNextWindow(t *testing.T) {
	w := start(t, slicer.Config{}, windowtypes.Marker())
	w.add(slicer.OnTime, 2, 5, 7)
	assert.Equal(t, slicer.OnTime, w.Mark("k", 5))
	w.gives(w.Advance(5), "on_time 2..5 #0 [2]")
	assert.Equal(t, slicer.Dropped, w.Mark("k", 5))
	w.gives(w.Flush(), "partial 5..8 #0 [5 7]")
}

func TestARunOfEmptyWindowsIsCutOnce(t *testing.T) {
	w := start(t, slicer.Config{EmptyWindows: 2, Lateness: 100}, windowtypes.Tumbling(10))
	w.add(slicer.OnTime, 0, 55)
	w.gives(w.Advance(20), "on_time 0..10 #0 [0]", "on_time 10..20 #0 []")
	w.gives(w.Advance(40), "on_time 20..30 #0 []")
	w.add(slicer.Late, -15, 12)
	w.gives(w.Flush(), "late -20..-10 #0 [-15]", "late -10..0 #0 []", "late 10..20 #0 [12]", "on_time 50..60 #0 [55]")
	assert.EqualValues(t, 1, w.Stats().EmptyGapsCut)
}

func TestFinalAndEarly(t *testing.T) {
	w := start(t, slicer.Config{Final: true, Lateness: 5}, windowtypes.Session(3))
	w.add(slicer.OnTime, 1)
	w.gives(w.Advance(8))
	w.gives(w.Early(), "early 1..4 #0 [1]")
	w.add(slicer.Late, 2)
	w.gives(w.Advance(10), "retract 1..4 #0 []", "on_time 1..5 #0 [1 2]")
}

func TestAnAddedDefinitionReportsOnlyWholeWindows(t *testing.T) {
	w := start(t, slicer.Config{}, windowtypes.Tumbling(100))
	w.add(slicer.OnTime, 10)
	w.AddWindow(windowtypes.Tumbling(10))
	w.AddWindow(windowtypes.Session(4))
	w.RemoveWindow(0)
	w.add(slicer.Dropped, 13) // both of its windows were open before their definitions came
	w.add(slicer.OnTime, 21)
	w.gives(w.Flush(), "on_time 21..25 #0 [21]", "on_time 20..30 #0 [21]")
}

func startWith(t *testing.T, change func(*model.Function[int, []int]), cfg slicer.Config, windows ...windowtypes.Definition) worked {
	fn := model.OfValues(func(values []int) []int { return values })
	change(&fn)
	cfg.Windows = windows
	return worked{model.Of[string](fn, cfg), t}
}

func TestACappedSessionEndsThoughEventsGoOn(t *testing.T) {
	w := start(t, slicer.Config{Lateness: 2}, windowtypes.CappedSession(3, 5))
	w.add(slicer.OnTime, 0, 2, 4, 5, 7)
	w.gives(w.Advance(6))
	w.add(slicer.Late, 4)
	w.add(slicer.Dropped, 3)
	w.gives(w.Advance(7), "on_time 0..5 #0 [0 2 4 4]")
	w.gives(w.Flush(), "on_time 5..10 #0 [5 7]")
}

func TestAClosingEventTakesItsInstantAlong(t *testing.T) {
	w := startWith(t, func(fn *model.Function[int, []int]) {
		fn.Closes = func(v int) bool { return v == 4 }
		fn.Gap = func(v int) time.Duration { return time.Duration(v) }
	}, slicer.Config{}, windowtypes.Session(3))
	w.add(slicer.OnTime, 0, 2, 3, 4, 4, 5, 6)
	w.gives(w.Flush(), "on_time 0..5 #0 [0 2 3 4 4]", "on_time 5..12 #0 [5 6]")
}

func TestATrailingWindowWaitsForItsWholeInstant(t *testing.T) {
	w := start(t, slicer.Config{}, windowtypes.Trailing(3))
	w.add(slicer.OnTime, 4, 1, 3)
	w.gives(w.Advance(4), "on_time -2..1 #0 [1]", "on_time 0..3 #0 [1 3]")
	w.add(slicer.OnTime, 4)
	w.gives(w.Advance(5), "on_time 1..4 #0 [3 4 4]")
}

func TestCumulativeWindowsClosedOnTheRight(t *testing.T) {
	w := start(t, slicer.Config{ClosedRight: true}, windowtypes.Cumulative(6, 3))
	w.add(slicer.OnTime, 0, 3, 4)
	w.gives(w.Advance(3), "on_time -6..0 #0 [0]")
	w.gives(w.Advance(4), "on_time 0..3 #0 [3]")
	w.add(slicer.PartlyDropped, 3)
	w.gives(w.Flush(), "on_time 0..6 #0 [3 3 4]")
}

func TestAnIDIsRememberedWhileAWindowCouldTakeItsTime(t *testing.T) {
	w := startWith(t, func(fn *model.Function[int, []int]) { fn.ID = func(int) string { return "x" } }, slicer.Config{}, windowtypes.Tumbling(10))
	w.add(slicer.OnTime, 1)
	w.gives(w.Advance(9))
	w.add(slicer.Duplicate, 1, 15, -5)
	w.gives(w.Advance(10), "on_time 0..10 #0 [1]")
	w.add(slicer.OnTime, 15)
}

func TestASilentKeyGoesOnWithItsLastValue(t *testing.T) {
	w := startWith(t, func(fn *model.Function[int, []int]) { fn.FillPrevious = true }, slicer.Config{EmptyWindows: 9, Silent: 25}, windowtypes.Tumbling(10))
	w.add(slicer.OnTime, 5)
	w.gives(w.Advance(50), "on_time 0..10 #0 [5]", "on_time 10..20 #0 [5]", "on_time 20..30 #0 [5]")
	w.add(slicer.OnTime, 50)
	w.gives(w.Flush(), "on_time 30..40 #0 [5]", "on_time 40..50 #0 [5]", "on_time 50..60 #0 [50]")
}
