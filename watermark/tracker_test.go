package watermark

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
)

func TestSourcesJoinGoIdleReturnAndLeave(t *testing.T) {
	r := newRig(t, Config{Strategy: Ascending(), Sources: []string{"a", "b", "mute"}, SourceIdle: time.Minute})
	r.wait(30 * time.Second)
	r.Observe("a", sec(10))
	r.Observe("b", sec(20))
	r.wait(29 * time.Second)
	assert.Equal(t, eventtime.MinTime, r.Watermark())
	r.wait(time.Second)
	assert.Equal(t, sec(10), r.Watermark(), "a source that never spoke goes idle")

	r.Observe("mute", sec(5))
	r.Observe("a", sec(30))
	assert.Equal(t, sec(10), r.Watermark(), "it returns, and is waited for, but moves nothing back")
	r.Leave("mute")
	assert.Equal(t, sec(20), r.Watermark())
	r.Join("c")
	r.Punctuate("b", sec(40))
	assert.Equal(t, sec(20), r.Watermark())
	r.wait(time.Minute)
	assert.Equal(t, sec(40), r.Watermark(), "when all are idle, none holds another back")
}

func TestQuietInputMovesOnWithTheClock(t *testing.T) {
	r := newRig(t, Config{Strategy: Bounded(2 * time.Second), Idle: 5 * time.Second})
	r.wait(time.Hour)
	assert.Equal(t, eventtime.MinTime, r.Watermark(), "there is no event time to move on from")
	r.Observe("", sec(100))
	r.wait(4 * time.Second)
	assert.Equal(t, sec(98), r.Watermark())
	r.wait(time.Second)
	assert.Equal(t, sec(103), r.Watermark())
	r.wait(10 * time.Second)
	assert.Equal(t, sec(113), r.Watermark())
	r.Observe("", sec(99))
	r.wait(10 * time.Second)
	assert.Equal(t, sec(123), r.Watermark(), "a straggler does not make it stand still")
	r.Observe("", sec(101))
	r.wait(10 * time.Second)
	assert.Equal(t, sec(123), r.Watermark(), "the newest event starts the count again")
	r.Observe("", sec(130))
	r.wait(10 * time.Second)
	assert.Equal(t, sec(138), r.Watermark(), "it does not run ahead of a stream that keeps pace with the clock")
}

func TestQuietInputNeedsNoStrategy(t *testing.T) {
	r := newRig(t, Config{Idle: time.Second})
	r.Observe("", sec(100))
	r.wait(time.Second)
	assert.Equal(t, sec(101), r.Watermark())
}

func TestNeitherAPauseNorAClockSetBackIsSilence(t *testing.T) {
	r := newRig(t, Config{Strategy: Ascending(), Idle: 5 * time.Second})
	r.Observe("", sec(100))
	r.wait(3 * time.Second)
	r.Pause()
	r.wait(time.Hour)
	r.Resume()
	r.wait(-time.Hour)
	r.wait(time.Second)
	assert.Equal(t, sec(100), r.Watermark())
	r.wait(time.Second)
	assert.Equal(t, sec(105), r.Watermark())
}

func TestTheLastEventOfASourceThatLeftEndsTheQuietAcrossASnapshot(t *testing.T) {
	cfg := Config{Strategy: Ascending(), Idle: 5 * time.Second}
	before, after := newRig(t, cfg), newRig(t, cfg)
	before.Observe("a", sec(100))
	before.wait(2 * time.Second)
	before.Observe("b", sec(100))
	before.Leave("b")
	var saved bytes.Buffer
	require.NoError(t, before.Snapshot(&saved))
	require.NoError(t, after.Restore(&saved))

	for _, want := range []eventtime.Time{sec(100), sec(106)} {
		before.wait(3 * time.Second)
		after.wait(3 * time.Second)
		assert.Equal(t, want, before.Watermark())
		assert.Equal(t, want, after.Watermark())
	}
}

// naiveSource is a source under Ascending.
type naiveSource struct {
	mark    eventtime.Time
	silence time.Duration
}

