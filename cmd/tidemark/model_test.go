package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// knownEvent is an event as a test knows it, without the command's reader. A missing value is NaN.
type knownEvent struct {
	key           string
	time, arrival eventtime.Time
	value         float64
}

// modelJob is a run's flags, for the command and for the model.
type modelJob struct {
	windows         []string
	delay, lateness string // empty if not given
	final, arrival  bool
}

const modelAggregates = "count,sum,mean,min,max,first,last,median"

func modelValues(values []float64) []float64 {
	count, null := float64(len(values)), math.NaN()
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	n, sum := len(values), 0.0
	if n == 0 {
		return []float64{count, null, null, null, null, null, null, null}
	}
	for _, v := range values {
		sum += v
	}
	sorted := slices.Sorted(slices.Values(values))
	return []float64{count, sum, sum / float64(n), sorted[0], sorted[n-1], values[0], values[n-1], (sorted[(n-1)/2] + sorted[n/2]) / 2}
}

// modelRow is a result row: what identifies its window, and what is said of it.
type modelRow struct {
	id, kind string
	values   []float64
}

func (j modelJob) expect(t *testing.T, events []knownEvent) (rows []modelRow, stats slicer.Stats) {
	must := func(text string) time.Duration {
		d, err := eventtime.ParseDuration(cmp.Or(text, "0"))
		require.NoError(t, err)
		return d
	}
	cfg := slicer.Config{Lateness: must(j.lateness), Final: j.final}
	for _, text := range j.windows {
		window, err := windowtypes.Parse(text)
		require.NoError(t, err)
		cfg.Windows = append(cfg.Windows, window)
	}
	if j.arrival {
		events = slices.SortedStableFunc(slices.Values(events), func(a, b knownEvent) int { return cmp.Compare(a.arrival, b.arrival) })
	}
	m, largest, delay := model.New[string](modelValues, cfg), eventtime.MinTime, must(j.delay)
	var results []slicer.Result[string, []float64]
	for _, e := range events {
		m.Add(e.key, e.time, e.value)
		if largest = max(largest, e.time); j.delay != "" {
			results = append(results, m.Advance(largest.Add(-delay))...)
		}
	}
	for _, r := range append(results, m.Flush()...) {
		rows = append(rows, modelRow{fmt.Sprintln(j.windows[r.Index], r.Key, r.Start, r.End, r.Seq), r.Kind.String(), r.Value})
	}
	return rows, m.Stats()
}

func (j modelJob) flags(arrivalColumn string) (flags []string) {
	for _, window := range j.windows {
		flags = append(flags, "--window", window)
	}
	for flag, given := range map[string]bool{
		"--delay=" + j.delay: j.delay != "", "--lateness=" + j.lateness: j.lateness != "",
		"--final": j.final, "--arrival=" + arrivalColumn: j.arrival,
	} {
		if given {
			flags = append(flags, flag)
		}
	}
	return append(flags, "--agg", modelAggregates)
}

