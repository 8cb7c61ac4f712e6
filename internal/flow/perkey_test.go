package flow_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// inOrder is a function whose result shows any change in the order of the values.
var inOrder = aggregate.Map(aggregate.Collect[int64](), hashOf)

func hashOf(values []int64) (hash int64) {
	for _, v := range values {
		hash = hash*31 + v
	}
	return hash
}

// fleetScript is randomScript for keys whose clocks are far apart, and sometimes wild.
func fleetScript(random *rand.Rand) (cfg wholeConfig, script []act) {
	cfg, script = randomScript(random)
	marks := &cfg.Streams[0]
	marks.PerKey, marks.Idle, marks.SourceIdle, marks.Confirm = true, 0, 0, []int{0, 0, 2, 5}[random.IntN(4)]
	if cfg.Function.String() == aggregate.Sum[int64]().String() && random.IntN(2) == 0 {
		cfg.Function = []aggregate.Function[int64, int64]{
			inOrder, aggregate.Last[int64](), aggregate.Map(aggregate.Median[int64](), func(m float64) int64 { return int64(m) }),
		}[random.IntN(3)]
	}
	switch random.IntN(8) {
	case 0:
		marks.Strategy = watermark.Adaptive(0.8, 2, 50)
	case 1:
		marks.Strategy, marks.Punctuation = watermark.Punctuated(), func(int) eventtime.Time { return 0 }
	case 2:
		marks.MaxAhead = eventtime.Forever
	}
	skews, leaps := map[int]eventtime.Time{}, random.IntN(2)
	for _, a := range script {
		for i := range a.rows {
			r := &a.rows[i]
			if _, known := skews[r.key]; !known || random.IntN(60) == 0 && leaps > 0 {
				skews[r.key] += eventtime.Time(random.IntN(3) * random.IntN(int(time.Hour)))
			}
			if r.at, r.source = r.at+skews[r.key], ""; random.IntN(40) == 0 {
				r.at = r.at.Add(time.Duration(random.IntN(3)-1) * time.Duration(random.IntN(int(3*time.Hour))))
			}
			if r.role > flow.Heartbeat {
				r.role = flow.Data
			}
			r.punctuates = marks.Punctuation != nil && random.IntN(3) == 0
		}
	}
	return cfg, script
}

// addChanges has the job adopt another lateness or definition now and then.
func addChanges(random *rand.Rand, cfg wholeConfig, script []act) {
	extra := []windowtypes.Definition{windowtypes.Tumbling(35), windowtypes.Sliding(100, 20), windowtypes.Session(12), windowtypes.Count(3, 3), windowtypes.Trailing(15)}
	for i := len(script) / 3; i < len(script); i += 1 + random.IntN(15) {
		windows, lateness := slices.Clone(cfg.Operator.Windows), time.Duration(random.IntN(3)*random.IntN(40))
		windows = append(windows, extra[random.IntN(len(extra))])[:len(windows)+random.IntN(2)]
		random.Shuffle(len(windows), func(i, j int) { windows[i], windows[j] = windows[j], windows[i] })
		changed := cfg
		changed.Operator.Windows = windows
		if _, err := flow.New(changed); err == nil {
			script[i].change = func(c *wholeConfig) { c.Operator.Windows, c.Operator.Lateness = windows, lateness }
		}
	}
}

func only(script []act, key int) (own []act) {
	for _, a := range script {
		a.rows = slices.DeleteFunc(slices.Clone(a.rows), func(r row) bool { return r.key != key })
		own = append(own, a)
	}
	return own
}

func linesOf(results []slicer.Result[int, int64], key int) (lines []string) {
	for _, r := range results {
		if r.Key == key {
			lines = append(lines, fmt.Sprint(r.Window, int64(r.Start), int64(r.End), r.Seq, r.Kind, r.Empty, r.Value, r.Err))
		}
	}
	return lines
}