func TestTrackerAgreesWithANaiveOneAcrossSnapshots(t *testing.T) {
	const sourceIdle, quietAfter = 3 * time.Second, 5 * time.Second
	rapid.Check(t, func(t *rapid.T) {
		cfg := Config{Strategy: Ascending(), SourceIdle: sourceIdle, Idle: quietAfter}
		r, names := newRig(t, cfg), rapid.SampledFrom([]string{"a", "b", "c", "d", "e"})
		sources, want, quiet := map[string]*naiveSource{}, eventtime.MinTime, time.Duration(0)
		// earned is the watermark without Idle. A quiet counts from where the last one had come to, unless a source has moved on.
		earned, quietFrom, quietTo, heard := want, want, want, false
		t.Repeat(map[string]func(*rapid.T){
			"observe": func(t *rapid.T) {
				name, at := names.Draw(t, "source"), sec(rapid.Int64Range(-50, 50).Draw(t, "at"))
				r.Observe(name, at)
				if old := sources[name]; old != nil && at < old.mark {
					at = old.mark
				} else {
					quietTo = eventtime.MinTime
				}
				sources[name], quiet, heard = &naiveSource{mark: at}, 0, true
			},
			"leave": func(t *rapid.T) {
				name := names.Draw(t, "source")
				r.Leave(name)
				delete(sources, name)
			},
			"wait": func(t *rapid.T) {
				d := time.Duration(rapid.IntRange(0, 4).Draw(t, "seconds")) * time.Second
				r.wait(d)
				quiet += d
				for _, src := range sources {
					src.silence += d
				}
				if heard {
					quietFrom, heard = quietTo, false
				}
			},
			"restart": func(t *rapid.T) {
				var saved bytes.Buffer
				require.NoError(t, r.Snapshot(&saved))
				r = newRig(t, cfg)
				require.NoError(t, r.Restore(&saved))
			},
			"": func(t *rapid.T) {
				least, greatest := eventtime.MaxTime, eventtime.MinTime
				for _, src := range sources {
					if greatest = max(greatest, src.mark); src.silence < sourceIdle {
						least = min(least, src.mark)
					}
				}
				if earned = max(earned, min(least, greatest)); quiet >= quietAfter {
					quietTo = max(quietTo, max(earned, quietFrom).Add(quiet))
				}
				want = max(want, earned, quietTo)
				require.Equal(t, want, r.Watermark())
			},
		})
	})
}

func TestAnEventAllocatesNothing(t *testing.T) {
	r := newRig(t, Config{Strategy: Adaptive(0.9, 0, time.Hour), Idle: time.Second, MaxAhead: time.Hour, MaxAheadOfClock: time.Hour})
	guard := NewGuard(r.Tracker)
	var at eventtime.Time
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		for range 5000 {
			at++
			guard.Observe([]string{"a", "b"}[at%2], "key", at)
		}
	}))
}

func TestAdoptKeepsTheWatermarkAndFollowsTheNewStrategy(t *testing.T) {
	adopted := func(old, next Config, source string, bySource bool) rig {
		before, after := newRig(t, old), newRig(t, next)
		before.Observe(source, sec(100))
		var saved bytes.Buffer
		require.NoError(t, errors.Join(before.Snapshot(&saved), NewGuard(before.Tracker).Snapshot(&saved)))
		_, err := drive.OfGuard(NewGuard(after.Tracker)).Load(&saved, &drive.Sources{Named: bySource})
		require.NoError(t, err)
		require.Equal(t, before.Watermark(), after.Watermark())
		return after
	}
	short, long := Config{Strategy: Bounded(time.Second)}, Config{Strategy: Bounded(time.Minute)}

	r := adopted(short, long, "", false)
	r.Observe("", sec(120))
	assert.Equal(t, sec(99), r.Watermark(), "it does not go back")

	r = adopted(Config{Strategy: Adaptive(0.9, time.Minute, time.Hour)}, short, "", false)
	r.Observe("", sec(90))
	assert.Equal(t, sec(99), r.Watermark(), "the largest time is remembered")

	r = adopted(short, short, "a", true)
	r.Observe("b", sec(200))
	assert.Equal(t, sec(99), r.Watermark(), "the old source is waited for")

	r = adopted(short, short, "a", false)
	r.Observe("", sec(200))
	assert.Equal(t, sec(199), r.Watermark(), "a source that cannot speak again is not")

	r = adopted(short, Config{Strategy: Ascending(), Sources: []string{"a", "b"}}, "", true)
	r.Observe("a", sec(200))
	r.Observe("b", sec(150))
	assert.Equal(t, sec(150), r.Watermark())
}
