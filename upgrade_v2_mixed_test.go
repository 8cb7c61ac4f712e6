package tidemark_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// v2Disorder is two minutes of keys that come and go, with half the events up to 12 s behind. Some share their time.
func v2Disorder() []v2Event {
	random, events := rand.New(rand.NewPCG(2, 3)), make([]v2Event, 800)
	for i := range events {
		behind := random.Int64N(2) * random.Int64N(min(int64(i)/4+1, 80))
		events[i] = v2Event{Key: fmt.Sprint("k", i/40+random.IntN(8)), At: eventtime.UnixMilli(150 * (int64(i) - behind)), Value: 1 + random.Int64N(400)}
	}
	return events
}

// v2Wait is no event, but tells play to move the clock.
func v2Wait(d time.Duration) v2Event { return v2Event{Role: "wait", Value: int64(d)} }

// play gives a run one event at a time, and then ends its input or else cancels it. It needs a bubble of package synctest.
func (run *v2Run) play(t *testing.T, script []v2Event, ends bool) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in, done := make(chan v2Event, 1), make(chan error, 1)
	go func() { done <- run.Run(ctx, tidemark.FromChan(in), run.emit) }()
	synctest.Wait()
	for _, e := range script {
		require.Empty(t, done, "the run has ended early")
		if e.Role == "wait" {
			run.clock.Add(time.Duration(e.Value))
			synctest.Wait()
			run.rows = append(run.rows, v2Row{Key: v2Waited, End: run.Stats().Watermark})
		} else {
			in <- e
		}
		synctest.Wait()
	}
	if ends {
		close(in)
		require.NoError(t, <-done)
	} else {
		cancel()
		require.ErrorIs(t, <-done, context.Canceled)
	}
}

// goesOnAfter opens a snapshot that was taken after a part of a script.
func (job v2Job) goesOnAfter(t *testing.T, name string, script []v2Event, cut int) {
	job.onDropped = true
	synctest.Test(t, func(t *testing.T) {
		unbroken, resumed := job.start(t), job.start(t)
		unbroken.play(t, script, true)
		dir, notes := v2Fixture(t, name, func(dir string) v2Notes {
			run := job.start(t)
			run.play(t, script[:cut], false)
			writeV2Snapshot(t, dir, run.Snapshot)
			return run.notes(unbroken)
		})
		readV2Snapshot(t, dir, resumed.Restore)
		require.Equal(t, notes.Taken, resumed.Taken())
		resumed.play(t, script[cut:], true)
		resumed.requireRestOf(t, unbroken, notes)
	})
}

// v2Polynomial can merge, but depends on the order of its values, so an operator keeps its events. It wraps round, and so is exact.
func v2Polynomial() aggregate.Function[int64, int64] {
	type hash struct{ sum, power int64 }
	merge := func(a, b hash) hash { return hash{a.sum*b.power + b.sum, a.power * b.power} }
	return aggregate.Define(aggregate.Spec[int64, hash, int64]{
		Name: "polynomial", Properties: aggregate.Properties{Associative: true, SizePreserving: true},
		New:    func() hash { return hash{power: 1} },
		Add:    func(h hash, v int64) hash { return merge(h, hash{v, 1009}) },
		Merge:  merge,
		Result: func(h hash) int64 { return h.sum },
	})
}

func v2Late(windows ...windowtypes.Definition) tidemark.Config {
	return tidemark.Config{Windows: windows, Watermark: watermark.Config{Strategy: watermark.Bounded(2 * time.Second)}, Lateness: 6 * time.Second}
}

func v2Mixed() tidemark.Config {
	const s = time.Second
	return v2Late(windowtypes.Sliding(12*s, 2*s), windowtypes.Tumbling(5*s), windowtypes.Session(s), windowtypes.Session(3*s))
}

func TestMixedWindowsOfVersion2GoOn(t *testing.T) {
	const s = time.Second
	sum, session := aggregate.Sum[int64](), windowtypes.Session(2*s)
	// Only the sessions take an event that falls between two of these.
	hopping := v2Late(windowtypes.Sliding(2*s, 5*s), windowtypes.Session(s), windowtypes.Session(3*s))
	all := v2Mixed()
	all.Windows = append(all.Windows, hopping.Windows[0])
	withEmpty := func(most int, windows ...windowtypes.Definition) tidemark.Config {
		cfg := v2Late(windows...)
		cfg.EmptyWindows = most
		return cfg
	}
	for name, job := range map[string]v2Job{
		"mixed-sum":             {fn: sum, cfg: v2Mixed()},
		"mixed-ordered":         {fn: v2Polynomial(), cfg: v2Mixed()},
		"mixed-hopping-sum":     {fn: sum, cfg: all},
		"mixed-hopping-ordered": {fn: v2Polynomial(), cfg: all},
		"hopping-sum":           {fn: sum, cfg: hopping},
		"hopping-ordered":       {fn: v2Polynomial(), cfg: hopping},
		"dedupe-fixed": {
			fn:  slicer.Dedupe(func(v int64) string { return strconv.FormatInt(v%20, 10) }, sum),
			cfg: v2Late(windowtypes.Sliding(12*s, 2*s), windowtypes.Tumbling(5*s)),
		},
		"empty-late":    {fn: sum, cfg: withEmpty(1000, windowtypes.Tumbling(s), windowtypes.Sliding(2*s, s/2))},
		"empty-cut":     {fn: sum, cfg: withEmpty(2, windowtypes.Tumbling(s/2))},
		"empty-session": {fn: sum, cfg: withEmpty(3, windowtypes.Tumbling(s/2), session)},
	} {
		t.Run(name, func(t *testing.T) { job.goesOnAfter(t, name, v2Disorder(), 400) })
	}
}