func keysOf(script []act) []int {
	keys := map[int]bool{}
	for _, a := range script {
		for _, r := range a.rows {
			keys[r.key] = true
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

func TestAKeyGetsWhatItWouldGetAlone(t *testing.T) {
	eachSeed(2, func(seed uint64, random *rand.Rand) {
		cfg, script := fleetScript(random)
		if len(keysOf(script)) <= 5 && random.IntN(2) == 0 {
			addChanges(random, cfg, script)
		}
		requireAsAlone(t, seed, cfg, script, random)
	})
}

// A job with one definition has fast paths, which must also cope with the slices that an earlier definition left.
func TestAKeyGetsWhatItWouldGetAloneWithOneDefinition(t *testing.T) {
	gapped, sessions := windowtypes.Sliding(10, 25), windowtypes.Session(20)
	choices := []windowtypes.Definition{
		windowtypes.Tumbling(7), windowtypes.Tumbling(40), windowtypes.Sliding(30, 10), windowtypes.Calendar(windowtypes.Hour, time.UTC), gapped, sessions,
	}
	eachSeed(5, func(seed uint64, random *rand.Rand) {
		cfg, script := fleetScript(random)
		cfg.Function = []aggregate.Function[int64, int64]{aggregate.Sum[int64](), aggregate.Last[int64]()}[random.IntN(2)]
		order := random.Perm(len(choices))
		kept, other := choices[order[0]], choices[order[1]]
		cfg.Operator.Windows, cfg.Operator.EmptyWindows, cfg.Operator.Silent = []windowtypes.Definition{kept}, 0, 0
		cfg.Operator.ClosedRight = cfg.Operator.ClosedRight && kept != sessions && other != sessions
		if earlier := [][]windowtypes.Definition{{kept, other}, {other}}; len(keysOf(script)) <= 5 {
			cfg.Operator.Windows = earlier[random.IntN(2)]
			script[random.IntN(len(script))].change = func(c *wholeConfig) { c.Operator.Windows = []windowtypes.Definition{kept} }
		}
		requireAsAlone(t, seed, cfg, script, random)
	})
}

func eventsOfOneKey(times ...eventtime.Time) (rows []row) {
	for _, t := range times {
		rows = append(rows, row{role: flow.Data, tag: int(t), at: t, value: 1})
	}
	return rows
}

func TestAnEventInAGapDoesNotTakeTheEventsOfTheWindowBefore(t *testing.T) {
	cfg := wholeConfig{Function: aggregate.Sum[int64]()}
	cfg.Operator.Windows = []windowtypes.Definition{windowtypes.Sliding(10, 25), windowtypes.Session(20)}
	cfg.Streams = []flow.Stream[int]{{Config: watermark.Config{Strategy: watermark.Bounded(5), PerKey: true}}}
	results := perform(t, cfg, []act{{rows: eventsOfOneKey(2, 12, 8)}}, nil).results
	require.Equal(t, []string{"sliding:10ns/25ns 0 10 0 on_time false 2 <nil>", "session:20ns 2 32 0 on_time false 3 <nil>"}, linesOf(results, 0))
}

func TestAnAddedDefinitionLeavesOutTheWindowOfAnEventFarAhead(t *testing.T) {
	added := windowtypes.Tumbling(100)
	for name, c := range map[string]struct{ before, after []windowtypes.Definition }{
		"in a session that is removed":  {[]windowtypes.Definition{windowtypes.Session(3)}, []windowtypes.Definition{added}},
		"in a session that expires":     {[]windowtypes.Definition{windowtypes.Session(3)}, []windowtypes.Definition{windowtypes.Session(3), added}},
		"in the newest event's slice":   {[]windowtypes.Definition{windowtypes.Tumbling(1000)}, []windowtypes.Definition{windowtypes.Tumbling(1000), added}},
		"in no window":                  {[]windowtypes.Definition{windowtypes.Band(0, 10)}, []windowtypes.Definition{added}},
		"in a slice that is cut finely": {[]windowtypes.Definition{windowtypes.Tumbling(205)}, []windowtypes.Definition{windowtypes.Tumbling(2), added}},
	} {
		t.Run(name, func(t *testing.T) {
			change := func(cfg *wholeConfig) { cfg.Operator.Windows = c.after }
			script := []act{{rows: eventsOfOneKey(1, 2, 3, 210, 4), change: change}, {rows: eventsOfOneKey(90, 180, 270, 290, 350)}}
			script[1].rows[2].role = flow.Heartbeat // so that the watermark passes 210 while the key has no later event
			var got []eventtime.Time
			cfg := wholeConfig{Function: aggregate.Sum[int64](), Operator: slicer.Config{Windows: c.before}}
			for _, perKey := range []bool{false, true} {
				cfg.Streams, got = []flow.Stream[int]{{Config: watermark.Config{Strategy: watermark.Bounded(5), MaxAhead: 100, PerKey: perKey}}}, nil
				p := perform(t, cfg, script, nil)
				for _, r := range p.results {
					if r.Window == added {
						got = append(got, r.Start)
					}
				}
				require.NotContains(t, got, eventtime.Time(200))
				require.Subset(t, got, []eventtime.Time{100, 300})
				require.Contains(t, []slicer.Outcome{slicer.Dropped, slicer.PartlyDropped}, p.outcomes[290])
			}
		})
	}
}

func TestOneKeysAdvancePauses(t *testing.T) {
	const windows = 3 * drive.Enough
	cfg := wholeConfig{Function: aggregate.Sum[int64]()}
	cfg.Streams = []flow.Stream[int]{{Config: watermark.Config{Strategy: watermark.Bounded(time.Hour), PerKey: true}}}
	cfg.Operator.Windows = []windowtypes.Definition{windowtypes.Tumbling(10)}
	f, err := flow.New(cfg)
	require.NoError(t, err)
	b := f.NewBatch()
	for i := range eventtime.Time(windows) {
		b.Add(flow.Data, 0, 10*i, int64(i))
	}
	f.Step(b)
	f.Do(flow.Advance, eventtime.MaxTime)
	var sums []int64
	for ready := f.Next(true); ready != nil; ready = f.Next(true) {
		require.LessOrEqual(t, len(ready.Keys), drive.Enough)
		ready.Drain(func(r slicer.Result[int, int64]) { sums = append(sums, r.Value) }, nil)
	}
	require.Len(t, sums, windows)
	for i, sum := range sums {
		require.Equal(t, int64(i), sum)
	}
}

func requireAsAlone(t *testing.T, seed uint64, cfg wholeConfig, script []act, random *rand.Rand) {
	// A key keeps only bounds on its first timestamps. If it has several untrusted ones, an added definition may
	// leave out more windows than it would alone.
	if marks := &cfg.Streams[0]; slices.ContainsFunc(script, func(a act) bool { return a.change != nil }) {
		marks.Confirm = min(marks.Confirm, 3)
	}
	cfg.Streams[0].PerKey = true
	all := requireTroubleChangesNothing(t, seed, cfg, script, random)

	cfg.Streams = slices.Clone(cfg.Streams)
	cfg.Streams[0].PerKey = false
	outcomes, farAhead := map[int]slicer.Outcome{}, int64(0)
	for _, key := range keysOf(script) {
		alone := perform(t, cfg, only(script, key), nil)
		requireSameLines(t, linesOf(alone.results, key), linesOf(all.results, key), "seed", seed, "key", key, cfg.Operator, cfg.Streams[0].Config, cfg.Function)
		maps.Copy(outcomes, alone.outcomes)
		farAhead += alone.flow.Stats().FarAhead
	}
	require.Equal(t, outcomes, all.outcomes, "seed %d", seed)
	require.Equal(t, farAhead, all.flow.Stats().FarAhead, "seed %d", seed)
}

func TestStopsChangeNothingAsKeysFallSilent(t *testing.T) {
	eachSeed(3, func(seed uint64, random *rand.Rand) {
		cfg, script := fleetScript(random)
		cfg.AlertAfter, cfg.Operator.EvictAfter = time.Duration(1+random.IntN(60)), time.Duration(random.IntN(2)*random.IntN(100))
		cfg.Streams[0].Idle = time.Duration(random.IntN(40))
		if _, err := flow.New(cfg); err != nil {
			cfg.Streams[0].Idle = 0
		}
		if random.IntN(2) == 0 {
			addChanges(random, cfg, script)
		}
		requireTroubleChangesNothing(t, seed, cfg, script, random)
	})
}

// Whichever watermark the job had when, each window ends up with the events that were not reported as missing it.
func TestTurningPerKeyOnAndOffLosesNothingUnreported(t *testing.T) {
	eachSeed(4, func(seed uint64, random *rand.Rand) {
		_, script := fleetScript(random)
		cfg := wholeConfig{Function: []aggregate.Function[int64, int64]{aggregate.Sum[int64](), inOrder}[random.IntN(2)]}
		cfg.Operator.Windows = []windowtypes.Definition{[]windowtypes.Definition{windowtypes.Tumbling(50), windowtypes.Session(25), windowtypes.Count(3, 3), windowtypes.Trailing(20)}[random.IntN(4)]}
		cfg.Operator.Lateness, cfg.Operator.Final = time.Duration(random.IntN(2)*30), random.IntN(3) == 0
		cfg.Streams = []flow.Stream[int]{{Config: watermark.Config{Strategy: watermark.Bounded(10), PerKey: random.IntN(2) == 0}}}
		for i := range script {
			script[i].rows = slices.DeleteFunc(script[i].rows, func(r row) bool { return r.role != flow.Data || r.punctuates })
			if random.IntN(8) == 0 {
				script[i].change = func(c *wholeConfig) { c.Streams[0].PerKey = !c.Streams[0].PerKey }
			}
		}
		got := perform(t, cfg, script, random)

		for i := range script {
			script[i].change = nil
			script[i].rows = slices.DeleteFunc(script[i].rows, func(r row) bool { return got.outcomes[r.tag] != slicer.OnTime })
		}
		cfg.Streams = make([]flow.Stream[int], 1)
		want := perform(t, cfg, script, nil)
		require.Equal(t, tableOf(want.results), tableOf(got.results), "seed %d: %v", seed, cfg.Operator)
		if cfg.Operator.Final {
			require.Len(t, got.results, len(want.results), "seed %d: each comes once", seed)
		}
	})
}

func tableOf(results []slicer.Result[int, int64]) map[string]int64 {
	table := map[string]int64{}
	for _, r := range results {
		id := fmt.Sprint(r.Key, r.Window, int64(r.Start), int64(r.End), r.Seq)
		if table[id] = r.Value; r.Kind == slicer.Retract {
			delete(table, id)
		}
	}
	return table
}

// A row has no event from outside its window. It has all earlier events of its window that were not reported as
// missed, also those from before its definition was added.
func TestAnAddedDefinitionReportsOnlyWholeWindows(t *testing.T) {
	choices := []windowtypes.Definition{
		windowtypes.Tumbling(7), windowtypes.Tumbling(900), windowtypes.Sliding(300, 100), windowtypes.Calendar(windowtypes.Hour, time.UTC),
		windowtypes.Sliding(10, 25), windowtypes.Session(20), windowtypes.Session(400), windowtypes.Count(3, 3),
	}
	const fixed = 5
	pick := func(random *rand.Rand) (windows []windowtypes.Definition) {
		for _, i := range random.Perm(len(choices))[:1+random.IntN(3)] {
			windows = append(windows, choices[i])
		}
		return windows
	}
	eachSeed(7, func(seed uint64, random *rand.Rand) {
		_, script := randomScript(random)
		cfg := wholeConfig{Function: aggregate.Sum[int64](), Operator: slicer.Config{Windows: pick(random), Lateness: time.Duration(100 + random.IntN(2)*5000)}}
		cfg.Streams = []flow.Stream[int]{{Config: watermark.Config{Strategy: watermark.Bounded(5), MaxAhead: 150, PerKey: random.IntN(2) == 0}}}
		var events []row
		for i := range script {
			script[i].rows = slices.DeleteFunc(script[i].rows, func(r row) bool { return r.role != flow.Data })
			events = append(events, script[i].rows...)
			if windows := pick(random); random.IntN(6) == 0 {
				script[i].change = func(c *wholeConfig) { c.Operator.Windows = windows }
			}
		}
		got := perform(t, cfg, script, nil)
		for i, r := range got.results {
			if !slices.Contains(choices[:fixed], r.Window) {
				continue
			}
			var least, most int64
			for n, e := range events {
				if e.key != r.Key || e.at < r.Start || e.at >= r.End {
					continue
				}
				if most += e.value; n < got.given[i] && got.outcomes[e.tag] == slicer.OnTime {
					least += e.value
				}
			}
			require.True(t, least <= r.Value && r.Value <= most, "seed %d: %v should be from %d to %d", seed, r, least, most)
		}
	})
}
