package tidemark_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type remark struct {
	Of      string
	Seconds int64
	Text    string
}

func (r remark) time() time.Time { return time.Unix(r.Seconds, 0) }
func (r remark) key() string     { return r.Of }
func (r remark) text() string    { return r.Text }

type (
	either    = tidemark.Either[reading, remark]
	pair      = tidemark.Joined[int64, string]
	joinedRow = slicer.Result[string, pair]
	join      = tidemark.Pipeline[either, string, pair]
)

var left, right = tidemark.Left[reading, remark], tidemark.Right[reading, remark]

func readingsSide(marks watermark.Config, options ...tidemark.Option[reading]) tidemark.Side[reading, string, int64] {
	return tidemark.NewSide(reading.time, reading.key, reading.value, aggregate.Sum[int64](), marks, options...)
}

func remarksSide(marks watermark.Config, options ...tidemark.Option[remark]) tidemark.Side[remark, string, string] {
	return tidemark.NewSide(remark.time, remark.key, remark.text, aggregate.Last[string](), marks, options...)
}

func joinOf(t require.TestingT, a tidemark.Side[reading, string, int64], b tidemark.Side[remark, string, string], kind tidemark.JoinKind, cfg tidemark.Config) *join {
	if cfg.Windows == nil {
		cfg.Windows = []windowtypes.Definition{tenSeconds}
	}
	p, err := tidemark.Join(a, b, kind, cfg)
	require.NoError(t, err)
	return p
}

func pairUp(events []either) (p pair) {
	for _, e := range events {
		if r, ok := e.Left(); ok {
			p.Left, p.HasLeft = p.Left+r.Value, true
		} else if r, ok := e.Right(); ok {
			p.Right, p.HasRight = r.Text, true
		}
	}
	return p
}

type pairs map[string]pair

// apply reports whether only what stood was retracted.
func (p pairs) apply(rows []joinedRow, kind tidemark.JoinKind) (clean bool) {
	clean = true
	for _, r := range rows {
		id := fmt.Sprint(r.Window, " ", r.Key, " ", r.Start, r.End)
		if _, stands := p[id]; r.Kind == slicer.Retract {
			clean = clean && stands
			delete(p, id)
		} else if r.Value.HasLeft && (r.Value.HasRight || kind == tidemark.LeftJoin) || kind == tidemark.OuterJoin {
			p[id] = r.Value
		}
	}
	return clean
}

func TestJoinAgreesWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]tidemark.JoinKind{tidemark.InnerJoin, tidemark.LeftJoin, tidemark.OuterJoin}).Draw(t, "kind")
		cfg := tidemark.Config{Windows: drawWindows(t, 3, slices.Concat(fixedWindows, sessionWindows, sessionWindows, heldWindows)), Lateness: drawSeconds(t, 12, "lateness")}
		delays := [2]time.Duration{drawSeconds(t, 3, "left delay"), drawSeconds(t, 9, "right delay")}
		start := func() *join {
			cfg.Shards = rapid.IntRange(1, 3).Draw(t, "shards")
			return joinOf(t, readingsSide(watermark.Config{Strategy: watermark.Bounded(delays[0])}), remarksSide(watermark.Config{Strategy: watermark.Bounded(delays[1])}), kind, cfg)
		}
		s, m := simtest.Pipeline(t, start()), model.New[string](pairUp, slicer.Config{Windows: cfg.Windows, Lateness: cfg.Lateness})
		want, got, marks := pairs{}, pairs{}, [2]eventtime.Time{eventtime.MinTime, eventtime.MinTime}
		compare := func(expected []joinedRow) {
			want.apply(expected, kind)
			require.True(t, got.apply(s.Results(), tidemark.OuterJoin))
			require.Equal(t, want, got)
		}
		for i, r := range drawReadings(t) {
			e, side := left(r), (i+len(r.Key)+int(r.Seconds&7))%3/2
			if side == 1 {
				e = right(remark{r.Key, r.Seconds, fmt.Sprint("text ", i)})
			}
			s.Send(e)
			m.Add(r.Key, r.time(), e)
			marks[side] = max(marks[side], r.time().Add(-delays[side]))
			if compare(m.Advance(min(marks[0], marks[1]))); i%30 == 29 {
				s.Checkpoint()
				s.Restart()
				s.Adopt(start())
			}
		}
		s.Flush()
		compare(m.Flush())
		require.Equal(t, m.Stats().Outcomes, s.Stats().Outcomes)
		require.Zero(t, s.Stats().Slices)
	})
}

