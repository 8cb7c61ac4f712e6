package simulator_test

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

const ms = time.Millisecond

type event struct {
	key   string
	value int64
	simulator.Stamp
}

func record(t require.TestingT, events []event) *simulator.Recording[string, int64] {
	rec, err := simulator.Record(slices.Values(events), func(e event) (string, int64, simulator.Stamp) { return e.key, e.value, e.Stamp })
	require.NoError(t, err)
	return rec
}

// job sums the values in some windows. Its rules read an event's value too.
type job struct {
	windows                         []windowtypes.Definition
	right, series, until, gaps, ids bool
}

func closes(v int64) bool         { return v == 0 }
func gapOf(v int64) time.Duration { return time.Duration(v+1) % 5 * 2 * ms }

func idOf(v int64) string {
	if v < 2 {
		return ""
	}
	return strconv.FormatInt(v, 10)
}

func (j job) functions() (aggregate.Function[int64, int64], model.Function[int64, []int64]) {
	fn, naive := aggregate.Sum[int64](), model.OfValues(slices.Clone[[]int64])
	if j.series {
		fn, naive.Series = aggregate.All(
			aggregate.Into(fn, func(into *int64, sum int64) { *into = sum }),
			aggregate.Into(aggregate.Increase[int64](), func(*int64, float64) {}),
		), true
	}
	if j.until {
		fn, naive.Closes = slicer.Until(closes, fn), closes
	}
	if j.gaps {
		fn, naive.Gap = slicer.GapFrom(gapOf, fn), gapOf
	}
	if j.ids {
		fn, naive.ID = slicer.Dedupe(idOf, fn), idOf
	}
	return fn, naive
}

func (j job) function() aggregate.Function[int64, int64] {
	fn, _ := j.functions()
	return fn
}

func windows(t require.TestingT, texts ...string) (definitions job) {
	for _, text := range texts {
		d, err := windowtypes.Parse(text)
		require.NoError(t, err)
		definitions.windows = append(definitions.windows, d)
	}
	return definitions
}

func config(definitions job, s simulator.Settings) simulator.Config {
	return simulator.Config{
		Operator:  slicer.Config{Windows: definitions.windows, ClosedRight: definitions.right, Lateness: s.Lateness},
		Watermark: watermark.Config{Strategy: watermark.Bounded(s.Delay)},
	}
}

func drawWindows(t *rapid.T) job {
	j := windows(t, rapid.SliceOfN(rapid.SampledFrom([]string{
		"10ms", "tumbling:25ms+3ms", "sliding:20ms/5ms", "sliding:17ms/7ms", "sliding:4ms/15ms", "calendar:hour",
		"band:1970-01-01T00:00:00.02Z/1970-01-01T00:00:00.05Z", "session:3ms", "session:8ms", "count:3", "count:4/2", "count:2/5",
		"cumulative:20ms/5ms", "session:6ms/15ms", "trailing:9ms",
	}), 1, 3).Draw(t, "windows")...)
	// A rule is kept if the windows have a use for it.
	for _, rule := range []*bool{&j.right, &j.series, &j.until, &j.gaps, &j.ids} {
		*rule = rapid.IntRange(0, 4).Draw(t, "rule") == 4
		if _, err := slicer.New[string](j.function(), config(j, simulator.Settings{}).Operator); err != nil {
			*rule = false
		}
	}
	return j
}

func drawSettings(t *rapid.T) simulator.Settings {
	lateness := rapid.SampledFrom([]time.Duration{0, 0, ms, 7 * ms, 30 * ms, eventtime.Forever}).Draw(t, "lateness")
	return simulator.Settings{Delay: time.Duration(rapid.IntRange(0, 15).Draw(t, "delay")) * ms, Lateness: lateness}
}

