package simtest_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type recorder struct{ failure string }

func (*recorder) Helper() {}

func (r *recorder) Fatalf(format string, args ...any) {
	r.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

// failureOf returns the message with which test fails, if it does.
func failureOf(test func(simtest.T)) string {
	var r recorder
	var running sync.WaitGroup
	running.Go(func() { test(&r) })
	running.Wait()
	return r.failure
}

type click struct{ Second, N int }

func (c click) time() eventtime.Time { return eventtime.Unix(int64(c.Second)) }
func (c click) key() string          { return "a" }
func (c click) value() float64       { return float64(c.N) / 10 }

func newClicks(t *testing.T, fn aggregate.Function[float64, float64], cfg tidemark.Config) *tidemark.Pipeline[click, string, float64] {
	cfg.Windows = append(cfg.Windows, windowtypes.Tumbling(10*time.Second))
	p, err := tidemark.New(click.time, click.key, click.value, fn, cfg)
	require.NoError(t, err)
	return p
}

func TestAFailurePrintsTheTimeline(t *testing.T) {
	p := newClicks(t, aggregate.Sum[float64](), tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Ascending(), Idle: time.Second}})
	assert.Equal(t, `the results differ
expected, and did not come:
  tumbling:10s a [0s, 10s) on_time 3
came, and was not expected:
  tumbling:10s a [0s, 10s) on_time 1
the watermark is at 20s
timeline:
  send {Second:1 N:10}
  wait 9s, until the clock shows 9s
      result tumbling:10s a [0s, 10s) on_time 1
      watermark 10s
  send {Second:2 N:20}
      event {Second:2 N:20} is dropped
  advance to 20s
      watermark 20s`, failureOf(func(t simtest.T) {
		s := simtest.Pipeline(t, p)
		s.Send(click{1, 10})
		s.Wait(9 * time.Second)
		s.Send(click{2, 20})
		s.Advance(eventtime.Unix(20))
		s.Expect("tumbling:10s a [0s, 10s) on_time 3")
	}))
	assert.Zero(t, p.Stats().Total(), "the script has a copy")
}

func TestAWaitSeesEveryTick(t *testing.T) {
	p := newClicks(t, aggregate.Sum[float64](), tidemark.Config{Early: time.Minute})
	s := simtest.Pipeline(t, p)
	s.Send(click{1, 10})
	s.Wait(90 * time.Second)
	s.Wait(90 * time.Second)
	s.Expect(slices.Repeat([]string{"tumbling:10s a [0s, 10s) early 1"}, 3)...)
	assert.Contains(t, failureOf(func(t simtest.T) {
		s := simtest.Pipeline(t, p)
		s.Flush()
		s.Send(click{})
	}), "input has ended")
}

func TestEventsStampedFromTheScriptsClockAreOnTime(t *testing.T) {
	s := simtest.Pipeline(t, newClicks(t, aggregate.Sum[float64](), tidemark.Config{Watermark: watermark.Config{Strategy: watermark.ClockLag(time.Second)}}))
	s.Wait(time.Minute)
	s.Send(click{int(s.Clock().Now().Unix()), 10})
	s.Wait(11 * time.Second)
	s.Expect("tumbling:10s a [1m, 1m10s) on_time 1")
}

func TestARestartGoesBackToTheCheckpoint(t *testing.T) {
	p := newClicks(t, aggregate.Sum[float64](), tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Ascending()}})
	assert.Contains(t, failureOf(func(t simtest.T) { simtest.Pipeline(t, p).Restart() }), "call Checkpoint first")

	s := simtest.Pipeline(t, p)
	s.Send(click{1, 10})
	assert.EqualValues(t, 1, s.Checkpoint())
	for range 2 {
		s.Send(click{2, 20}, click{10, 40})
		s.Expect("tumbling:10s a [0s, 10s) on_time 3")
		s.Restart()
	}
	value, covered := s.Query("a", eventtime.Interval{End: 1})
	assert.Equal(t, "1 10s", fmt.Sprint(value, covered.End.Sub(covered.Start)))

	s.Flush()
	s.Checkpoint()
	s.Restart()
	s.Expect("tumbling:10s a [0s, 10s) on_time 1")
}

