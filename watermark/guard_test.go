package watermark

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
	"github.com/tidemark/tidemark/snapshot"
)

// guarded is a rig with a guard.
type guarded struct {
	rig
	guard *Guard
}

func newGuarded(t require.TestingT, cfg Config) *guarded {
	r := newRig(t, cfg)
	return &guarded{r, NewGuard(r.Tracker)}
}

func (g *guarded) send(source, key string, seconds ...int64) {
	for _, s := range seconds {
		g.guard.Observe(source, key, sec(s))
	}
}

func (g *guarded) wait(d time.Duration) {
	g.guard.Poll()
	g.clock.now = g.clock.now.Add(d)
	g.guard.Poll()
}

func (g *guarded) restarted(t require.TestingT, cfg Config) *guarded {
	var saved bytes.Buffer
	next := newGuarded(t, cfg)
	next.clock.now = g.clock.now
	require.NoError(t, errors.Join(g.Snapshot(&saved), g.guard.Snapshot(&saved), next.Restore(&saved), next.guard.Restore(&saved)))
	return next
}

const (
	day  = 86400
	year = 365 * day
)

var ascending = Config{Strategy: Ascending()}

func TestOneKeyAndSource(t *testing.T) {
	for name, c := range map[string]struct {
		events           []int64
		watermark, ahead int64
	}{
		"ten minutes are not far":     {[]int64{1, 2, 3, 603, 4}, 603, 0},
		"one wild event":              {[]int64{1, 2, 3, 3600, 4}, 4, 1},
		"two in a row":                {[]int64{1, 2, 3, 3600, 3601, 4}, 4, 2},
		"three, but not in a row":     {[]int64{1, 2, 3, 3600, 4, 3601, 5, 3602, 6}, 6, 3},
		"a wild last event":           {[]int64{1, 2, 3, 3600}, 3, 1},
		"a real jump":                 {[]int64{1, 2, 3, 3601, 3600, 3602}, 3602, 0},
		"a wild event within a jump":  {[]int64{1, 2, 3, 3600, year, 3601, 3602}, 3602, 1},
		"an event a day":              {[]int64{0, day, 2 * day, 3 * day, 4 * day, 5 * day}, 5 * day, 0},
		"a year is far for those too": {[]int64{0, day, 2 * day, 3 * day, 4 * day, year, 5 * day}, 5 * day, 1},
		"one gap is no new pace":      {[]int64{1, 2, 3, day, day + 1, day + 2, 2 * day, day + 3}, day + 3, 1},
		"a wild first event":          {[]int64{year, 1, 2, 3}, 3, 1},
		"a wild second event":         {[]int64{1, year, 2, 3}, 3, 1},
		"an ancient first event":      {[]int64{-year, 1, 2, 3}, 3, 0},
		"an ancient second event":     {[]int64{1, -year, 2, 3, 4}, 4, 1},
	} {
		g := newGuarded(t, ascending)
		g.send("", "", c.events...)
		assert.Equal(t, sec(c.watermark), g.guard.Watermark(), name)
		assert.Equal(t, c.ahead, g.guard.FarAhead(), name)
	}
}

func TestMaxAheadSaysWhatIsFar(t *testing.T) {
	for limit, want := range map[time.Duration]int64{10 * time.Second: 13, 0: 500, 2 * time.Hour: 5000, eventtime.Forever: year} {
		g := newGuarded(t, Config{Strategy: Ascending(), MaxAhead: limit})
		g.send("", "", 1, 2, 3, 13, 4, 500, 5, 5000, 6, year, 7)
		assert.Equal(t, sec(want), g.guard.Watermark(), limit)
	}
}

func TestAJumpTakesDifferentKeysOrTenThousandEvents(t *testing.T) {
	start := func(keys ...string) *guarded {
		g := newGuarded(t, ascending)
		for _, key := range keys {
			g.send("", key, 1)
		}
		return g
	}
	g := start("a", "b", "c", "d")
	g.send("", "a", slices.Repeat([]int64{year}, 9998)...)
	g.send("", "b", year)
	assert.Equal(t, sec(1), g.guard.Watermark())
	g.send("", "a", year)
	assert.Equal(t, sec(year), g.guard.Watermark())

	g = start("a", "b", "c", "d")
	for _, key := range []string{"d", "a", "new"} {
		assert.Equal(t, sec(1), g.guard.Watermark())
		g.send("", key, day)
	}
	assert.Equal(t, sec(day), g.guard.Watermark())

	g = start("a", "b")
	g.send("", "a", day, day, day)
	assert.Equal(t, sec(1), g.guard.Watermark())
	g.send("", "b", day)
	assert.Equal(t, sec(day), g.guard.Watermark(), "these are all that there are")
}

func TestTheKeysOfOneSourceProveNothingAgainstAnother(t *testing.T) {
	g := newGuarded(t, Config{Strategy: Ascending(), SourceIdle: time.Minute})
	g.send("right", "a", 1, 2)
	g.send("wrong", "b", 1, 2)
	for _, key := range []string{"b", "c", "d", "e"} {
		g.send("wrong", key, year)
	}
	g.wait(time.Hour)
	assert.Equal(t, sec(2), g.guard.Watermark())
}

