package partition

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

var tenSeconds = windowtypes.Tumbling(10 * time.Second)

// total is an event, or a row of the naive model.
type total struct {
	key               string
	start, end, value int
}

func (e total) String() string { return fmt.Sprint(e.key, " ", e.start, " ", e.value) }

func randomEvents(random *rand.Rand, disorder int) (events []total) {
	now := 100
	for i := range 150 {
		now += random.IntN(2) + random.IntN(60)/59*40
		events = append(events, total{key: fmt.Sprintf("%c%d", 'a'+random.IntN(2), random.IntN(4)), start: now - random.IntN(2)*random.IntN(disorder), value: 1000*random.IntN(100) + i})
	}
	return events
}

func naiveTumbling(events []total, size int) (rows []total) {
	for _, e := range events {
		start := e.start / size * size
		if i := slices.IndexFunc(rows, func(r total) bool { return r.key == e.key && r.start == start }); i >= 0 {
			rows[i].value += e.value
		} else {
			rows = append(rows, total{e.key, start, start + size, e.value})
		}
	}
	return rows
}

func naiveSessions(events []total, gap int) (rows []total) {
	for _, e := range slices.SortedFunc(slices.Values(events), func(a, b total) int { return cmp.Or(cmp.Compare(a.key, b.key), a.start-b.start) }) {
		if n := len(rows) - 1; n >= 0 && rows[n].key == e.key && e.start < rows[n].end {
			rows[n].end, rows[n].value = e.start+gap, rows[n].value+e.value
		} else {
			rows = append(rows, total{e.key, e.start, e.start + gap, e.value})
		}
	}
	return rows
}

func naiveTop(rows []total, n int) []total {
	return slices.DeleteFunc(slices.Clone(rows), func(r total) bool {
		greater := 0
		for _, o := range rows {
			if o.start == r.start && cmp.Or(o.value-r.value, cmp.Compare(o.key, r.key)) > 0 {
				greater++
			}
		}
		return greater >= n
	})
}

func naiveRollup(rows []total, size int) []total {
	var events []total
	for _, r := range rows {
		events = append(events, total{key: r.key[:1], start: r.end - 1, value: r.value})
	}
	return naiveTumbling(events, size)
}

func byValue(a, b sumRow) int {
	return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Key, b.Key))
}

// randomJob returns a plan, and what it should make of the events that it takes.
func randomJob(t *testing.T, random *rand.Rand, delay int) (plan *sumPlan, model func([]total) []total) {
	spec := sums(1+random.IntN(4), tenSeconds)
	spec.Watermark.Strategy = watermark.Bounded(time.Duration(delay) * time.Second)
	spec.Operator.Lateness, spec.Operator.Final = time.Duration(random.IntN(3))*8*time.Second, random.IntN(4) == 0
	model = func(events []total) []total { return naiveTumbling(events, 10) }
	stages := []string{"", "top", "rollup", "top rollup", "rollup top"}[random.IntN(5)]
	if !strings.HasPrefix(stages, "top") && random.IntN(2) == 0 {
		spec.Operator.Windows[0], model = windowtypes.Session(4*time.Second), func(events []total) []total { return naiveSessions(events, 4) }
	}
	plan = planOf(t, spec)
	for name := range strings.FieldsSeq(stages) {
		before, n := model, 1+random.IntN(3)
		var err error
		if name == "top" {
			plan, err = Top(plan, n, byValue)
			model = func(events []total) []total { return naiveTop(before(events), n) }
		} else {
			plan, err = Rollup(plan, func(key string) string { return key[:1] }, aggregate.Sum[int64](), []windowtypes.Definition{windowtypes.Tumbling(time.Duration(n) * 10 * time.Second)})
			model = func(events []total) []total { return naiveRollup(before(events), n*10) }
		}
		require.NoError(t, err)
	}
	return plan, model
}

func TestARepartitionGivesTheModelsTable(t *testing.T) {
	dropped, corrected := 0, 0
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		inputs, delay := 1+random.IntN(4), random.IntN(6)
		plan, model := randomJob(t, random, delay)
		c := newCluster(t, plan, inputs)
		c.job.outboxBytes = 1 << random.IntN(14)

		events, newest, late := map[string]total{}, make([]int, inputs), map[string]bool{}
		for _, e := range randomEvents(random, 25) {
			p := random.IntN(inputs)
			place := fmt.Sprint(p, " ", len(c.tasks[p].log))
			events[place], late[place], newest[p] = e, e.start < newest[p]-delay, max(newest[p], e.start)
			c.publish(p, e.String())
		}
		for p := range inputs {
			c.publish(p, "- 10000 0", "- 10000 0", "- 10000 0")
		}
		c.stumble(random)

		for _, letter := range c.dead {
			place := letter.Headers[2].Value + " " + letter.Headers[3].Value
			require.Equal(t, events[place].String(), string(letter.Value), "seed %d", seed)
			require.True(t, late[place], "seed %d: an event that is on time in its own partition was dropped", seed)
			delete(events, place)
		}
		var taken []total
		for _, e := range events {
			taken = append(taken, e)
		}
		want := map[string]string{}
		for _, r := range model(taken) {
			want[fmt.Sprintf("%s %d..%d", r.key, r.start, r.end)] = strconv.Itoa(r.value)
		}
		require.Equal(t, want, c.table(), "seed %d", seed)
		dropped, corrected = dropped+len(c.dead), corrected+strings.Count(strings.Join(c.results, ""), "retract")
	}
	require.Positive(t, dropped)
	require.Positive(t, corrected)
}

