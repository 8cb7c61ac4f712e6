package flow_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

var plainSum = model.OfValues(func(values []int64) (sum int64) {
	for _, v := range values {
		sum += v
	}
	return sum
})

func sortedLines(results []slicer.Result[int, int64]) (lines []string) {
	for _, r := range results {
		if r.Kind == slicer.Silence {
			r.Start, r.End = 0, 0
		}
		lines = append(lines, fmt.Sprint(r.Key, r.Window, r.Start, r.End, r.Seq, r.Kind, r.Empty, r.Value))
	}
	slices.Sort(lines)
	return lines
}

func noteOutcome(missed map[int]slicer.Outcome, tag int, outcome slicer.Outcome) {
	if outcome == slicer.Dropped || outcome == slicer.PartlyDropped {
		missed[tag] = outcome
	}
}

func TestSilentKeysAgreeWithTheModel(t *testing.T) {
	eachSeed(5, func(seed uint64, random *rand.Rand) {
		cfg, script := randomScript(random)
		fleet := model.Fleet[int, int64, int64]{Function: plainSum, Delay: time.Duration(random.IntN(20)), AlertAfter: time.Duration(1 + random.IntN(80))}
		cfg.Function, cfg.Pacing = aggregate.Sum[int64](), flow.Pacing{AlertAfter: fleet.AlertAfter}
		cfg.Streams[0].Config = watermark.Config{Strategy: watermark.Bounded(fleet.Delay), PerKey: true, MaxAhead: eventtime.Forever, Idle: time.Duration(random.IntN(40))}
		if _, err := flow.New(cfg); err != nil {
			cfg.Streams[0].Idle = 0
		}
		fleet.Config, fleet.Idle = cfg.Operator, cfg.Streams[0].Idle
		var want []slicer.Result[int, int64]
		missed := map[int]slicer.Outcome{}
		for i := range script {
			a := &script[i]
			a.rows = slices.DeleteFunc(a.rows, func(r row) bool { return r.role != flow.Data })
			for _, r := range a.rows {
				outcome, results := fleet.Add(r.key, r.at, r.value)
				want = append(want, results...)
				noteOutcome(missed, r.tag, outcome)
			}
			if a.pause > 0 {
				want = append(want, fleet.Tick(a.pause)...)
			}
		}
		got := perform(t, cfg, script, random)
		requireSameLines(t, sortedLines(append(want, fleet.Flush()...)), sortedLines(got.results), "seed", seed, cfg.Operator, fleet.Idle, fleet.AlertAfter)
		require.Equal(t, missed, got.outcomes, "seed %d", seed)
	})
}

// The first two have the same days all year, and the next two in winter. The others change by half an hour, at midnight, or never.
var zoneNames = []string{"Europe/Berlin", "Europe/Paris", "Europe/London", "UTC", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "Asia/Kolkata"}

// zonedScript has tenants that now and then change their zones, round a change of daylight saving in spring or in autumn.
func zonedScript(t *testing.T, random *rand.Rand) (cfg wholeConfig, script []act, delay time.Duration) {
	choices := []windowtypes.Definition{
		windowtypes.Calendar(windowtypes.Day, nil), windowtypes.Calendar(windowtypes.Hour, nil), windowtypes.Calendar(windowtypes.Week, nil).Offset(6 * time.Hour),
		windowtypes.Calendar(windowtypes.Day, time.UTC), windowtypes.Tumbling(5 * time.Hour), windowtypes.Session(3 * time.Hour), windowtypes.Count(3, 3),
	}
	o := &cfg.Operator
	for _, i := range random.Perm(len(choices))[:random.IntN(3)] {
		o.Windows = append(o.Windows, choices[i])
	}
	o.Windows = append(o.Windows, choices[random.IntN(2)])
	o.Lateness, o.Final, o.ClosedRight = time.Duration(random.IntN(2)*random.IntN(30))*time.Hour, random.IntN(5) == 0, random.IntN(4) == 0
	delay = time.Duration(random.IntN(5)) * time.Hour
	cfg.Zoned, cfg.Streams = true, []flow.Stream[int]{{Config: watermark.Config{Strategy: watermark.Bounded(delay), MaxAhead: eventtime.Forever}}}

	var zones []*time.Location
	for _, name := range zoneNames {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		zones = append(zones, zone)
	}
	now := eventtime.FromTime(time.Date(2024, []time.Month{time.March, time.October}[random.IntN(2)], 1+random.IntN(2)*24, 0, 0, 0, 0, time.UTC))
	homes, keys := map[int]*time.Location{}, 1+random.IntN(8)
	for n := 0; n < 400; {
		next := act{pause: time.Duration(random.IntN(30))}
		for range random.IntN(25) {
			n, now = n+1, now.Add(time.Duration(random.IntN(8))*15*time.Minute)
			r := row{key: random.IntN(keys), tag: n, at: now.Add(-time.Duration(random.IntN(4)/3*random.IntN(40)) * time.Hour), value: random.Int64N(1 << 30)}
			if homes[r.key] == nil || random.IntN(10) == 0 {
				homes[r.key] = zones[random.IntN(len(zones))]
			}
			r.zone = homes[r.key]
			next.rows = append(next.rows, r)
		}
		script = append(script, next)
	}
	return cfg, script, delay
}