// drawEvents returns them in no order. Half milliseconds try the rounding of advice.
func drawEvents(t *rapid.T) []event {
	events := make([]event, rapid.SampledFrom([]int{1, 2, 10, 40, 150}).Draw(t, "events"))
	for i := range events {
		at := eventtime.UnixMicro(500 * rapid.Int64Range(-40, int64(4*len(events))).Draw(t, "time"))
		events[i] = event{
			key: rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key"), value: rapid.Int64Range(-1, 3).Draw(t, "value"),
			Stamp: simulator.Stamp{Time: at, Arrival: at.Add(time.Second + time.Duration(rapid.IntRange(0, 60).Draw(t, "delay"))*ms), Line: int64(i + 2)},
		}
	}
	return events
}

func byArrival(events []event) []event {
	return slices.SortedStableFunc(slices.Values(events), func(a, b event) int { return cmp.Compare(a.Arrival, b.Arrival) })
}

type rowID struct {
	index      int
	key        string
	start, end eventtime.Time
	seq        int64
	partial    bool
}

type row struct {
	values []int64
	at     eventtime.Time // MaxTime at the flush
}

// naiveRun is a job on the naive model, with a bounded watermark worked out here.
type naiveRun struct {
	slicer.Stats
	rows     map[rowID][]row // the history of each window that stands at the end
	kinds    map[slicer.Kind]int64
	outcomes []slicer.Outcome
	met      []eventtime.Time
}

func runNaively(events []event, definitions job, s simulator.Settings) naiveRun {
	_, fn := definitions.functions()
	m := model.Of[string](fn, config(definitions, s).Operator)
	run := naiveRun{rows: map[rowID][]row{}, kinds: map[slicer.Kind]int64{}}
	take := func(results []slicer.Result[string, []int64], at eventtime.Time) {
		for _, r := range results {
			id := rowID{r.Index, r.Key, r.Start, r.End, r.Seq, r.Kind == slicer.Partial}
			run.rows[id] = append(run.rows[id], row{r.Value, at})
			if run.kinds[r.Kind]++; r.Kind == slicer.Retract {
				delete(run.rows, id)
			}
		}
	}
	w := eventtime.MinTime
	for _, e := range events {
		run.met, run.outcomes = append(run.met, w), append(run.outcomes, m.Add(e.key, e.Time, e.value))
		w = max(w, e.Time.Add(-s.Delay))
		take(m.Advance(w), e.Arrival)
	}
	take(m.Flush(), eventtime.MaxTime)
	run.Stats = m.Stats()
	return run
}

func (r naiveRun) dropped() int64 { return r.PartlyDropped + r.Dropped }

func missed(o slicer.Outcome) bool { return o == slicer.PartlyDropped || o == slicer.Dropped }

func sum(values []int64) (total int64) {
	for _, v := range values {
		total += v
	}
	return total
}

// accuracy judges the row that pick takes from each window's history.
func (r naiveRun) accuracy(truth naiveRun, pick func([]row) row) (a simulator.Accuracy) {
	var errors []float64
	var waits []time.Duration
	for id, trueRows := range truth.rows {
		if r.rows[id] == nil {
			a.Wrong++
			continue
		}
		picked := pick(r.rows[id])
		if got, want := sum(picked.values), sum(trueRows[0].values); got != want && want == 0 {
			errors = append(errors, 1)
		} else if got != want {
			errors = append(errors, math.Abs(float64(got-want)/float64(want)))
		}
		if picked.at != eventtime.MaxTime {
			waits = append(waits, picked.at.Sub(id.end))
		}
	}
	a.Wrong += int64(len(errors))
	a.MedianError, a.MaxError = percentile(errors, 50), percentile(errors, 100)
	a.Wait = simulator.Waits{Results: int64(len(waits)), Median: percentile(waits, 50), P99: percentile(waits, 99), Max: percentile(waits, 100)}
	return a
}

func percentile[T cmp.Ordered](values []T, percent int) (none T) {
	if len(values) == 0 {
		return none
	}
	slices.Sort(values)
	return values[(len(values)*percent+99)/100-1]
}

func (r naiveRun) lacks(other naiveRun) (n int64) {
	for id := range other.rows {
		if r.rows[id] == nil {
			n++
		}
	}
	return n
}

var noWatermark = simulator.Settings{Delay: eventtime.Forever}