// pointers has values that no checkpoint can hold.
type pointers struct{ words }

func (p pointers) Decode(from int, messages []Message, into []Event[string, *int64]) (int, error) {
	plain := make([]Event[string, int64], 1)
	n, err := p.words.Decode(from, messages, plain)
	e := &plain[0]
	into[0] = Event[string, *int64]{Key: e.Key, Time: e.Time, Value: &e.Value, Role: e.Role}
	return n, err
}

func TestHaltsAndARepartitionOfOneChangeNoOutput(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		spec := sums(0, windowtypes.Sliding(30*time.Second, 2*time.Second), windowtypes.Session(4*time.Second))
		spec.Function, spec.Operator.Lateness = aggregate.Count[int64](), 5*time.Second
		calm, halting := newCluster(t, planOf(t, spec), 1), newCluster(t, planOf(t, spec), 1)
		unstorable := newCluster(t, planOf(t, Spec[string, *int64, int64]{
			Function: aggregate.Count[*int64](), Operator: spec.Operator, Watermark: spec.Watermark, Settings: spec.Settings,
			NewDecoder: func() (Decoder[string, *int64], error) { return pointers{}, nil },
		}), 1)
		spec.Repartition = 1
		routed := newCluster(t, planOf(t, spec), 1)
		for i, e := range randomEvents(random, 15) {
			for _, c := range []*cluster{calm, halting, unstorable, routed} {
				if c.publish(0, e.String()); i%20 == 0 && c != routed {
					c.publish(0, "noise")
				}
			}
		}
		calm.settle()
		for _, c := range []*cluster{halting, unstorable} {
			c.job.outboxBytes = 1
			c.stumble(random)
			require.Equal(t, calm.results, c.results, "seed %d", seed)
			require.Equal(t, calm.dead, c.dead, "seed %d", seed)
		}
		routed.stumble(random)
		require.Equal(t, calm.table(), routed.table(), "seed %d", seed)
	}
}

func TestIdlePartitionsAfterARepartition(t *testing.T) {
	spec := sums(2, tenSeconds)
	patient := newCluster(t, planOf(t, spec), 3)
	spec.Watermark.Idle = 2 * time.Second
	c := newCluster(t, planOf(t, spec), 3)
	for _, c := range []*cluster{patient, c} {
		c.publish(0, "a 1 1", "a 25 2")
		c.publish(1, "a 2 4")
		c.settle()
		c.wait(time.Minute, 1)
		require.Empty(t, c.results, "nobody has confirmed that the empty partition is quiet")
		for range 2 {
			c.wait(2*time.Second, 1, 2)
			c.crash(2)
		}
	}
	require.Empty(t, patient.results)
	require.Equal(t, []string{"a 0..10 on_time 5"}, c.results)

	// The worker of an idle partition dies, and events come meanwhile.
	c.publish(0, "a 45 8")
	c.wait(time.Second, 1)
	c.publish(2, "a 26 16")
	c.settle()
	c.wait(3*time.Second, 0, 1, 2)
	c.wait(time.Second, 0, 1, 2)
	require.Equal(t, []string{"a 0..10 on_time 5", "a 20..30 on_time 18"}, c.results)
	c.wait(time.Second, 0, 1, 2)
	c.wait(time.Second, 0, 1, 2)
	require.Equal(t, []string{"a 40..50 on_time 8"}, c.results[2:], "all are idle, and so the clock moves event time")
	require.Empty(t, c.dead)
}