func TestAnInnerJoinRetractsAndPeeksOnlyWhatItShows(t *testing.T) {
	cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Session(5 * time.Second)}, Early: time.Second}
	s := simtest.Pipeline(t, joinOf(t, readingsSide(ascending), remarksSide(ascending), tidemark.InnerJoin, cfg))
	s.Send(left(at("a", 1, 2)))
	s.Wait(time.Second)
	assert.Empty(t, s.Peek("a"))
	s.Send(right(remark{"a", 3, "hm"}))
	s.Wait(time.Second)
	s.Expect("session:5s a [1s, 8s) early {2 hm true true}")
	assert.Len(t, s.Peek("a"), 1)
	s.Send(left(at("a", 4, 1)))
	s.Expect("session:5s a [1s, 8s) retract")
}

func TestEachSideHasItsOwnGuardIdlenessAndOptions(t *testing.T) {
	var dropped []string
	wild := readingsSide(watermark.Config{Strategy: watermark.Ascending(), MaxAhead: time.Hour, Confirm: 2},
		tidemark.WithHeartbeats(hasRole("beat")), tidemark.OnDropped(func(r reading, o slicer.Outcome, _ error) { dropped = append(dropped, fmt.Sprint(r.Key, " ", o)) }))
	quiet := remarksSide(watermark.Config{Strategy: watermark.Ascending(), Idle: 5 * time.Second, MaxAhead: time.Hour, Confirm: 2},
		tidemark.OnDropped(func(r remark, o slicer.Outcome, _ error) { dropped = append(dropped, fmt.Sprint(r.Text, " ", o)) }))
	p := joinOf(t, wild, quiet, tidemark.OuterJoin, tidemark.Config{})
	s := simtest.Pipeline(t, p)
	s.Send(left(at("a", 1, 2)), right(remark{"a", 1, "first"}), left(at("a", 2, 3)), left(at("wild", 1e6, 1)))
	s.Checkpoint()
	s.Adopt(p)
	s.Checkpoint()
	s.Restart()
	s.Send(right(remark{"a", 2, "second"}), left(reading{Seconds: 60, Role: "beat"}))
	s.Wait(7 * time.Second)
	s.Expect()
	s.Wait(2 * time.Second)
	s.Expect("tumbling:10s a [0s, 10s) on_time {5 second true true}")
	s.Send(right(remark{"a", 3, "third"}))
	assert.Equal(t, []string{"third dropped"}, dropped)
	assert.Equal(t, int64(1), s.Stats().FarAhead)
}

func TestEachSideHasItsOwnIDs(t *testing.T) {
	id := func(v int64) string { return fmt.Sprint(v) }
	side := tidemark.NewSide(reading.time, reading.key, reading.value, slicer.Dedupe(id, aggregate.Sum[int64]()), ascending)
	p, err := tidemark.Join(side, side, tidemark.InnerJoin, tidemark.Config{Windows: []windowtypes.Definition{tenSeconds}})
	require.NoError(t, err)
	s := simtest.Pipeline(t, p)
	a, b := tidemark.Left[reading, reading], tidemark.Right[reading, reading]
	s.Send(a(at("k", 1, 7)), b(at("k", 1, 7)), a(at("k", 2, 7)), b(at("k", 2, 7)), b(at("k", 3, 1)))
	s.Flush()
	s.Expect("tumbling:10s k [0s, 10s) on_time {7 8 true true}")
}

