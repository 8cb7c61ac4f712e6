package tidemark_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type (
	twoReadings = tidemark.Joined[reading, reading]
	anyReading  = tidemark.Either[reading, reading]
	eventJoin   = tidemark.Pipeline[anyReading, string, twoReadings]
)

var onLeft, onRight = tidemark.Left[reading, reading], tidemark.Right[reading, reading]

func readingStream(delay time.Duration, options ...tidemark.Option[reading]) tidemark.Stream[reading, string] {
	return tidemark.NewStream(reading.time, reading.key, watermark.Config{Strategy: watermark.Bounded(delay)}, options...)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fails[T any](_ T, err error) error { return err }

// pairsOf prints each row's values, and -1 for one that is missing.
func pairsOf(rows []slicer.Result[string, twoReadings]) (lines []string) {
	value := func(r reading, present bool) int64 {
		if !present {
			return -1
		}
		return r.Value
	}
	for _, r := range rows {
		lines = append(lines, fmt.Sprint(value(r.Value.Left, r.Value.HasLeft), ",", value(r.Value.Right, r.Value.HasRight)))
	}
	return lines
}

func TestAnAsOfJoinWaitsForBothStreamsAndReportsWhatIsTooLate(t *testing.T) {
	var dropped []int64
	stream := readingStream(2*time.Second, tidemark.OnDropped(func(r reading, _ slicer.Outcome, _ error) { dropped = append(dropped, r.Value) }))
	s := simtest.Pipeline(t, must(tidemark.AsOfJoin(stream, stream, 5*time.Second, tidemark.LeftJoin, tidemark.Config{Lateness: time.Second})))
	s.Send(onRight(at("b", 4, 5)), onLeft(at("a", 10, 1)), onRight(at("a", 10, 2)), onRight(at("a", 10, 3)), onRight(at("a", 9, 4)), onLeft(at("b", 10, 6)))
	s.Send(onLeft(at("a", 15, 7)))
	assert.Empty(t, s.Results(), "the right stream has not passed them")
	s.Send(onRight(at("c", 14, 8)))
	assert.Equal(t, []string{"1,3", "6,-1"}, pairsOf(s.Results()))
	s.Send(onRight(at("a", 10, 9)), onRight(at("a", 11, 10)))
	assert.Equal(t, []int64{9}, dropped)
	assert.Equal(t, []string{"7,10"}, pairsOf(s.Peek("a")))
	s.Flush()
	assert.Equal(t, []string{"7,10"}, pairsOf(s.Results()))
	assert.Equal(t, slicer.Stats{Outcomes: slicer.Outcomes{OnTime: 8, Late: 1, Dropped: 1}, Watermark: eventtime.MaxTime, LatenessNeeded: 2 * time.Second}, s.Stats())
}

func TestOneWrongClockDropsNothingFromAJoin(t *testing.T) {
	s := simtest.Pipeline(t, must(tidemark.IntervalJoin(readingStream(0), readingStream(0), 0, 0, tidemark.InnerJoin, tidemark.Config{Shards: 2})))
	for second := range int64(50) {
		if s.Send(onLeft(at(fmt.Sprint(second%3), second, 1)), onRight(at(fmt.Sprint(second%3), second, 2))); second == 20 {
			s.Send(onLeft(at("wild", 1e9, 3)), onRight(at("wild", 1e9, 4)))
		}
	}
	assert.Len(t, s.Results(), 49)
	s.Flush()
	assert.Equal(t, []string{"1,2", "3,4"}, pairsOf(s.Results()))
}

func TestAJoinOfEventsNamesTheSettingThatItRefuses(t *testing.T) {
	plain := readingStream(0)
	with := func(cfg tidemark.Config) error {
		return fails(tidemark.IntervalJoin(plain, plain, 1, 1, tidemark.InnerJoin, cfg))
	}
	beside := func(other tidemark.Stream[reading, string]) error {
		return fails(tidemark.AsOfJoin(plain, other, 1, tidemark.InnerJoin, tidemark.Config{}))
	}
	for cause, err := range map[string]error{
		"Config.Windows":         with(tidemark.Config{Windows: someWindows}),
		"Config.Final":           with(tidemark.Config{Final: true}),
		"Config.Early":           with(tidemark.Config{Early: 1}),
		"Config.EvictAfter":      with(tidemark.Config{EvictAfter: 1}),
		"Config.EmptyWindows":    with(tidemark.Config{EmptyWindows: 1}),
		"Limits.WindowsPerEvent": with(tidemark.Config{Limits: slicer.Limits{WindowsPerEvent: 1}}),
		"its own watermark":      with(tidemark.Config{Watermark: watermark.Config{Idle: 1}}),
		"lateness is negative":   with(tidemark.Config{Lateness: -1}),
		"limit is negative":      with(tidemark.Config{Limits: slicer.Limits{Keys: -1}}),
		"WithMarkers":            beside(readingStream(0, tidemark.WithMarkers(hasRole("marker")))),
		"WithZone":               beside(readingStream(0, tidemark.WithZone(func(reading) *time.Location { return time.UTC }))),
		"PerKey":                 beside(tidemark.NewStream(reading.time, reading.key, watermark.Config{PerKey: true})),
		"time and key":           beside(tidemark.Stream[reading, string]{}),
		"OuterJoin":              fails(tidemark.AsOfJoin(plain, plain, 1, tidemark.OuterJoin, tidemark.Config{})),
		"cannot be negative":     fails(tidemark.AsOfJoin(plain, plain, -1, tidemark.LeftJoin, tidemark.Config{})),
		"interval is empty":      fails(tidemark.IntervalJoin(plain, plain, 1, -2, tidemark.LeftJoin, tidemark.Config{})),
		"at most 60 years":       fails(tidemark.IntervalJoin(plain, plain, 0, eventtime.Forever, tidemark.LeftJoin, tidemark.Config{})),
		"roll its rows up": fails(tidemark.Top(must(tidemark.AsOfJoin(plain, plain, 1, tidemark.LeftJoin, tidemark.Config{})), 1,
			func(_, _ slicer.Result[string, twoReadings]) int { return 0 })),
	} {
		assert.ErrorIs(t, err, slicer.ErrConfig, cause)
		assert.ErrorContains(t, err, cause)
	}
}

func TestAJoinOfEventsGoesOnFromACheckpointDirectory(t *testing.T) {
	path, stream := t.TempDir(), readingStream(time.Second)
	newJoin := func(after time.Duration, cfg tidemark.Config) *eventJoin {
		return must(tidemark.IntervalJoin(stream, stream, 0, after, tidemark.OuterJoin, cfg))
	}
	var rows []slicer.Result[string, twoReadings]
	for round, events := range [][]anyReading{
		{onLeft(at("a", 1, 1)), onLeft(at("b", 2, 2)), onRight(at("a", 3, 3))},
		{onRight(at("a", 5, 4)), onLeft(at("c", 7, 5)), onRight(at("d", 9, 6))},
		{onRight(at("c", 8, 7))},
	} {
		p := newJoin(5*time.Second, tidemark.Config{Shards: 1 + round, Lateness: time.Duration(round)})
		dir, _, err := checkpoint.Adopt(path, p)
		require.NoError(t, err)
		svc := must(p.Serve(t.Context(), func(r slicer.Result[string, twoReadings]) error { rows = append(rows, r); return nil }))
		for _, e := range events {
			require.NoError(t, svc.Push(t.Context(), e))
			must(dir.SaveLive(t.Context(), svc, nil))
		}
		if round == 2 {
			require.NoError(t, svc.Finish(t.Context()))
		}
		require.NoError(t, cmp.Or(svc.Stop(t.Context()), dir.Close()))
	}
	assert.Equal(t, []string{"1,3", "1,4", "2,-1", "5,7", "-1,6"}, pairsOf(rows))
	_, _, err := checkpoint.Adopt(path, newJoin(time.Minute, tidemark.Config{}))
	assert.ErrorIs(t, err, snapshot.ErrOtherJob)
}

// drawSides numbers some readings from 0, and makes those of some numbers the right stream.
func drawSides(t *rapid.T) (events []anyReading, plain []model.Paired) {
	for i, r := range drawReadings(t) {
		r.Value = int64(i)
		e := model.Paired{Right: rapid.Bool().Draw(t, "right"), Key: int(r.Key[len(r.Key)-1]), Time: r.time()}
		if r.Key, plain = fmt.Sprint(e.Key), append(plain, e); e.Right {
			events = append(events, onRight(r))
		} else {
			events = append(events, onLeft(r))
		}
	}
	return events, plain
}

func TestJoinedRowsAreWindowedByTheTimeOfTheirLeftEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, plain := drawSides(t)
		join := model.Join{Before: drawSeconds(t, 9, "before"), After: drawSeconds(t, 9, "after"), LoneLeft: true, LoneRight: true}
		window, stream := drawWindows(t, 1, slices.Concat(fixedWindows, sessionWindows))[0], readingStream(25*time.Second)
		joined := must(tidemark.IntervalJoin(stream, stream, join.Before, join.After, tidemark.OuterJoin, tidemark.Config{Lateness: 25 * time.Second}))
		s := simtest.Pipeline(t, must(tidemark.RollupBy(joined,
			func(_ string, row twoReadings) string { return fmt.Sprint(row.Right.Value % 3) },
			func(row twoReadings) int64 { return row.Left.Value }, aggregate.Sum[int64](), window)))
		for some := range slices.Chunk(events, 40) {
			s.Send(some...)
			s.Checkpoint()
			s.Restart()
		}
		got := table{}.apply(t, s.Results()...)
		peeked := maps.Clone(got).apply(t, slices.Concat(s.Peek("0"), s.Peek("1"), s.Peek("2"))...)
		s.Flush()

		want := model.New[string](sum, slicer.Config{Windows: []windowtypes.Definition{window}})
		for _, row := range join.Rows(plain) {
			want.Add(fmt.Sprint(max(row.Right, 0)%3), row.Start, int64(max(row.Left, 0)))
		}
		require.Equal(t, table{}.apply(t, want.Flush()...), got.apply(t, s.Results()...))
		require.Equal(t, got, peeked)
	})
}