func TestAnOutageDoesNotJumpToASourceThatIsFarAhead(t *testing.T) {
	for _, order := range [][]string{{"a", "b", "wrong"}, {"wrong", "a", "b"}} {
		g := newGuarded(t, Config{Strategy: Ascending(), SourceIdle: time.Minute})
		for second := range int64(100) {
			for _, source := range order {
				g.send(source, source, second+map[string]int64{"wrong": year}[source])
			}
		}
		g.wait(4 * time.Minute)
		assert.Equal(t, sec(99), g.guard.Watermark(), order)
		assert.Equal(t, int64(100), g.guard.FarAhead())
	}
}

func TestASourceWithABacklogHoldsTheWatermarkAndLosesNothing(t *testing.T) {
	g := newGuarded(t, ascending)
	for i := range int64(5) {
		g.send("live", "a", day+i)
		g.send("backlog", "b", i)
	}
	assert.Equal(t, sec(4), g.guard.Watermark())
	for at := int64(60); at <= day+60; at += 60 {
		g.send("backlog", "b", at)
	}
	assert.Equal(t, sec(day+4), g.guard.Watermark())
}

func TestNoRunOfEventsOverrulesTheClock(t *testing.T) {
	g := newGuarded(t, Config{Strategy: Ascending(), MaxAheadOfClock: time.Minute})
	assert.NoError(t, g.guard.CheckClock(sec(60)))
	assert.ErrorIs(t, g.guard.CheckClock(sec(61)), ErrAhead)
	g.wait(time.Second)
	assert.NoError(t, g.guard.CheckClock(sec(61)))
}

func TestALoneFirstEventCountsAfterASilenceIfTheClockAgrees(t *testing.T) {
	for seconds, want := range map[int64]eventtime.Time{3: sec(8), year: eventtime.MinTime} {
		g := newGuarded(t, Config{Strategy: Ascending(), Idle: 5 * time.Second})
		g.send("", "", seconds)
		g.wait(4 * time.Second)
		assert.Equal(t, eventtime.MinTime, g.guard.Watermark())
		g.wait(time.Second)
		assert.Equal(t, want, g.guard.Watermark())
	}
}

func TestTheWatermarkNeverFallsAndARestartChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg := Config{
			Strategy: Adaptive(0.5, 0, time.Minute), MaxAhead: rapid.SampledFrom([]time.Duration{0, 10 * time.Second}).Draw(t, "ahead"),
			Idle: 2 * time.Second, SourceIdle: time.Duration(rapid.IntRange(0, 3).Draw(t, "idle")) * time.Second, Confirm: rapid.IntRange(2, 4).Draw(t, "confirm"),
		}
		steady, restarted, names := newGuarded(t, cfg), newGuarded(t, cfg), rapid.SampledFrom([]string{"a", "b", "c"})
		for range rapid.IntRange(1, 60).Draw(t, "events") {
			source, key, action := names.Draw(t, "source"), names.Draw(t, "key"), rapid.IntRange(0, 9).Draw(t, "action")
			seconds, before := rapid.Int64Range(0, 200).Draw(t, "at")*rapid.SampledFrom([]int64{1, 1, 1000}).Draw(t, "scale"), steady.guard.Watermark()
			for _, g := range []*guarded{steady, restarted} {
				if g.send(source, key, seconds); action == 9 {
					g.guard.Leave(source)
				} else if action > 5 {
					g.wait(time.Second)
				}
			}
			restarted = restarted.restarted(t, cfg)
			require.GreaterOrEqual(t, steady.guard.Watermark(), before)
			require.Equal(t, steady.guard.Watermark(), restarted.guard.Watermark())
			require.Equal(t, steady.guard.FarAhead(), restarted.guard.FarAhead())
		}
	})
}

func TestAFailedRestoreSaysWhyAndChangesNothing(t *testing.T) {
	g := newGuarded(t, ascending)
	g.send("", "", 1, 2, 3)
	var tracker, guard bytes.Buffer
	require.NoError(t, errors.Join(g.Snapshot(&tracker), g.guard.Snapshot(&guard)))
	g.send("", "", 4, year)

	assert.ErrorIs(t, g.Restore(bytes.NewReader(tracker.Bytes()[:tracker.Len()-1])), snapshot.ErrTruncated)
	assert.ErrorIs(t, g.guard.Restore(bytes.NewReader(guard.Bytes()[:guard.Len()-1])), snapshot.ErrTruncated)
	assert.Equal(t, sec(4), g.guard.Watermark())
	assert.Equal(t, int64(1), g.guard.FarAhead())
	assert.ErrorIs(t, newRig(t, Config{Strategy: Bounded(1)}).Restore(&tracker), snapshot.ErrOtherJob)
}

// The source sent 8, 1 and 9, and 30 seconds later 10, 500 and 501.
func TestVersion1SnapshotOpens(t *testing.T) {
	type event struct {
		Source  string
		Seconds int64
	}
	saved, err := os.ReadFile("testdata/watermark-v1.snapshot")
	require.NoError(t, err)
	g := newGuarded(t, Config{Strategy: Adaptive(1, 0, 4*time.Second), MaxAhead: 10 * time.Second, Sources: []string{"mute"}, SourceIdle: time.Minute})
	r := bytes.NewReader(saved)
	require.NoError(t, g.Restore(r))
	again := *r
	assert.ErrorContains(t, g.guard.Restore(&again), "RestoreHolding")
	held, err := RestoreHolding[event](g.guard, r)
	require.NoError(t, err)
	assert.Equal(t, []event{{"a", 500}, {"a", 501}}, held)
	g.send("a", "", 500, 501, 502)
	assert.Equal(t, eventtime.MinTime, g.guard.Watermark())
	g.wait(30 * time.Second)
	assert.Equal(t, sec(498), g.guard.Watermark())
}