func TestOperatorScript(t *testing.T) {
	op, err := slicer.New[string](aggregate.Sum[int](), slicer.Config{
		Windows:  []windowtypes.Definition{windowtypes.Session(5 * time.Second), windowtypes.Count(2, 2), windowtypes.Marker()},
		Lateness: time.Minute,
	})
	require.NoError(t, err)
	s := simtest.Operator(t, op)
	s.Send("", eventtime.Unix(1), 1)
	s.Early()
	s.Expect("session:5s [1s, 6s) early 1")
	s.Advance(eventtime.Unix(3))
	assert.Equal(t, slicer.Late, s.Send("", eventtime.Unix(2), 2))
	assert.Equal(t, slicer.OnTime, s.Mark("", eventtime.Unix(4)))
	s.Flush()
	s.Expect("session:5s [1s, 6s) retract", "session:5s [1s, 7s) on_time 3", "count:2 [1s, 2s) #0 on_time 3", "marker [1s, 4s) on_time 3")
}

func TestCheckOrders(t *testing.T) {
	var clicks []click
	for i := range 40 {
		clicks = append(clicks, click{i, i})
	}
	check := func(fn aggregate.Function[float64, float64], cfg tidemark.Config, clicks []click, disorder time.Duration) string {
		p := newClicks(t, fn, cfg)
		return failureOf(func(t simtest.T) { simtest.CheckOrders(t, p, clicks, simtest.OrderConfig{Disorder: disorder}) })
	}
	sum, ascending := aggregate.Sum[float64](), watermark.Config{Strategy: watermark.Ascending()}
	sessions := []windowtypes.Definition{windowtypes.Session(2 * time.Second)}
	assert.Empty(t, check(sum, tidemark.Config{}, clicks, 0))
	assert.Empty(t, check(sum, tidemark.Config{Windows: sessions, Watermark: ascending, Lateness: 8 * time.Second}, clicks, 8*time.Second))

	failure := check(sum, tidemark.Config{Watermark: ascending, Lateness: time.Second}, clicks, 8*time.Second)
	assert.Contains(t, failure, "2 events show it")
	assert.Contains(t, failure, "is dropped")

	assert.Contains(t, check(aggregate.Last[float64](), tidemark.Config{}, append(clicks, click{19, 0}), 0), `2 events show it
in order of time:
  tumbling:10s a [10s, 20s) on_time 0
in the order below:
  tumbling:10s a [10s, 20s) on_time 1.9
timeline:
  send {Second:19 N:0}
  send {Second:19 N:19}`)
}

func sumSpec[T int | float64]() aggregate.Spec[T, T, T] {
	add := func(a, b T) T { return a + b }
	return aggregate.Spec[T, T, T]{
		Name: "total", Properties: aggregate.Properties{Associative: true, Commutative: true, Invertible: true, SizePreserving: true},
		Add: add, Merge: add, Remove: func(a, b T) T { return a - b }, Result: func(a T) T { return a },
	}
}

func listSpec() aggregate.Spec[int, []int, []int] {
	return aggregate.Spec[int, []int, []int]{
		Name: "list", Properties: aggregate.Properties{Associative: true},
		Add:    func(acc []int, v int) []int { return append(acc, v) },
		Merge:  func(into, from []int) []int { return append(into, from...) },
		Result: slices.Clone[[]int],
	}
}

func faultOf[V, A, R any](spec aggregate.Spec[V, A, R], draw func(*rand.Rand) V, change func(*aggregate.Spec[V, A, R])) string {
	if change != nil {
		change(&spec)
	}
	return failureOf(func(t simtest.T) { simtest.CheckFunction(t, spec, draw, simtest.FunctionConfig{Runs: 32}) })
}