func TestAJoinFeedsLaterStages(t *testing.T) {
	cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Session(3 * time.Second)}, Lateness: time.Minute}
	matched := joinOf(t, readingsSide(ascending), remarksSide(ascending), tidemark.InnerJoin, cfg)
	p, err := tidemark.Rollup(matched, initial, aggregate.Count[pair](), tenSeconds)
	require.NoError(t, err)
	s := simtest.Pipeline(t, p)
	s.Send(left(at("a", 0, 1)), right(remark{"a", 0, ""}), left(at("a", 4, 1)), right(remark{"a", 4, ""}), left(at("z", 20, 0)), right(remark{"y", 20, ""}))
	s.Send(right(remark{"a", 2, "bridge"}))
	assert.Equal(t, []string{"a 10s on_time 2", "a 10s late 1"}, briefly(s.Results()))
}

func TestJoinRefusesBadSettings(t *testing.T) {
	a, b, cfg := readingsSide(ascending), remarksSide(ascending), tidemark.Config{Windows: []windowtypes.Definition{tenSeconds}}
	for cause, err := range map[string]error{
		"time, key and value": fails(tidemark.Join(a, tidemark.Side[remark, string, string]{}, tidemark.InnerJoin, cfg)),
		"number 9":            fails(tidemark.Join(a, b, 9, cfg)),
		"its own watermark":   fails(tidemark.Join(a, b, tidemark.InnerJoin, tidemark.Config{Windows: cfg.Windows, Watermark: ascending})),
		"needs an outer join": fails(tidemark.Join(a, b, tidemark.LeftJoin, tidemark.Config{Windows: cfg.Windows, EmptyWindows: 1})),
		"need WithSource":     fails(tidemark.Join(a, remarksSide(watermark.Config{Sources: []string{"x"}}), tidemark.InnerJoin, cfg)),
		"Idle is negative":    fails(tidemark.Join(a, remarksSide(watermark.Config{Idle: -1}), tidemark.InnerJoin, cfg)),
	} {
		assert.ErrorIs(t, err, slicer.ErrConfig, cause)
		assert.ErrorContains(t, err, cause)
	}
}

func twoRecordings(n int) (readings []reading, remarks []remark) {
	for i := range int64(n) {
		readings = append(readings, at(fmt.Sprint(i%3), i/2-i%11*(i%5/4)*3, 1))
		if i%3 == 0 && i < int64(n)/2 {
			remarks = append(remarks, remark{fmt.Sprint(i % 2), i/2 - i%7*(i%2)*4, fmt.Sprint(i)})
		}
	}
	return readings, remarks
}

func TestTwoIteratorsAreReadInStep(t *testing.T) {
	readings, remarks := twoRecordings(30_000)
	p := joinOf(t, readingsSide(ascending), remarksSide(ascending), tidemark.OuterJoin, tidemark.Config{})
	s := simtest.Pipeline(t, p)
	a, b := readings, remarks
	for len(b) > 0 {
		if b[0].Seconds < a[0].Seconds {
			s.Send(right(b[0]))
			b = b[1:]
		} else {
			s.Send(left(a[0]))
			a = a[1:]
		}
	}
	want := s.Results()

	var got []joinedRow
	peak := 0
	require.NoError(t, p.Run(t.Context(), tidemark.FromBoth(from(readings...), tidemark.FromSeq(slices.Values(remarks))), func(r joinedRow) error {
		got, peak = append(got, r), max(peak, p.Stats().Slices)
		return nil
	}))
	assert.Equal(t, want, got[:len(want)])
	assert.NotZero(t, p.Stats().Dropped, "so the order matters")
	assert.Less(t, peak, 30, "the watermark does not wait for the side that has ended")
	assert.EqualValues(t, len(readings)+len(remarks), p.Taken())
}

