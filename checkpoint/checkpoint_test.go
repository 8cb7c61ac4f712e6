package checkpoint_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type (
	event  struct{ Key, Second, Value int64 }
	sums   = tidemark.Pipeline[event, int64, int64]
	result = slicer.Result[int64, int64]
)

func (e event) time() eventtime.Time { return eventtime.Unix(e.Second) }
func (e event) key() int64           { return e.Key }
func (e event) value() int64         { return e.Value }

func newSums(t require.TestingT, shards int, windows ...windowtypes.Definition) *sums {
	if windows == nil {
		windows = []windowtypes.Definition{windowtypes.Tumbling(time.Hour)}
	}
	p, err := tidemark.New(
		event.time, event.key, event.value,
		aggregate.Sum[int64](), tidemark.Config{Windows: windows, Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)}, Lateness: 10 * time.Second, Shards: shards})
	require.NoError(t, err)
	return p
}

func discard(result) error { return nil }

// feed adds events, and leaves the windows open.
func feed(t *testing.T, p *sums, events ...event) {
	svc, err := p.Serve(t.Context(), discard)
	require.NoError(t, err)
	require.NoError(t, errors.Join(svc.Push(t.Context(), events...), svc.Stop(t.Context())))
}

func finish(t *testing.T, p *sums, events []event) (results []result) {
	require.NoError(t, p.Run(t.Context(), tidemark.FromSeq(slices.Values(events)), func(r result) error { results = append(results, r); return nil }))
	return results
}

func everyKey(keys int64) (events []event) {
	for key := range keys {
		events = append(events, event{Key: key, Value: 1})
	}
	return events
}

func sizes(t *testing.T, path string) (base int64, deltas []int64) {
	entries, err := os.ReadDir(path)
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		if name := entry.Name(); name == "checkpoint" {
			base = info.Size()
		} else if name != "lock" {
			deltas = append(deltas, info.Size())
		}
	}
	return base, deltas
}

func TestEachCheckpointGoesOnAsTheUnbrokenRun(t *testing.T) {
	for seed := range uint64(6) {
		random, shards := rand.New(rand.NewPCG(seed, 0)), 1+int(seed%2)
		window := []windowtypes.Definition{windowtypes.Sliding(time.Minute, 10*time.Second), windowtypes.Session(20 * time.Second), windowtypes.Count(3, 3)}[seed%3]
		events := make([]event, 3000)
		for i := range events {
			events[i] = event{int64(i/10 + random.IntN(300)), int64(i/10 - random.IntN(20)), int64(i)}
		}
		want := finish(t, newSums(t, 1, window), events)

		path, p, delivered := t.TempDir(), newSums(t, shards, window), 0
		dir, position, err := checkpoint.Open(path, p)
		require.NoError(t, err)
		require.Nil(t, position)
		svc, err := p.Serve(t.Context(), func(result) error { delivered++; return nil })
		require.NoError(t, err)
		for some := range slices.Chunk(events, 150) {
			require.NoError(t, svc.Push(t.Context(), some...))
			taken, err := dir.SaveLive(t.Context(), svc, func(taken int64) []byte { return fmt.Append(nil, taken) })
			require.NoError(t, err)

			// What a kill would leave, with a draft that was cut short.
			left, heir := t.TempDir(), newSums(t, shards, window)
			require.NoError(t, os.CopyFS(left, os.DirFS(path)))
			require.NoError(t, os.WriteFile(filepath.Join(left, "checkpoint.new"), []byte("TIDE"), 0o666))
			open := checkpoint.Open[event, int64, int64]
			if random.IntN(2) == 0 {
				open, heir = checkpoint.Adopt[event, int64, int64], newSums(t, 3, window)
			}
			reopened, position, err := open(left, heir)
			require.NoError(t, err)
			require.NoError(t, reopened.Close())
			require.Equal(t, strconv.FormatInt(taken, 10), string(position))
			require.True(t, slices.Equal(want[delivered:], finish(t, heir, events[taken:])), "seed %d, after %d", seed, taken)
		}
		require.NoError(t, errors.Join(svc.Stop(t.Context()), dir.Close()))
	}
}

