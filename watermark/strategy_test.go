package watermark

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
)

type testClock struct{ now time.Time }

func (c *testClock) Now() time.Time { return c.now }

// rig is a tracker on a clock that starts at the epoch.
type rig struct {
	*Tracker
	clock *testClock
}

func newRig(t require.TestingT, cfg Config) rig {
	clock := &testClock{time.Unix(0, 0)}
	tracker, err := NewTracker(cfg, clock)
	require.NoError(t, err)
	return rig{tracker, clock}
}

func (r rig) wait(d time.Duration) {
	r.Poll()
	r.clock.now = r.clock.now.Add(d)
	r.Poll()
}

var sec = eventtime.Unix

func TestStrategies(t *testing.T) {
	const never = eventtime.MinTime
	for strategy, want := range map[Strategy][]eventtime.Time{
		Bounded(2 * time.Second):              {sec(8), sec(8), sec(18)},
		Bounded(eventtime.Forever):            {never, never, never},
		Ascending():                           {sec(10), sec(10), sec(20)},
		Punctuated():                          {never, never, never},
		ClockLag(time.Second):                 {sec(0), sec(1), sec(2)},
		Adaptive(1, time.Second, time.Second): {sec(9), sec(9), sec(19)},
		Adaptive(1, 0, 3*time.Second):         {sec(10), sec(10), sec(17)},
	} {
		r := newRig(t, Config{Strategy: strategy})
		var got []eventtime.Time
		for _, at := range []int64{10, 5, 20} {
			r.Observe("", sec(at))
			r.wait(time.Second)
			got = append(got, r.Watermark())
		}
		assert.Equal(t, want, got, "%s", strategy)
	}
}

func TestTextForms(t *testing.T) {
	for text, want := range map[string]Strategy{
		"bounded:1d":            Bounded(24 * time.Hour),
		"ascending":             Ascending(),
		"punctuated":            {},
		"lag:250ms":             ClockLag(250 * time.Millisecond),
		"adaptive:p99":          Adaptive(0.99, 0, eventtime.Forever),
		"adaptive:p99.9/1s..5m": Adaptive(0.999, time.Second, 5*time.Minute),
	} {
		got, err := Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, text, got.String())
	}
	for _, text := range []string{
		"", "5s", "bounded", "bounded:-1s", "ascending:1s", "lag:x", "adaptive", "adaptive:99", "adaptive:p0", "adaptive:p101",
		"adaptive:pNaN", "adaptive:p99/1s", "adaptive:p99/2s..1s", "adaptive:p99/x..1s", "adaptive:p99/1s..x",
	} {
		_, err := Parse(text)
		assert.ErrorIs(t, err, ErrConfig, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("adaptive:p99.9/1s..5m")
	f.Add("bounded:1.5d")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil {
			require.ErrorIs(t, err, ErrConfig)
			return
		}
		again, err := Parse(s.String())
		require.NoError(t, err)
		require.Equal(t, s.String(), again.String())
	})
}

func TestBadConfigs(t *testing.T) {
	for _, cfg := range []Config{
		{Strategy: Bounded(-1)}, {Strategy: Adaptive(99, 0, 1)}, {Strategy: Adaptive(math.NaN(), 0, 1)},
		{Idle: -1}, {SourceIdle: -1}, {MaxAhead: -1}, {MaxAheadOfClock: -1}, {Confirm: 1}, {Confirm: maxConfirm + 1},
	} {
		_, err := NewTracker(cfg, nil)
		assert.ErrorIs(t, err, ErrConfig, "%+v", cfg)
	}
}

func TestAdaptiveKeepsItsShareOnTimeAsTheDisorderChanges(t *testing.T) {
	r := newRig(t, Config{Strategy: Adaptive(0.99, 0, eventtime.Forever)})
	random := rand.New(rand.NewPCG(1, 2))
	var now eventtime.Time
	for _, worst := range []time.Duration{time.Second, 20 * time.Second, 2 * time.Second} {
		late := 0
		for i := range 40_000 {
			now = now.Add(10 * time.Millisecond)
			at := now.Add(-time.Duration(random.Int64N(int64(worst))))
			if i >= 10_000 && at < r.Watermark() {
				late++
			}
			r.Observe("", at)
		}
		assert.Less(t, late, 30_000*15/1000)
		assert.InEpsilon(t, worst, now.Sub(r.Watermark()), 0.1)
	}
}