func TestAStoppedJoinSaysWhereEachSideGoesOn(t *testing.T) {
	readings, remarks := twoRecordings(30_000)
	patient := watermark.Config{Strategy: watermark.Bounded(time.Minute)}
	run := func(stopEvery int) (got pairs, runs int) {
		var saved bytes.Buffer
		got = pairs{}
		for full, ended := errors.New("enough for now"), false; !ended; runs++ {
			p, room := joinOf(t, readingsSide(patient), remarksSide(patient), tidemark.LeftJoin, tidemark.Config{}), stopEvery
			if saved.Len() > 0 {
				require.NoError(t, p.Restore(&saved))
			}
			a, b := tidemark.TakenBySide(p)
			require.Equal(t, p.Taken(), a+b)
			err := p.Run(t.Context(), tidemark.FromBoth(from(readings[a:]...), tidemark.FromSeq(slices.Values(remarks[b:]))), func(r joinedRow) error {
				if room--; room < 0 {
					return full
				}
				got.apply([]joinedRow{r}, tidemark.OuterJoin)
				return nil
			})
			ended = !errors.Is(err, full)
			require.NoError(t, p.Snapshot(&saved))
		}
		return got, runs
	}
	want, _ := run(1e9)
	got, runs := run(700)
	assert.Equal(t, want, got)
	assert.Greater(t, runs, 3)
}

func TestAFailedOrCancelledSideClosesNoWindow(t *testing.T) {
	broken := errors.New("broken")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		cause error
		input tidemark.Input[reading]
	}{
		{broken, failing(broken, at("a", 1, 1))},
		{context.Canceled, tidemark.FromSeq(func(yield func(reading) bool) {
			yield(at("a", 1, 1))
			cancel()
		})},
	} {
		p := joinOf(t, readingsSide(ascending), remarksSide(ascending), tidemark.OuterJoin, tidemark.Config{})
		remarks := tidemark.FromSeq(slices.Values([]remark{{"a", 0, "early"}, {"a", 50, "far"}}))
		assert.ErrorIs(t, p.Run(ctx, tidemark.FromBoth(c.input, remarks), func(joinedRow) error { return errors.New("a window closed") }), c.cause)
		taken, _ := tidemark.TakenBySide(p)
		assert.EqualValues(t, 1, taken)
		assert.LessOrEqual(t, p.Stats().Watermark, eventtime.Unix(1))
	}
}

func TestAQuietChannelDoesNotBlockTheOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		readings, remarks := make(chan reading), make(chan remark)
		p := joinOf(t, readingsSide(ascending), remarksSide(ascending), tidemark.InnerJoin, tidemark.Config{})
		results, wait := p.Start(t.Context(), tidemark.FromBoth(tidemark.FromChan(readings), tidemark.FromChan(remarks)))
		for seconds := range int64(12) {
			readings <- at("a", seconds, 1)
		}
		remarks <- remark{"a", 5, "seen"}
		synctest.Wait()
		assert.EqualValues(t, 13, p.Taken())
		close(remarks)
		assert.Equal(t, pair{Left: 10, Right: "seen", HasLeft: true, HasRight: true}, (<-results).Value)
		close(readings)
		_, more := <-results
		assert.False(t, more)
		assert.NoError(t, wait())
	})
}

func TestASideThatNeverHadAnEventGoesIdle(t *testing.T) {
	quiet := watermark.Config{Strategy: watermark.Ascending(), Idle: time.Minute}
	s := simtest.Pipeline(t, joinOf(t, readingsSide(ascending), remarksSide(quiet), tidemark.LeftJoin, tidemark.Config{}))
	s.Send(left(at("a", 1, 2)), left(at("a", 11, 3)))
	s.Wait(59 * time.Second)
	s.Expect()
	s.Wait(time.Second)
	s.Expect("tumbling:10s a [0s, 10s) on_time {2  true false}")
	s.Send(left(at("a", 21, 1)))
	s.Expect("tumbling:10s a [10s, 20s) on_time {3  true false}")

	s.Send(right(remark{"a", 22, "at last"}), left(at("a", 31, 1)))
	s.Expect()
}
