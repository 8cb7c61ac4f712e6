package runner

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// routers runs the first step of a repartition, with a fake broker for each partition of the input.
type routers struct {
	mu    sync.Mutex
	notes map[int]string
	// positions are the committed ones. afterCommit sees them.
	positions   []int64
	afterCommit func()
	log         bytes.Buffer
}

type routerLease struct {
	*fakeBroker
	all   *routers
	index int
}

func (l routerLease) Announce(_ context.Context, note string) error {
	l.all.mu.Lock()
	defer l.all.mu.Unlock()
	l.all.notes[l.index] = note
	return nil
}

func (l routerLease) Commit(ctx context.Context, c Commit) error {
	l.all.mu.Lock()
	defer l.all.mu.Unlock()
	l.all.positions[l.index] = c.Position
	l.all.afterCommit()
	return l.fakeBroker.Commit(ctx, c)
}

func (r *routers) runFor(t *testing.T, d time.Duration, inputs ...*fakeBroker) {
	r.notes, r.positions = map[int]string{}, make([]int64, len(inputs))
	job := newTestJob(t, func(spec *testSpec) { spec.Repartition, spec.Logger = 1, slog.New(slog.NewTextHandler(&r.log, nil)) })
	job.LimitOutbox(1000)
	board := &Board{Repeat: time.Second, Read: func(context.Context) (map[int]string, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return maps.Clone(r.notes), nil
	}}
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	var running sync.WaitGroup
	for i, task := range job.Tasks(len(inputs))[:len(inputs)] {
		open := func(context.Context) (Lease, []byte, error) { return routerLease{inputs[i], r, i}, nil, nil }
		running.Go(func() { assert.NoError(t, Run(ctx, job, Claim{Task: task, Source: "test", Board: board, Open: open})) })
	}
	running.Wait()
}

// steady returns a partition with so many events in each of so many seconds, of which a poll gives 20.
func steady(perSecond, seconds int) *fakeBroker {
	b := newFakeBroker()
	b.batch = 20
	for i := range perSecond * seconds {
		b.input = append(b.input, fmt.Sprint("a ", i/perSecond))
	}
	return b
}

func TestNeitherALongerBacklogNorASparserPartitionGivesALongerLead(t *testing.T) {
	const dense = 100 // events a second, so that a commit of the dense partition covers a second or less
	for _, c := range []struct{ sparse, seconds int }{{20, 100}, {20, 1000}, {5, 1000}} {
		synctest.Test(t, func(t *testing.T) {
			r, lead := new(routers), int64(0)
			r.afterCommit = func() { lead = max(lead, r.positions[1]/int64(c.sparse)-r.positions[0]/dense) }
			r.runFor(t, time.Duration(c.seconds)*4*time.Second, steady(dense, c.seconds), steady(c.sparse, c.seconds))
			require.Equal(t, []int64{int64(dense * c.seconds), int64(c.sparse * c.seconds)}, r.positions)
			require.Less(t, lead, int64(10), "seconds, with %+v", c)
		})
	}
}

func TestAQuietPartitionIsNamedAndPausesNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &routers{afterCommit: func() {}}
		r.runFor(t, 50*time.Second, steady(1, 1000), steady(1, 3), newFakeBroker())
		require.Equal(t, []int64{1000, 3, 0}, r.positions)
		require.Equal(t, 1, strings.Count(r.log.String(), "the partition is quiet"))
		require.Regexp(t, "the partition is quiet.*--idle.* partition=1 ", r.log.String())
		require.Equal(t, parseNote(r.notes[1]).watermark, parseNote(r.notes[2]).watermark, "the empty partition follows the slowest")
	})
}
