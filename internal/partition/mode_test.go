package partition

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func TestAGroupsMode(t *testing.T) {
	stored := func(repartition int) Mode {
		c := newCluster(t, planOf(t, sums(repartition, tenSeconds)), 1)
		c.publish(0, "a 1 1")
		c.settle()
		mode, err := StoredMode(c.tasks[0].checkpoint, "test")
		require.NoError(t, err)
		return mode
	}
	perKey := func(s *sumSpec) { s.Watermark.PerKey = true }
	for name, test := range map[string]struct {
		change func(*sumSpec)
		inputs int
		stored Mode
		want   string // the steps, or the error
	}{
		"new":                 {nil, 4, Mode{}, "a repartition into 4"},
		"one partition":       {nil, 1, Mode{}, "no repartition"},
		"very many":           {nil, 5000, Mode{}, "a repartition into 1000"},
		"keyed":               {func(s *sumSpec) { s.Keyed = true }, 4, Mode{}, "no repartition"},
		"per partition":       {func(s *sumSpec) { s.PerPartition = true }, 4, Mode{}, "no repartition"},
		"no key":              {func(s *sumSpec) { s.Keyless = true }, 4, Mode{}, "a repartition into 1"},
		"old":                 {nil, 4, stored(0), "no repartition"},
		"old, repartitioned":  {nil, 4, stored(3), "a repartition into 3"},
		"old, and asks anew":  {func(s *sumSpec) { s.Repartition = 2 }, 4, stored(0), "the group has no repartition"},
		"per key":             {perKey, 4, Mode{}, "say so with --keyed"},
		"per key, in one":     {perKey, 1, Mode{}, "no repartition"},
		"per key, in the old": {perKey, 4, stored(0), "no repartition"},
	} {
		spec := sums(0, tenSeconds)
		if test.change != nil {
			test.change(&spec)
		}
		if job, err := newCluster(t, planOf(t, spec), 1).job.ForGroup(test.inputs, test.stored); err != nil {
			require.ErrorContains(t, err, test.want, name)
		} else {
			require.Equal(t, test.want, job.Steps(), name)
		}
	}
}

// change gives the tasks another job, and returns the errors of those that refuse it.
func (c *cluster) change(plan *sumPlan) (refusals []error) {
	c.job = newCluster(c.t, plan, c.inputs).job
	for i, r := range c.tasks {
		if _, _, err := c.job.Resume(r.task, "test", c.maxOutput, r.checkpoint); err != nil {
			refusals = append(refusals, err)
		} else {
			c.crash(i)
		}
	}
	return refusals
}

func TestAnAdoptedGroupGivesTheModelsTable(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		events, repartition := randomEvents(random, 5), random.IntN(3)
		rows, hasTop := naiveTumbling(events, 10), repartition > 0 && random.IntN(2) == 0
		planFor := func(delay, lateness time.Duration) *sumPlan {
			spec := sums(repartition, tenSeconds)
			spec.Adopt, spec.Watermark.Strategy, spec.Operator.Lateness = true, watermark.Bounded(delay), lateness
			plan, err := Having(planOf(t, spec), "having any", func(int64) (bool, error) { return true, nil })
			if hasTop && err == nil {
				plan, err = Top(plan, 2, byValue)
			}
			require.NoError(t, err)
			return plan
		}
		c, cut := newCluster(t, planFor(time.Second, time.Minute), 2), random.IntN(len(events))
		for i, e := range events {
			if i == cut {
				c.settle()
				require.Empty(t, c.change(planFor(7*time.Second, 30*time.Second)), "seed %d", seed)
			}
			c.publish(int(e.key[0]-'a'), e.String())
		}
		for p := range 2 {
			c.publish(p, "- 10000 0", "- 10000 0", "- 10000 0")
		}
		c.stumble(random)
		if hasTop {
			rows = naiveTop(rows, 2)
		}
		want := map[string]string{}
		for _, r := range rows {
			want[fmt.Sprintf("%s %d..%d", r.key, r.start, r.end)] = fmt.Sprint(r.value)
		}
		require.Equal(t, want, c.table(), "seed %d", seed)
	}
}

func TestAGatheredJobKeepsTheOrderOfItsWindows(t *testing.T) {
	minute := windowtypes.Tumbling(time.Minute)
	top := func(windows ...windowtypes.Definition) *sumPlan {
		spec := sums(1, windows...)
		spec.Adopt = true
		plan, err := Top(planOf(t, spec), 1, byValue)
		require.NoError(t, err)
		return plan
	}
	c := newCluster(t, top(tenSeconds), 1)
	c.publish(0, "a 1 1", "b 2 2", "a 11 4")
	c.settle()
	refusals := c.change(top(minute, tenSeconds))
	require.Len(t, refusals, 2, "both the windows and the gatherer refuse")
	require.ErrorIs(t, refusals[1], snapshot.ErrOtherJob)

	require.Empty(t, c.change(top(tenSeconds, minute)))
	c.publish(0, "b 61 8", "- 120 0")
	c.settle()
	require.Equal(t, map[string]string{"b 0..10": "2", "a 10..20": "4", "b 60..70": "8", "b 60..120": "8"}, c.table())
}

// sourcedWords makes each key a source.
type sourcedWords struct{ words }

func (w sourcedWords) Decode(from int, messages []Message, into []Event[string, int64]) (int, error) {
	n, err := w.words.Decode(from, messages, into)
	e := &into[0]
	e.Source = e.Key
	return n, err
}

func TestAnAdoptedJobStillWaitsForItsSources(t *testing.T) {
	for repartition := range 2 {
		spec := sums(repartition, tenSeconds)
		spec.Adopt, spec.NewDecoder = true, func() (Decoder[string, int64], error) { return sourcedWords{}, nil }
		c := newCluster(t, planOf(t, spec), 1)
		c.publish(0, "slow 1 1", "fast 2 1")
		c.settle()
		spec.Watermark.Strategy = watermark.Bounded(time.Second)
		require.Empty(t, c.change(planOf(t, spec)))
		c.publish(0, "fast 30 0", "slow 3 2", "slow 30 0")
		c.settle()
		require.Equal(t, map[string]string{"slow 0..10": "3", "fast 0..10": "1"}, c.table())
	}
}

func TestADeadLetterNamesASkippedWindow(t *testing.T) {
	c := newCluster(t, planOf(t, sums(0, tenSeconds)), 1)
	c.publish(0, "a 1 1", "a 12 1")
	c.settle()
	spec := sums(0, tenSeconds, windowtypes.Tumbling(5*time.Minute))
	spec.Adopt = true
	require.Empty(t, c.change(planOf(t, spec)))
	c.publish(0, "a 13 1")
	c.settle()
	require.Len(t, c.dead, 1)
	reason, _ := Find(c.dead[0].Headers, ReasonHeader)
	require.Contains(t, reason, "already open when its definition was added")
}