func TestZonesAgreeWithTheModel(t *testing.T) {
	eachSeed(6, func(seed uint64, random *rand.Rand) {
		cfg, script, delay := zonedScript(t, random)
		plain, id := plainSum, func(v int64) string { return fmt.Sprint(v % 23) }
		switch cfg.Function = aggregate.Sum[int64](); random.IntN(5) {
		case 0:
			cfg.Function, plain = inOrder, model.OfValues(hashOf)
		case 1:
			cfg.Function, plain.ID = slicer.Dedupe(id, cfg.Function), id
		case 2:
			cfg.Function = aggregate.Map(aggregate.Quantile[int64](1), func(most float64) int64 { return int64(most) })
			plain = model.OfValues(slices.Max[[]int64])
		case 3:
			cfg.Function = aggregate.Map(aggregate.Increase[int64](), func(rise float64) int64 { return int64(rise) })
			plain = model.Function[int64, int64]{Series: true, Reduce: riseOf}
		}
		m, front := model.Of[int](plain, cfg.Operator), eventtime.MinTime
		var want []slicer.Result[int, int64]
		missed := map[int]slicer.Outcome{}
		for i := range script {
			for j := range script[i].rows {
				r := &script[i].rows[j]
				if plain.Series { // a counter that only rises, with no two readings at one time
					r.at += eventtime.Time(r.tag)
					r.value = int64(r.at) / 1e9
				}
				noteOutcome(missed, r.tag, m.AddIn(r.zone, r.key, r.at, r.value))
				front = max(front, r.at)
				want = append(want, m.Advance(front.Add(-delay))...)
			}
			if i == len(script)/2 && random.IntN(2) == 0 {
				added := windowtypes.Calendar(windowtypes.Day, nil).Offset(time.Hour)
				m.AddWindow(added)
				script[i].change = func(c *wholeConfig) { c.Operator.Windows = append(slices.Clip(c.Operator.Windows), added) }
			}
		}
		got := requireTroubleChangesNothing(t, seed, cfg, script, random)
		requireSameLines(t, sortedLines(append(want, m.Flush()...)), sortedLines(got.results), "seed", seed, cfg.Operator, cfg.Function)
		require.Equal(t, missed, got.outcomes, "seed %d", seed)
	})
}

// riseOf adds up the step to each of a window's readings from the key's reading before, in whichever window that is.
func riseOf(w model.Window[int64]) (rise int64) {
	for _, e := range w.Events {
		before := slices.DeleteFunc(slices.Clone(w.All), func(other model.Event[int64]) bool { return other.Time >= e.Time })
		if len(before) > 0 {
			rise += e.Value - slices.MaxFunc(before, func(a, b model.Event[int64]) int { return cmp.Compare(a.Time, b.Time) }).Value
		}
	}
	return rise
}

func TestZonesGoWithAWatermarkForEachKeyAndWithPacing(t *testing.T) {
	eachSeed(7, func(seed uint64, random *rand.Rand) {
		cfg, script, _ := zonedScript(t, random)
		if cfg.Function, cfg.Streams[0].MaxAhead = inOrder, 0; !cfg.Operator.Final {
			cfg.Early, cfg.CorrectEvery = 1, time.Duration(random.IntN(2))
		}
		requireTroubleChangesNothing(t, seed, cfg, script, random)
		requireAsAlone(t, seed, cfg, script, random)
	})
}