func TestDeltasAreSmallAndAreCompacted(t *testing.T) {
	path, p := t.TempDir(), newSums(t, 1)
	dir, _, err := checkpoint.Open(path, p)
	require.NoError(t, err)
	defer dir.Close()
	feed(t, p, everyKey(50_000)...)
	require.NoError(t, dir.Save(nil))
	feed(t, p, everyKey(500)...)
	require.NoError(t, dir.Save(nil))
	base, deltas := sizes(t, path)
	require.Len(t, deltas, 1)
	assert.Less(t, deltas[0], base/50)

	for range 8 {
		feed(t, p, everyKey(20_000)...)
		require.NoError(t, dir.Save(nil))
		_, deltas = sizes(t, path)
		assert.LessOrEqual(t, len(deltas), 4)
	}
}

// reopened returns the sum of all values in the directory's state.
func reopened(t *testing.T, path string) (total int64, position string) {
	p := newSums(t, 1)
	dir, where, err := checkpoint.Open(path, p)
	require.NoError(t, err)
	require.NoError(t, dir.Close())
	for _, r := range finish(t, p, nil) {
		total += r.Value
	}
	return total, string(where)
}

func TestOtherSavesLoseNoChange(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, meddle := range map[string]func(*sums, *checkpoint.Dir[event, int64, int64]){
		"a snapshot": func(p *sums, _ *checkpoint.Dir[event, int64, int64]) { require.NoError(t, p.Snapshot(io.Discard)) },
		"another directory": func(p *sums, _ *checkpoint.Dir[event, int64, int64]) {
			other, _, err := checkpoint.Open(t.TempDir(), p)
			require.NoError(t, err)
			require.NoError(t, errors.Join(other.Save(nil), other.Close()))
		},
		"a save that fails": func(p *sums, dir *checkpoint.Dir[event, int64, int64]) {
			svc, err := p.Serve(t.Context(), discard)
			require.NoError(t, err)
			assert.ErrorIs(t, dir.Save(nil), tidemark.ErrRunning)
			_, err = dir.SaveLive(cancelled, svc, nil)
			assert.ErrorIs(t, err, context.Canceled)
			assert.Panics(t, func() { _, _ = dir.SaveLive(t.Context(), svc, func(int64) []byte { panic("no position") }) })
			require.NoError(t, svc.Stop(t.Context()))
		},
	} {
		path, p := t.TempDir(), newSums(t, 1)
		dir, _, err := checkpoint.Open(path, p)
		require.NoError(t, err)
		feed(t, p, everyKey(100)...)
		require.NoError(t, dir.Save(nil))
		feed(t, p, event{Key: 7, Value: 1000})
		meddle(p, dir)
		require.NoError(t, errors.Join(dir.Save([]byte("here")), dir.Close()))
		assert.ErrorIs(t, dir.Save(nil), fs.ErrClosed)
		total, position := reopened(t, path)
		assert.Equal(t, "1100 here", fmt.Sprint(total, " ", position), name)
	}
}

func TestDamageIsNamedAndLeftOversDoNoHarm(t *testing.T) {
	path, p := t.TempDir(), newSums(t, 1)
	dir, _, err := checkpoint.Open(path, p)
	require.NoError(t, err)
	_, _, err = checkpoint.Open(path, p)
	assert.ErrorContains(t, err, "another process is using it")
	for _, keys := range []int64{1000, 1, 2} {
		feed(t, p, everyKey(keys)...)
		require.NoError(t, dir.Save(nil))
	}
	require.NoError(t, dir.Close())
	deltas, err := filepath.Glob(filepath.Join(path, "checkpoint.*"))
	require.NoError(t, err)
	require.Len(t, deltas, 2)
	first, err := os.ReadFile(deltas[0])
	require.NoError(t, err)
	opening := func(p *sums) error { _, _, err := checkpoint.Open(path, p); return err }

	assert.ErrorIs(t, opening(newSums(t, 2)), snapshot.ErrOtherJob)
	require.NoError(t, os.WriteFile(deltas[0], first[:len(first)/2], 0o666))
	assert.ErrorIs(t, opening(p), snapshot.ErrTruncated)
	require.NoError(t, os.Remove(deltas[0]))
	assert.ErrorContains(t, opening(p), filepath.Base(deltas[0])+" is missing")

	// A kill between a new base and the removal of the old deltas.
	require.NoError(t, os.WriteFile(deltas[0], first, 0o666))
	dir, _, err = checkpoint.Open(path, p)
	require.NoError(t, err)
	require.NoError(t, errors.Join(dir.Save(nil), dir.Close(), os.WriteFile(deltas[0], first, 0o666)))
	total, _ := reopened(t, path)
	assert.Equal(t, int64(1003), total)
}