func TestTheOrderOfArrivalDoesNotChangeAnIntervalJoin(t *testing.T) {
	stream := readingStream(time.Hour)
	simtest.CheckOrders(t, must(tidemark.IntervalJoin(stream, stream, time.Second, time.Second, tidemark.OuterJoin, tidemark.Config{})), []anyReading{
		onLeft(at("a", 1, 1)), onLeft(at("a", 1, 2)), onRight(at("a", 1, 3)), onRight(at("a", 1, 4)), onRight(at("a", 2, 5)), onRight(at("a", 3, 6)),
	}, simtest.OrderConfig{})
}

func TestDuckDBJoinsTheSameEvents(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not on the PATH")
	}
	// Each stream has 10 events a second from 50 keys, many at equal times and a third up to 30 s late.
	random, dir := rand.New(rand.NewPCG(1, 0)), t.TempDir()
	var streams [2][]reading
	for side, name := range []string{"l.csv", "r.csv"} {
		text := bytes.NewBufferString("key,t,id\n")
		for id := range int64(100_000) {
			r := at(fmt.Sprint("k", random.IntN(50)), id/10-random.Int64N(3)/2*random.Int64N(30), id)
			streams[side] = append(streams[side], r)
			fmt.Fprintf(text, "%s,%d,%d\n", r.Key, r.Seconds, id)
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), text.Bytes(), 0o600))
	}
	const (
		// SQL does not say which of the right rows with equal times an as-of join takes, so only the last is offered.
		latest = "(select key, t, max(id) as id from 'r.csv' group by all) r on l.key = r.key and l.t >= r.t"
		near   = "'r.csv' r on l.key = r.key and r.t between l.t - 2 and l.t + 5"
		both   = "select coalesce(l.id, -1), coalesce(r.id, -1) from 'l.csv' l "
	)
	s, cfg := readingStream(20*time.Second), tidemark.Config{Lateness: 10 * time.Second, Shards: 2}
	interval := func(before, after time.Duration, kind tidemark.JoinKind) *eventJoin {
		return must(tidemark.IntervalJoin(s, s, before, after, kind, cfg))
	}
	for query, p := range map[string]*eventJoin{
		both + "asof join " + latest:                                                        must(tidemark.AsOfJoin(s, s, eventtime.Forever, tidemark.InnerJoin, cfg)),
		both + "asof left join " + latest:                                                   must(tidemark.AsOfJoin(s, s, eventtime.Forever, tidemark.LeftJoin, cfg)),
		both + "asof join " + latest + " where l.t - r.t <= 3":                              must(tidemark.AsOfJoin(s, s, 3*time.Second, tidemark.InnerJoin, cfg)),
		"select l.id, if(l.t - r.t <= 3, r.id, -1) from 'l.csv' l asof left join " + latest: must(tidemark.AsOfJoin(s, s, 3*time.Second, tidemark.LeftJoin, cfg)),
		both + "join " + near:                                                               interval(2*time.Second, 5*time.Second, tidemark.InnerJoin),
		both + "left join " + near:                                                          interval(2*time.Second, 5*time.Second, tidemark.LeftJoin),
		both + "full join " + near:                                                          interval(2*time.Second, 5*time.Second, tidemark.OuterJoin),
		both + "full join " + strings.Replace(near, "- 2", "+ 3", 1):                        interval(-3*time.Second, 5*time.Second, tidemark.OuterJoin),
	} {
		var ours []slicer.Result[string, twoReadings]
		for r, err := range p.Results(t.Context(), tidemark.FromBoth(tidemark.FromSeq(slices.Values(streams[0])), tidemark.FromSeq(slices.Values(streams[1])))) {
			require.NoError(t, err)
			ours = append(ours, r)
		}
		duckdb := exec.CommandContext(t.Context(), "duckdb", "-csv", "-noheader", "-c", query)
		duckdb.Dir = dir
		theirs, err := duckdb.CombinedOutput()
		require.NoError(t, err, "%s", theirs)
		want := slices.Sorted(strings.FieldsSeq(string(theirs)))
		require.Greater(t, len(want), 10_000)
		require.True(t, slices.Equal(want, slices.Sorted(slices.Values(pairsOf(ours)))), "%s gives %d rows, and the join %d", query, len(want), len(ours))
	}
}