func parseModelRows(t *testing.T, lines []byte) (rows []modelRow) {
	for line := range bytes.Lines(lines) {
		var r struct {
			Window, Key, Start, End, Kind                   string
			Seq                                             int64
			Count, Sum, Mean, Min, Max, First, Last, Median *float64
		}
		require.NoError(t, json.Unmarshal(line, &r))
		row := modelRow{id: fmt.Sprintln(r.Window, r.Key, r.Start, r.End, r.Seq), kind: r.Kind}
		for _, v := range []*float64{r.Count, r.Sum, r.Mean, r.Min, r.Max, r.First, r.Last, r.Median} {
			if r.Count != nil {
				row.values = append(row.values, *cmp.Or(v, new(math.NaN())))
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// requireModelAnswer runs the job on a file that holds events, and on the
// model. Each window must get the same rows in the same order.
func requireModelAnswer(t *testing.T, j modelJob, events []knownEvent, arrivalColumn string, inputArgs ...string) slicer.Outcomes {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	args := slices.Concat([]string{"run", "--output", "json", "--out", out}, inputArgs, j.flags(arrivalColumn))
	var summary struct {
		OnTime        int64 `json:"on_time"`
		PartlyDropped int64 `json:"partly_dropped"`
		Late, Dropped int64
	}
	require.NoError(t, json.Unmarshal([]byte(stdoutOf(t, tidemarkIn(t, "", args...))), &summary))
	lines, err := os.ReadFile(out)
	require.NoError(t, err)

	got := parseModelRows(t, lines)
	want, stats := j.expect(t, events)
	require.Equal(t, stats.Outcomes, slicer.Outcomes{OnTime: summary.OnTime, Late: summary.Late, PartlyDropped: summary.PartlyDropped, Dropped: summary.Dropped})
	require.Equal(t, len(want), len(got), "the number of rows")
	for _, rows := range [][]modelRow{got, want} {
		slices.SortStableFunc(rows, func(a, b modelRow) int { return strings.Compare(a.id, b.id) })
	}
	near := func(a, b float64) bool {
		return math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-9*max(1, math.Abs(a))
	}
	for i := range want {
		same := want[i].id == got[i].id && want[i].kind == got[i].kind && slices.EqualFunc(want[i].values, got[i].values, near)
		require.True(t, same, "want %v\ngot %v", want[i], got[i])
	}
	return stats.Outcomes
}

// writeEvents writes events.csv into dir: ten events a second, a fifth of them up to 8 s late.
func writeEvents(t *testing.T, dir string, count int) (events []knownEvent) {
	random, text := rand.New(rand.NewPCG(1, 2)), []byte("t,arrived,k,v\n")
	for i := range int64(count) {
		at := 1_700_000_000_000 + 100*i
		arrival := at + 500*random.Int64N(4)
		if random.IntN(5) == 0 {
			at -= 50 * random.Int64N(160)
		}
		e := knownEvent{fmt.Sprint("k", random.IntN(4)), eventtime.UnixMilli(at), eventtime.UnixMilli(arrival), float64(random.IntN(200)) / 10}
		value := fmt.Sprint(e.value)
		if random.IntN(10) == 0 {
			e.value, value = math.NaN(), ""
		}
		events, text = append(events, e), fmt.Appendf(text, "%d,%d,%s,%s\n", at, arrival, e.key, value)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "events.csv"), text, 0o666))
	return events
}

func TestRunGivesTheModelsAnswer(t *testing.T) {
	dir := t.TempDir()
	events, windows := writeEvents(t, dir, 1000), []string{"2s", "sliding:5s/2s", "session:400ms", "count:5/3", "calendar:hour"}
	for _, j := range []modelJob{
		{windows: windows},
		{windows: windows, delay: "0s"},
		{windows: windows, delay: "1s", lateness: "3s"},
		{windows: windows, delay: "1s", lateness: "3s", final: true},
		{windows: windows, delay: "500ms", lateness: "1s", arrival: true},
	} {
		requireModelAnswer(t, j, events, "arrived", filepath.Join(dir, "events.csv"), "--time=t", "--key=k", "--value=v")
	}
}

func TestTheSummarysLatenessKeepsEverything(t *testing.T) {
	dir := t.TempDir()
	writeEvents(t, dir, 1000)
	for _, window := range []string{"sliding:5s/2s", "session:400ms", "count:5"} {
		args := []string{"run", "events.csv", "--time=t", "--key=k", "--delay=1s", "--window", window}
		cmd := tidemarkIn(t, dir, args...)
		stdoutOf(t, cmd)
		_, advice, found := strings.Cut(stderrOf(cmd), "\n")
		require.True(t, found)
		cmd = tidemarkIn(t, dir, append(args, strings.Fields(advice)[:2]...)...)
		stdoutOf(t, cmd)
		require.Contains(t, stderrOf(cmd), " 0 partly_dropped, 0 dropped,")
	}
}