func TestGatheredCorrectionsOfVersion2GoOn(t *testing.T) {
	// A restore starts the period again, so the clock moves by whole ones. The snapshot is from just before a move.
	const period, between = time.Second, 50
	var script []v2Event
	for i, e := range v2Disorder() {
		if script = append(script, e); i%between == between-1 {
			script = append(script, v2Wait(period))
		}
	}
	fixed := v2Late(windowtypes.Sliding(12*time.Second, 2*time.Second))
	for name, cfg := range map[string]tidemark.Config{"gathered-mixed": v2Mixed(), "gathered-fixed": fixed} {
		cfg.CorrectEvery = period
		t.Run(name, func(t *testing.T) {
			v2Job{fn: aggregate.Sum[int64](), cfg: cfg}.goesOnAfter(t, name, script, 8*(between+1)-6)
		})
	}
}

func TestIdleSourcesOfVersion2GoOn(t *testing.T) {
	const s = time.Second
	var script []v2Event
	send := func(events []v2Event, sources ...string) {
		for i, e := range events {
			e.Source = sources[i%len(sources)]
			if script = append(script, e); i%10 == 9 {
				script = append(script, v2Wait(s))
			}
		}
	}
	wait := func(seconds int) int {
		for range seconds {
			script = append(script, v2Wait(s))
		}
		return len(script)
	}
	events, cuts := v2Disorder(), map[string]int{}
	send(events[:300], "east", "west", "north")
	send(events[300:360], "east", "west")
	send(events[360:380], "east")
	cuts["idle-source"] = len(script) // north is idle, and west is on its way there
	send(events[380:420], "east")
	wait(7)
	// After this late event the quiet goes on from the watermark, which has overtaken all sources.
	send([]v2Event{{Key: "k9", At: events[419].At - eventtime.Unix(9), Value: 1}}, "east")
	cuts["idle-input"] = wait(2)
	wait(5)
	send(events[480:], "east", "west", "north")

	cfg := v2Late(windowtypes.Tumbling(s), windowtypes.Session(2*s))
	cfg.Watermark = watermark.Config{Strategy: watermark.Adaptive(0.8, s/2, 20*s), Idle: 5 * s, SourceIdle: 4 * s}
	job := v2Job{fn: aggregate.Sum[int64](), cfg: cfg, options: v2Options{tidemark.WithSource(v2Event.source)}}
	for name, cut := range cuts {
		t.Run(name, func(t *testing.T) { job.goesOnAfter(t, name, script, cut) })
	}
}

func TestADirectoryOfMixedWindowsOfVersion2GoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := v2Job{fn: aggregate.Sum[int64](), cfg: v2Mixed(), onDropped: true}
		events, unbroken, resumed := v2Disorder(), job.start(t), job.start(t)
		unbroken.play(t, events, true)
		stored, notes := v2Fixture(t, "directory-mixed", func(path string) v2Notes {
			run, state := job.start(t), filepath.Join(path, "state")
			dir, _, err := checkpoint.Open(state, run.v2Pipeline)
			require.NoError(t, err)
			for _, taken := range []int{400, 401, 402, 445} {
				run.play(t, events[run.Taken():taken], false)
				require.NoError(t, dir.Save([]byte(strconv.Itoa(taken))))
			}
			require.NoError(t, dir.Close())
			require.NoError(t, os.Remove(filepath.Join(state, "lock")))
			return run.notes(unbroken)
		})
		deltas, err := filepath.Glob(filepath.Join(stored, "state", "checkpoint.*"))
		require.NoError(t, err)
		require.Len(t, deltas, 3)

		copied := t.TempDir()
		require.NoError(t, os.CopyFS(copied, os.DirFS(filepath.Join(stored, "state"))))
		dir, position, err := checkpoint.Open(copied, resumed.v2Pipeline)
		require.NoError(t, err)
		require.NoError(t, dir.Close())
		require.Equal(t, "445", string(position))
		resumed.play(t, events[445:], true)
		resumed.requireRestOf(t, unbroken, notes)
	})
}
