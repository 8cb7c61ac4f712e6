package checkpoint_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/internal/base/statedir"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

var crashSeeds = flag.Uint64("crashes.seeds", 150, "how many random jobs to crash")

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func ignoring(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

// serveOn is checkpoint.Serve on a fake folder, with a checkpoint after each few hundred bytes of log.
func serveOn(ctx context.Context, folder *fakeFolder, p *sums, o live.Durability, emit func(result) error) (*live.Service[event, int64, int64], error) {
	journal := statedir.NewJournal(folder)
	journal.LeastLog = 500
	return (*live.Pipeline[event, int64, int64])(p).ServeDurably(ctx, journal, o, emit)
}

func randomPushes(random *rand.Rand, n int) (pushes [][]event) {
	for i := range n {
		push := make([]event, 1+random.IntN(12))
		for j := range push {
			push[j] = event{random.Int64N(12), int64(2*i - random.IntN(4)*random.IntN(8)), 1 + random.Int64N(300)}
		}
		pushes = append(pushes, push)
	}
	return pushes
}

// producer sends its pushes over several lives of a service, and goes on from where Taken says.
type producer struct {
	pushes       [][]event
	acknowledged int
}

func (r *producer) resume(t *testing.T, p *sums) {
	next, events := 0, int64(0)
	for ; events < p.Taken(); next++ {
		events += int64(len(r.pushes[next]))
	}
	require.Equal(t, events, p.Taken(), "a push counts wholly or not at all")
	require.Contains(t, []int{r.acknowledged, r.acknowledged + 1}, next, "nothing acknowledged is lost")
	r.acknowledged = next
}

// live returns nil once the input has ended. It calls pause after each push.
func (r *producer) live(t *testing.T, folder *fakeFolder, p *sums, o live.Durability, emit func(result) error, pause func()) error {
	svc, err := serveOn(t.Context(), folder, p, o, emit)
	if err != nil {
		return ignoring(err, tidemark.ErrFinished)
	}
	for r.resume(t, p); r.acknowledged < len(r.pushes); r.acknowledged++ {
		if err := svc.Push(t.Context(), r.pushes[r.acknowledged]); err != nil {
			require.Error(t, svc.Wait(t.Context()))
			require.ErrorIs(t, svc.Push(t.Context(), r.pushes[0]), tidemark.ErrStopped)
			return err
		}
		pause()
	}
	return svc.Finish(t.Context())
}

func TestAFailureOfAnyWriteSyncOrRenameLosesNothing(t *testing.T) {
	pushes, window := randomPushes(rand.New(rand.NewPCG(1, 1)), 40), windowtypes.Session(3*time.Second)
	want := finish(t, newSums(t, 1, window), slices.Concat(pushes...))
	for failAt, failed := 1, true; failed; failAt++ {
		for mode := range uint64(6) {
			synctest.Test(t, func(t *testing.T) {
				random, folder, sender := rand.New(rand.NewPCG(uint64(failAt), mode)), newFakeFolder(), producer{pushes: pushes}
				var got []result
				life := func() error {
					o := live.Durability{After: int64(len(got)), HasAfter: true}
					return sender.live(t, folder, newSums(t, 1, window), o, func(r result) error { got = append(got, r); return nil }, synctest.Wait)
				}
				folder.failIn(failAt, mode%2 == 0)
				err := life()
				failed = folder.changes >= failAt
				require.NoError(t, ignoring(err, errDisk))
				if mode >= 4 { // the next life sees what was never synced, and dies too
					folder.failIn(1+random.IntN(12), true)
					require.NoError(t, ignoring(life(), errDisk))
				}
				if folder.failAt = 0; mode >= 2 {
					folder.cutPower(random)
				}
				require.NoError(t, life(), "change %d, mode %d", failAt, mode)
				require.Equal(t, want, got, "change %d, mode %d", failAt, mode)
			})
		}
		require.True(t, failed || failAt > 100, "the script has too few changes to test much")
	}
}

// clockFrom1970 starts where the events do. That of a synctest bubble starts in 2000.
type clockFrom1970 struct{}

func (clockFrom1970) Now() time.Time { return time.Now().UTC().AddDate(-30, 0, 0) }

// randomJob has any of the settings that the clock or a restart could bear on. Vary draws those that Adopt can change.
type randomJob struct {
	cfg                     tidemark.Config
	dedupe, top, rollup     bool
	sources, zones, markers bool
}

func newRandomJob(random *rand.Rand) (j randomJob) {
	j.dedupe, j.top, j.rollup = random.IntN(3) == 0, random.IntN(5) == 0, random.IntN(5) == 0
	j.sources, j.zones, j.markers = random.IntN(4) == 0, random.IntN(8) == 0, !j.top && !j.rollup && random.IntN(8) == 0
	j.cfg.Windows = []windowtypes.Definition{pick(random, windowtypes.Tumbling(7*time.Second), windowtypes.Sliding(20*time.Second, 5*time.Second))}
	if !j.top && random.IntN(2) == 0 {
		j.cfg.Windows[0] = windowtypes.Session(4 * time.Second)
	}
	if j.zones && !j.rollup {
		j.cfg.Windows = append(j.cfg.Windows, windowtypes.Calendar(windowtypes.Day, nil))
	}
	if j.markers {
		j.cfg.Windows = append(j.cfg.Windows, windowtypes.Marker(), windowtypes.Count(3, 2))
	}
	if len(j.cfg.Windows) == 1 && !j.zones && j.cfg.Windows[0].String() != "session:4s" {
		j.cfg.EmptyWindows = pick(random, 0, 0, 3)
	}
	j.cfg.Lateness, j.cfg.Final = pick(random, 0, 8*time.Second), random.IntN(5) == 0
	return j.vary(random)
}

func (j randomJob) vary(random *rand.Rand) randomJob {
	maybe := func(d time.Duration) time.Duration { return pick(random, 0, 0, d, 3*d) }
	c, alone := &j.cfg, !j.top && !j.rollup
	c.Watermark = watermark.Config{Strategy: watermark.Bounded(maybe(2 * time.Second)), Idle: maybe(time.Second), MaxAheadOfClock: maybe(20 * time.Second)}
	c.Clock, c.EvictAfter = clockFrom1970{}, maybe(10*time.Second)
	c.Shards, c.Early, c.CorrectEvery, c.AlertAfter = pick(random, 1, 1, 3), maybe(time.Second), maybe(700*time.Millisecond), 0
	if c.EarlyChanged = c.Early > 0 && random.IntN(2) == 0; alone {
		c.AlertAfter, c.Watermark.PerKey = maybe(2*time.Second), !j.sources && random.IntN(3) == 0
	}
	if j.sources {
		c.Watermark.SourceIdle = maybe(time.Second)
	}
	if !c.Watermark.PerKey && random.IntN(6) == 0 {
		c.Watermark.Strategy = watermark.ClockLag(10 * time.Second)
	}
	if c.Final {
		c.Early, c.EarlyChanged, c.CorrectEvery = 0, false, 0
		if c.Watermark.PerKey {
			c.Watermark.Idle = 0
		}
	}
	if c.Lateness > 0 {
		c.Lateness = pick(random, 8*time.Second, 15*time.Second)
	}
	return j
}

func (j randomJob) pipeline(t *testing.T) *sums {
	fn, options := aggregate.Sum[int64](), []tidemark.Option[event]{tidemark.WithHeartbeats(func(e event) bool { return e.Value%29 == 0 })}
	if j.dedupe {
		fn = slicer.Dedupe(func(value int64) string { return strconv.FormatInt(value%20, 10) }, fn)
	}
	if j.sources {
		options = append(options, tidemark.WithSource(func(e event) string { return fmt.Sprint(e.Key % 2) }))
	}
	if zones := []*time.Location{time.UTC, time.FixedZone("", -60)}; j.zones && !j.rollup {
		options = append(options, tidemark.WithZone(func(e event) *time.Location { return zones[e.Key%2] }))
	}
	if j.markers {
		options = append(options, tidemark.WithMarkers(func(e event) bool { return e.Value%7 == 0 }))
	}
	p, err := tidemark.New(event.time, event.key, event.value, fn, j.cfg, options...)
	if j.rollup && err == nil {
		p, err = tidemark.Rollup(p, func(key int64) int64 { return key % 5 }, aggregate.Sum[int64](), windowtypes.Tumbling(30*time.Second))
	}
	if j.top && err == nil {
		p, err = tidemark.Top(p, 2, func(a, b result) int { return cmp.Compare(a.Value, b.Value) })
	}
	require.NoError(t, err)
	return p
}

func TestResultsThatComeAgainAreTheSame(t *testing.T) {
	repeats := 0
	for seed := range *crashSeeds {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 2))
			job, folder, sender := newRandomJob(random), newFakeFolder(), producer{pushes: randomPushes(random, 120)}
			pause := func() { // which never ends together with a tick, so that a seed repeats
				<-time.After(time.Microsecond + pick(random, 0, 0, 150*time.Millisecond, 900*time.Millisecond, 4*time.Second))
			}
			var output []result
			for err, changes := errDisk, seed%3 == 0; err != nil; {
				require.ErrorIs(t, err, errDisk, "seed %d: %+v", seed, job)
				if random.IntN(2) == 0 {
					folder.cutPower(random)
				}
				if folder.failIn(1+random.IntN(90), true); changes && random.IntN(2) == 0 {
					job = job.vary(random)
				}
				p := job.pipeline(t)
				err = sender.live(t, folder, p, live.Durability{Adopt: changes}, func(r result) error {
					r.Window = windowtypes.Definition{}
					if offset := int(checkpoint.Offset(p)); offset == len(output)+1 {
						output = append(output, r)
					} else if repeats++; !assert.Equal(t, output[offset-1], r, "seed %d, offset %d", seed, offset) {
						return assert.AnError
					}
					return nil
				}, pause)
			}
		})
	}
	require.Greater(t, repeats, int(*crashSeeds))
}