func TestARouterGuardsItsPartition(t *testing.T) {
	spec := sums(2, tenSeconds)
	spec.Watermark.MaxAhead = time.Minute
	c := newCluster(t, planOf(t, spec), 1)
	large := "a 4 8 " + strings.Repeat("x", 5*c.maxOutput)
	c.publish(0, "a 1 1", "a 2 2", "a 3 4", "noise", "a 1000 100")
	c.settle()
	c.crash(0)
	c.publish(0, large, "a 10 0")
	c.stumble(rand.New(rand.NewPCG(1, 0)))
	require.Equal(t, []string{"a 0..10 on_time 15"}, c.results)
	require.Len(t, c.dead, 1)
	require.Equal(t, "noise unreadable", fmt.Sprintf("%s %s", c.dead[0].Value, c.dead[0].Headers[0].Value))

	c.publish(0, "a 1001 10", "a 1002 1", "a 1010 0")
	c.stumble(rand.New(rand.NewPCG(1, 0)))
	require.Equal(t, []string{"a 0..10 on_time 15", "a 10..20 on_time 0", "a 1000..1010 on_time 111"}, c.results)
}

func TestALostOrForeignPackStopsItsReceiver(t *testing.T) {
	c := newCluster(t, planOf(t, sums(1, tenSeconds)), 1)
	for _, event := range []string{"a 1 1", "a 2 1"} {
		c.publish(0, event)
		require.NoError(t, c.try(0, 1, 0))
		c.commit(0)
	}
	c.tasks[1].read++
	require.ErrorContains(t, c.try(1, 1, 0), "the broker has lost some")
	c.crash(1)
	c.tasks[1].log[0].Value = []byte("a 1 1")
	require.ErrorContains(t, c.try(1, 1, 0), "only this group's workers may write")
}

func TestAKeyInTwoPartitionsStopsTheJob(t *testing.T) {
	for _, test := range []struct {
		second       string
		perPartition bool
		want         error
	}{{"a 2 1", false, ErrSplitKey}, {"a 2 1", true, nil}, {"b 2 1", false, nil}, {"a 12 1", false, nil}} {
		spec := sums(0, tenSeconds)
		spec.PerPartition = test.perPartition
		c := newCluster(t, planOf(t, spec), 2)
		c.publish(0, "a 1 1", "- 30 0")
		c.publish(1, test.second, "- 30 0")
		require.NoError(t, c.try(0, 2, 0))
		require.ErrorIs(t, c.try(1, 2, 0), test.want)
	}
}

func TestOnlyAGroupThatHasDoneNothingMayChangeItsSteps(t *testing.T) {
	c, other := newCluster(t, planOf(t, sums(0, tenSeconds)), 1), newCluster(t, planOf(t, sums(2, tenSeconds)), 1)
	c.settle()
	require.NoError(t, other.tasks[0].restore(c.tasks[0].checkpoint, false))
	c.publish(0, "a 1 1")
	c.settle()
	err := other.tasks[0].restore(c.tasks[0].checkpoint, false)
	require.ErrorIs(t, err, snapshot.ErrOtherJob)
	require.ErrorContains(t, err, "a repartition into 2")
}

func TestACheckpointBeforeTheFirstPositionIsCorrupt(t *testing.T) {
	p := newCluster(t, planOf(t, sums(0, tenSeconds)), 1).tasks[0]
	p.SetBookmark(Bookmark{Next: -1}, 0)
	checkpoint, _, err := p.Checkpoint()
	require.NoError(t, err)
	require.ErrorContains(t, p.restore(checkpoint, false), "the position is negative")
}

func TestACommitWritesWhatHasChanged(t *testing.T) {
	const keys, commits = 5000, 250
	c := newCluster(t, planOf(t, sums(0, tenSeconds)), 1)
	for key := range keys {
		c.publish(0, fmt.Sprint("key", key, " 1 1"))
	}
	c.settle()
	whole, written := len(c.tasks[0].checkpoint), 0
	for n := range commits {
		for key := range keys / 100 {
			c.publish(0, fmt.Sprint("key", (n*keys/100+key)%keys, " 1 1"))
		}
		require.NoError(t, c.try(0, keys, 0))
		bytes := c.commit(0)
		written += bytes
		require.Less(t, len(c.tasks[0].checkpoint), 3*whole)
	}
	require.Less(t, written/commits, whole/20)
	c.crash(0)
	c.publish(0, "- 10 0")
	c.settle()
	table := c.table()
	require.Len(t, table, keys)
	require.Equal(t, []string{"4", "3"}, []string{table["key0 0..10"], table["key4999 0..10"]})
}

func TestTheClockAppliesToTheFirstBatchToo(t *testing.T) {
	spec := sums(0, windowtypes.Tumbling(time.Second))
	spec.Watermark.Strategy = watermark.ClockLag(time.Second)
	job, err := planOf(t, spec).Job(func() Encoder[string, int64] { return func(sumRow) (_, _ []byte, _ error) { return } })
	require.NoError(t, err)
	p, err := job.NewProcessor(job.Tasks(1)[0], "test", 1000)
	require.NoError(t, err)
	_, err = p.Process([]Message{{Value: []byte("a 5 1")}}, time.Unix(100, 0), 0)
	require.NoError(t, err)
	require.Equal(t, int64(1), p.Stats().Dropped)
}