func TestCheckFunction(t *testing.T) {
	digit := func(r *rand.Rand) int { return 1 + r.IntN(9) }
	assert.Empty(t, faultOf(sumSpec[int](), digit, nil))
	assert.Empty(t, faultOf(listSpec(), digit, nil))
	assert.Contains(t, faultOf(sumSpec[float64](), (*rand.Rand).Float64, nil), "total is not invertible")

	type total = aggregate.Spec[int, int, int]
	for want, change := range map[string]func(*total){
		"Merge":                    func(s *total) { s.Merge = nil },
		"not associative":          func(s *total) { s.Merge = func(a, b int) int { return max(a, b) } },
		`\[\] merged with \[\]`:    func(s *total) { s.New = func() int { return 1 } },
		`commutative.*: \[\d \d\]`: func(s *total) { s.Add = func(a, b int) int { return 2*a + b } },
		"not restorable": func(s *total) {
			s.Marshal = func(a int) ([]byte, error) { return []byte(strconv.Itoa(a % 10)), nil }
			s.Unmarshal = func(data []byte) (int, error) { return strconv.Atoi(string(data)) }
		},
	} {
		assert.Regexp(t, want, faultOf(sumSpec[int](), digit, change))
	}

	type list = aggregate.Spec[int, []int, []int]
	for want, change := range map[string]func(*list){
		"not size-preserving": func(s *list) { s.Properties.SizePreserving = true },
		"Result shares memory": func(s *list) {
			s.New = func() []int { return []int{0} }
			s.Add = func(acc []int, v int) []int { acc[0] += v; return acc }
			s.Result = func(acc []int) []int { return acc }
		},
		"changes the second accumulator": func(s *list) {
			s.Merge = func(into, from []int) []int { defer clear(from); return append(into, from...) }
		},
	} {
		assert.Contains(t, faultOf(listSpec(), digit, change), want)
	}
}

func TestScenariosUpdatesAFolder(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "deeper", "one.YML")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte("windows: [1s]\nsteps:\n  - at: 0s\n  - flush: true\n    expect: []\n"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "._one.yml"), []byte{0}, 0o644))
	simtest.Scenarios(t, dir, simtest.ScenarioConfig{Update: true})
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(text), "count: 1}")
}

func TestACheckThatComparesNothingFails(t *testing.T) {
	sum, guarded := aggregate.Sum[float64](), tidemark.Config{Watermark: watermark.Config{MaxAheadOfClock: time.Minute}}
	orders := func(cfg tidemark.Config, order simtest.OrderConfig, clicks ...click) string {
		p := newClicks(t, sum, cfg)
		return failureOf(func(t simtest.T) { simtest.CheckOrders(t, p, clicks, order) })
	}
	assert.Regexp(t, "nothing to compare: 2 of the 2 events were rejected.*too far ahead.*clock shows 1970-01-01", orders(guarded, simtest.OrderConfig{}, click{1e9, 1}, click{1e9, 2}))
	assert.Empty(t, orders(guarded, simtest.OrderConfig{}, click{1, 1}, click{2, 2}, click{1e9, 3}))
	assert.Contains(t, orders(tidemark.Config{}, simtest.OrderConfig{Disorder: time.Second / 2}, click{1, 1}, click{2, 2}), "each run had the events in order of time")
	assert.Contains(t, orders(tidemark.Config{}, simtest.OrderConfig{Tolerance: 5}, click{1, 1}, click{2, 2}), "a Tolerance below 1")

	between, err := tidemark.New(click.time, click.key, click.value, sum, tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Sliding(time.Second, time.Minute)}})
	require.NoError(t, err)
	assert.Contains(t, failureOf(func(t simtest.T) { simtest.CheckOrders(t, between, []click{{5, 1}, {6, 2}}, simtest.OrderConfig{}) }), "the events give no result")

	expectNothing := func(meant bool) string {
		p := newClicks(t, sum, guarded)
		return failureOf(func(t simtest.T) {
			s := simtest.Pipeline(t, p)
			if s.Send(click{1e9, 1}); meant {
				s.Dropped()
			}
			s.Expect()
		})
	}
	assert.Contains(t, expectNothing(false), "every event so far was rejected")
	assert.Empty(t, expectNothing(true))

	assert.Contains(t, faultOf(sumSpec[int](), func(*rand.Rand) int { return 1 }, nil), "draw always gives 1")
	assert.Contains(t, faultOf(sumSpec[int](), (*rand.Rand).Int, func(s *aggregate.Spec[int, int, int]) { s.Result = func(int) int { return 0 } }), "every list of values gives 0")

	path := filepath.Join(t.TempDir(), "idle.yaml")
	require.NoError(t, os.WriteFile(path, []byte("windows: [1s]\nsteps:\n  - at: 0s\n  - flush: true\n"), 0o644))
	_, err = simtest.PlayScenario(t.Context(), path, simtest.ScenarioConfig{})
	assert.ErrorContains(t, err, "it checks nothing")
}

