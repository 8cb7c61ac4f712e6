package partition

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

const second = eventtime.Time(time.Second)

// words reads "KEY SECONDS VALUE". The key - makes it a heartbeat.
type words struct{}

func (words) Decode(_ int, messages []Message, into []Event[string, int64]) (int, error) {
	var e Event[string, int64]
	_, err := fmt.Sscan(string(messages[0].Value), &e.Key, &e.Time, &e.Value)
	if e.Time *= second; e.Key == "-" {
		e.Role = flow.Heartbeat
	}
	into[0] = e
	return 1, err
}

func (words) State() []byte        { return nil }
func (words) Restore([]byte) error { return nil }

type (
	sumSpec = Spec[string, int64, int64]
	sumPlan = Plan[string, int64]
	sumRow  = slicer.Result[string, int64]
)

func sums(repartition int, windows ...windowtypes.Definition) sumSpec {
	return sumSpec{
		Function: aggregate.Sum[int64](), Operator: slicer.Config{Windows: windows}, Watermark: watermark.Config{Strategy: watermark.Ascending()},
		NewDecoder: func() (Decoder[string, int64], error) { return words{}, nil },
		Settings:   Settings{Repartition: repartition, Logger: slog.New(slog.DiscardHandler)},
	}
}

func planOf[V any](t testing.TB, spec Spec[string, V, int64]) *sumPlan {
	plan, err := NewPlan(spec)
	require.NoError(t, err)
	return plan
}

// cluster is a broker and a worker in one, which does one thing at a time.
type cluster struct {
	t         testing.TB
	job       *Job
	maxOutput int
	now       time.Time
	tasks     []*running
	inputs    int
	results   []string
	dead      []Output
}

type running struct {
	*Processor
	log        []Message
	read       int
	checkpoint []byte
}

func newCluster(t testing.TB, plan *sumPlan, inputs int) *cluster {
	job, err := plan.Job(func() Encoder[string, int64] {
		return func(r sumRow) (_, value []byte, _ error) {
			return nil, fmt.Appendf(nil, "%s %d..%d %s %d", r.Key, r.Start/second, r.End/second, r.Kind, r.Value), r.Err
		}
	})
	require.NoError(t, err)
	c := &cluster{t: t, job: job, maxOutput: 200, inputs: inputs}
	for i, task := range job.Tasks(inputs) {
		c.tasks = append(c.tasks, &running{Processor: &Processor{task: task}})
		c.crash(i)
	}
	return c
}

func (c *cluster) publish(task int, values ...string) {
	r := c.tasks[task]
	for _, value := range values {
		r.log = append(r.log, Message{Value: []byte(value), Position: int64(len(r.log))})
	}
}

// crash goes back to the last commit.
func (c *cluster) crash(task int) {
	r := c.tasks[task]
	p, _, err := c.job.Resume(r.task, "test", c.maxOutput, r.checkpoint)
	require.NoError(c.t, err)
	r.Processor, r.read = p, int(p.at.Next)
}

func (c *cluster) try(task, most int, waited time.Duration) error {
	r := c.tasks[task]
	messages := r.log[r.read:min(len(r.log), r.read+most)]
	rest, err := r.Process(messages, c.now, waited)
	r.read += len(messages) - len(rest)
	return err
}

func (c *cluster) commit(task int) (bytes int) {
	r := c.tasks[task]
	out := r.Seal()
	layer, delta, err := r.Checkpoint()
	require.NoError(c.t, err)
	if !delta {
		r.checkpoint = nil
	}
	r.checkpoint = slices.Concat(r.checkpoint, layer)
	for _, o := range out.Outputs() {
		switch require.LessOrEqual(c.t, o.Size(), c.maxOutput); {
		case o.Onward:
			c.publish(c.inputs+o.To, string(o.Value))
		case o.Dead():
			c.dead = append(c.dead, o)
		default:
			c.results = append(c.results, string(o.Value))
		}
	}
	out.Clear()
	return len(layer)
}

// settle works through all that is published, step by step.
func (c *cluster) settle() {
	for i, r := range c.tasks {
		for more := true; more; more = r.Halted() {
			require.NoError(c.t, c.try(i, len(r.log), 0))
			c.commit(i)
		}
	}
}

// stumble has the tasks work, commit and crash in any order, and then settles.
func (c *cluster) stumble(random *rand.Rand) {
	for range 40 * len(c.tasks) {
		task := random.IntN(len(c.tasks))
		require.NoError(c.t, c.try(task, random.IntN(12), 0))
		switch dice := random.IntN(8); {
		case dice == 0:
			c.crash(task)
		case dice < 5 || c.tasks[task].Halted():
			if c.commit(task); dice == 1 {
				c.crash(task)
			}
		}
	}
	c.settle()
}

// wait has the broker confirm that some partitions of the input are quiet for a while.
func (c *cluster) wait(d time.Duration, partitions ...int) {
	c.now = c.now.Add(d)
	for _, p := range partitions {
		require.NoError(c.t, c.try(p, 0, d))
	}
	c.settle()
}

// table applies the changelog, which must be a proper one.
func (c *cluster) table() map[string]string {
	table := map[string]string{}
	for _, result := range c.results {
		f := strings.Fields(result)
		_, known := table[f[0]+" "+f[1]]
		require.False(c.t, known && f[2] == "on_time" || !known && f[2] == "retract", result)
		if table[f[0]+" "+f[1]] = f[3]; f[2] == "retract" {
			delete(table, f[0]+" "+f[1])
		}
	}
	return table
}
