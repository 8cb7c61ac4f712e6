package partition

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/testkit/fixture"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// storedGroup is what a broker keeps of a group.
type storedGroup struct {
	Results     []string
	Logs        [][][]byte
	Checkpoints [][]byte
}

func (c *cluster) stored() []byte {
	group := storedGroup{Results: c.results, Logs: make([][][]byte, len(c.tasks))}
	for i, r := range c.tasks {
		group.Checkpoints = append(group.Checkpoints, r.checkpoint)
		for _, m := range r.log {
			group.Logs[i] = append(group.Logs[i], m.Value)
		}
	}
	data, err := json.Marshal(group)
	require.NoError(c.t, err)
	return data
}

func (c *cluster) install(data []byte) {
	var group storedGroup
	require.NoError(c.t, json.Unmarshal(data, &group))
	c.results = group.Results
	for i, r := range c.tasks {
		for _, value := range group.Logs[i] {
			c.publish(i, string(value))
		}
		r.checkpoint = group.Checkpoints[i]
		c.crash(i)
	}
}

func TestStoredGroupsGoOn(t *testing.T) {
	for _, version := range []string{"v2", "v3"} {
		t.Run(version, func(t *testing.T) { groupsGoOn(t, version) })
	}
}

// The groups stopped with each task part of the way through its messages. Their jobs and events must stay as they are.
func groupsGoOn(t *testing.T, version string) {
	events := randomEvents(rand.New(rand.NewPCG(2, 0)), 25)
	planFor := func(repartition int) *sumPlan {
		spec := sums(repartition, tenSeconds)
		spec.Watermark, spec.Operator.Lateness = watermark.Config{Strategy: watermark.Bounded(2 * time.Second)}, 30*time.Second
		return planOf(t, spec)
	}
	top, err := Top(planFor(2), 2, byValue)
	require.NoError(t, err)
	staged, err := Rollup(top, func(key string) string { return key[:1] }, aggregate.Sum[int64](), []windowtypes.Definition{windowtypes.Tumbling(20 * time.Second)})
	require.NoError(t, err)
	totals := naiveTumbling(events, 10)

	for name, job := range map[string]struct {
		plan *sumPlan
		rows []total
	}{
		"direct": {planFor(0), totals}, "repartitioned": {planFor(3), totals}, "staged": {staged, naiveRollup(naiveTop(totals, 2), 20)},
	} {
		c := newCluster(t, job.plan, 2)
		c.install(fixture.Bytes(t, version+"-"+name+".json", func() []byte {
			first := newCluster(t, job.plan, 2)
			for _, e := range events {
				first.publish(int(e.key[0]-'a'), e.String())
			}
			for _, most := range []int{40, 2, 1} { // a base, and deltas
				for task := range first.tasks {
					require.NoError(t, first.try(task, min(most, max(len(first.tasks[task].log)-first.tasks[task].read-1, 0)), 0))
					first.commit(task)
				}
			}
			return first.stored()
		}))
		c.publish(0, "- 10000 0", "- 10000 0", "- 10000 0")
		c.publish(1, "- 10000 0", "- 10000 0", "- 10000 0")
		c.settle()
		want := map[string]string{}
		for _, r := range job.rows {
			want[fmt.Sprintf("%s %d..%d", r.key, r.start, r.end)] = fmt.Sprint(r.value)
		}
		require.Equal(t, want, c.table(), name)
	}
}