func TestEmptyWindowsAndAlertsHaveANotation(t *testing.T) {
	run := func(fn aggregate.Function[float64, float64], second string) string {
		p := newClicks(t, fn, tidemark.Config{EmptyWindows: 1, AlertAfter: time.Minute})
		return failureOf(func(t simtest.T) {
			s := simtest.Pipeline(t, p)
			s.Send(click{1, 10}, click{25, 0})
			s.Wait(time.Minute)
			s.Expect("a silence [0s, 1m)")
			s.Flush()
			s.Expect("tumbling:10s a [0s, 10s) on_time 1", "tumbling:10s a [10s, 20s) on_time "+second, "tumbling:10s a [20s, 30s) on_time 0")
		})
	}
	sum := aggregate.Sum[float64]()
	assert.Empty(t, run(sum, "empty"))
	assert.Empty(t, run(aggregate.FillPrevious(sum), "empty 1"))
	assert.Contains(t, run(aggregate.FillPrevious(sum), "empty"), "was not expected:\n  tumbling:10s a [10s, 20s) on_time empty 1\n")

	p := newClicks(t, sum, tidemark.Config{})
	assert.NotEmpty(t, failureOf(func(t simtest.T) {
		s := simtest.Pipeline(t, p)
		s.Send(click{1, 0})
		s.Flush()
		s.Expect("tumbling:10s a [0s, 10s) on_time empty")
	}), "a sum of 0 is not an empty window")
}

func TestJoinsHaveANotation(t *testing.T) {
	stream := tidemark.NewStream(click.time, click.key, watermark.Config{})
	pairs, err := tidemark.AsOfJoin(stream, stream, 5*time.Second, tidemark.LeftJoin, tidemark.Config{})
	require.NoError(t, err)
	events := []tidemark.Either[click, click]{tidemark.Right[click](click{1, 7}), tidemark.Left[click, click](click{2, 8}), tidemark.Left[click, click](click{12, 9})}
	s := simtest.Pipeline(t, pairs)
	s.Send(events...)
	s.Flush()
	s.Expect("a pair ({2 8}, {1 7})", "a pair ({12 9}, none)")

	side := tidemark.NewSide(click.time, click.key, click.value, aggregate.Sum[float64](), watermark.Config{})
	windows, err := tidemark.Join(side, side, tidemark.OuterJoin, tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(10 * time.Second)}})
	require.NoError(t, err)
	w := simtest.Pipeline(t, windows)
	w.Send(events...)
	w.Flush()
	w.Expect("tumbling:10s a [0s, 10s) on_time (0.8, 0.7)", "tumbling:10s a [10s, 20s) on_time (0.9, none)")
}

func TestAFailureSaysThatEventsWereFarAhead(t *testing.T) {
	p := newClicks(t, aggregate.Sum[float64](), tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Ascending()}})
	failure := failureOf(func(t simtest.T) {
		s := simtest.Pipeline(t, p)
		s.Send(click{1, 1}, click{2, 1}, click{3, 1}, click{6 * 3600, 1})
		s.Expect("a result")
	})
	assert.Contains(t, failure, "1 event did not move the watermark")
}
