package checkpoint_test

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/internal/testkit/fixture"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// pushAndDie pushes each event by itself, and ends the service as a kill would, with no checkpoint.
func pushAndDie[E, R any](t *testing.T, path string, p *tidemark.Pipeline[E, int64, R], events ...E) (results []slicer.Result[int64, R]) {
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	svc, err := checkpoint.Serve(ctx, path, p, func(r slicer.Result[int64, R]) error { results = append(results, r); return nil })
	require.NoError(t, err)
	for _, e := range events {
		require.NoError(t, svc.Push(ctx, e))
	}
	_, err = svc.Peek(ctx, 0)
	kill()
	require.NoError(t, errors.Join(err, ignoring(svc.Wait(t.Context()), context.Canceled)))
	return results
}

func recoverAndFinish[E, R any](t *testing.T, path string, p *tidemark.Pipeline[E, int64, R], options ...checkpoint.Option) (results []slicer.Result[int64, R]) {
	svc, err := checkpoint.Serve(t.Context(), path, p, func(r slicer.Result[int64, R]) error { results = append(results, r); return nil }, options...)
	require.NoError(t, err)
	require.NoError(t, svc.Finish(t.Context()))
	return results
}

func contents(t *testing.T, path string) map[string]string {
	entries, err := os.ReadDir(path)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(path, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func inMemory(t *testing.T, path string) *fakeFolder {
	folder := newFakeFolder()
	for name, data := range contents(t, path) {
		folder.names[name] = &fakeData{present: []byte(data)}
	}
	return folder
}

func copied(t *testing.T, path string) string {
	other := t.TempDir()
	require.NoError(t, os.CopyFS(other, os.DirFS(path)))
	return other
}

func TestADirectoryHasOneServiceAtATime(t *testing.T) {
	path := t.TempDir()
	svc, err := checkpoint.Serve(t.Context(), path, newSums(t, 1), discard)
	require.NoError(t, err)
	_, err = checkpoint.Serve(t.Context(), path, newSums(t, 1), discard)
	require.ErrorContains(t, err, "another process is using it")
	require.NoError(t, errors.Join(svc.Push(t.Context(), event{1, 2, 3}), svc.Stop(t.Context())))

	_, _, err = checkpoint.Open(path, newSums(t, 1))
	require.ErrorContains(t, err, "checkpoint.Serve opens")
	require.Len(t, recoverAndFinish(t, path, newSums(t, 1)), 1)
	_, err = checkpoint.Serve(t.Context(), path, newSums(t, 1), discard)
	require.ErrorIs(t, err, tidemark.ErrFinished)
}

func TestOnlyTheLastRecordMayBeTorn(t *testing.T) {
	const name = "log.00000001"
	path := t.TempDir()
	pushAndDie(t, path, newSums(t, 1), event{1, 1, 1}, event{1, 1, 1})
	log := []byte(contents(t, path)[name])
	zeroed := inMemory(t, path)
	clear(zeroed.names[name].present[len(log)/2-2:])
	_, err := serveOn(t.Context(), zeroed, newSums(t, 1), live.Durability{}, discard)
	require.ErrorIs(t, err, snapshot.ErrCorrupt, "zeros from within one record to the end of the next")

	for at := range log {
		flipped := slices.Clone(log)
		flipped[at] ^= 4
		for _, damaged := range [][]byte{slices.Clone(log[:at]), flipped} {
			folder, p := inMemory(t, path), newSums(t, 1)
			folder.names[name].present = damaged
			svc, err := serveOn(t.Context(), folder, p, live.Durability{}, discard)
			if len(damaged) == len(log) && at < len(log)/2 {
				require.ErrorIs(t, err, snapshot.ErrCorrupt, "byte %d", at)
				require.ErrorContains(t, err, name)
				require.Equal(t, flipped, folder.names[name].present)
				continue
			}
			require.NoError(t, err, "byte %d", at)
			require.Equal(t, int64(at/(len(log)/2)), p.Taken())
			require.NoError(t, svc.Stop(t.Context()))
		}
	}
}

func TestAMissingFileIsNamedAndNothingIsOverwritten(t *testing.T) {
	path := t.TempDir()
	pushAndDie(t, path, newSums(t, 1), event{1, 1, 1})
	first := contents(t, path)
	pushAndDie(t, path, newSums(t, 1), event{1, 1, 1})
	for _, name := range []string{"checkpoint", "log.00000002"} {
		damaged := copied(t, path)
		require.NoError(t, os.Remove(filepath.Join(damaged, name)))
		before := contents(t, damaged)
		_, err := checkpoint.Serve(t.Context(), damaged, newSums(t, 1), discard)
		assert.ErrorIs(t, err, snapshot.ErrCorrupt)
		assert.ErrorContains(t, err, "the file "+name)
		assert.Equal(t, before, contents(t, damaged))
	}

	cut := copied(t, path)
	require.NoError(t, os.Truncate(filepath.Join(cut, "checkpoint"), 300))
	_, err := checkpoint.Serve(t.Context(), cut, newSums(t, 1), discard)
	assert.ErrorContains(t, err, "the file checkpoint: ")

	// These are the files of before the second start, and so the first segment lacks the record that ends it.
	for _, name := range []string{"checkpoint", "log.00000001"} {
		require.NoError(t, os.WriteFile(filepath.Join(path, name), []byte(first[name]), 0o666))
	}
	_, err = checkpoint.Serve(t.Context(), path, newSums(t, 1), discard)
	assert.ErrorContains(t, err, "log.00000001 has lost its end")
}

func TestASinkThatDoesNotFitTheDirectoryIsRefused(t *testing.T) {
	path := t.TempDir()
	events := []event{{1, 0, 1}, {1, 1, 1}, {1, 2, 1}, {1, 10, 1}, {1, 11, 1}}
	require.Len(t, pushAndDie(t, path, newSums(t, 1, windowtypes.Tumbling(time.Second)), events...), 3)
	serve := func(after int64) error {
		svc, err := checkpoint.Serve(t.Context(), path, newSums(t, 1, windowtypes.Tumbling(time.Second)), discard, checkpoint.After(after))
		if err != nil {
			return err
		}
		return svc.Stop(t.Context())
	}
	require.ErrorContains(t, serve(4), "has given only 3")
	require.NoError(t, serve(1))
	require.ErrorContains(t, serve(1), "cannot be made again")
	require.NoError(t, serve(3))
}

func TestAChangedJobAdoptsALog(t *testing.T) {
	path, tumbling, session := t.TempDir(), windowtypes.Tumbling(4*time.Second), windowtypes.Session(2*time.Second)
	events := slices.Concat(randomPushes(rand.New(rand.NewPCG(3, 3)), 20)...)
	before := pushAndDie(t, path, newSums(t, 1, tumbling, session), events...)

	_, err := checkpoint.Serve(t.Context(), path, newSums(t, 2, session), func(result) error { return assert.AnError })
	require.ErrorIs(t, err, snapshot.ErrOtherJob)
	require.ErrorContains(t, err, "checkpoint.Adopting")

	want := finish(t, newSums(t, 1, session), events)
	require.Equal(t, want, recoverAndFinish(t, copied(t, path), newSums(t, 2, session), checkpoint.Adopting()))
	had := len(slices.DeleteFunc(slices.Clone(before), func(r result) bool { return r.Index == 0 }))
	require.Equal(t, want[had:], recoverAndFinish(t, path, newSums(t, 2, session), checkpoint.Adopting(), checkpoint.After(int64(len(before)))))
}

func TestTheResultsOfARemovedDefinitionDoNotStrandASink(t *testing.T) {
	path, hour := t.TempDir(), windowtypes.Tumbling(time.Hour)
	require.NotEmpty(t, pushAndDie(t, path, newSums(t, 1, windowtypes.Tumbling(time.Second), hour), event{1, 0, 1}, event{1, 1, 1}, event{1, 10, 1}))
	svc, err := checkpoint.Serve(t.Context(), path, newSums(t, 1, hour), discard, checkpoint.Adopting(), checkpoint.After(0))
	require.NoError(t, err)
	require.NoError(t, svc.Stop(t.Context()))
	require.Len(t, recoverAndFinish(t, path, newSums(t, 1, hour), checkpoint.After(0)), 1)
}

func TestEventsThatTheLogHasNotTakenAreNotReported(t *testing.T) {
	cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Hour)}}
	p, err := tidemark.New(event.time, event.key, event.value, slicer.Dedupe(func(int64) string { return "id" }, aggregate.Sum[int64]()), cfg,
		tidemark.OnDuplicate(func(event) { t.Error("it was reported") }))
	require.NoError(t, err)
	folder := newFakeFolder()
	svc, err := serveOn(t.Context(), folder, p, live.Durability{}, discard)
	require.NoError(t, err)
	folder.failIn(1, false)
	require.ErrorIs(t, svc.Push(t.Context(), []event{{1, 1, 1}, {1, 1, 1}}), errDisk)
}

func TestServeTakesOverADirectoryOfOpen(t *testing.T) {
	path, p := t.TempDir(), newSums(t, 1)
	dir, _, err := checkpoint.Open(path, p)
	require.NoError(t, err)
	for range 2 {
		feed(t, p, event{1, 1, 10})
		require.NoError(t, dir.Save([]byte("here")))
	}
	require.NoError(t, dir.Close())
	pushAndDie(t, path, newSums(t, 1), event{1, 1, 1})
	require.Equal(t, int64(21), recoverAndFinish(t, path, newSums(t, 1), checkpoint.After(0))[0].Value)
}

func TestDropsAndDuplicatesAreReportedOnceAndALogOutlivesItsEventType(t *testing.T) {
	type wider struct {
		event
		next *wider
	}
	for shards := range 2 {
		var reported []event
		fn := slicer.Dedupe(func(value int64) string { return strconv.FormatInt(value, 10) }, aggregate.Sum[int64]())
		cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Second)}, Watermark: watermark.Config{Strategy: watermark.Ascending()}, Shards: shards + 1}
		p, err := tidemark.New(event.time, event.key, event.value, fn, cfg,
			tidemark.OnDropped(func(e event, _ slicer.Outcome, _ error) { reported = append(reported, e) }),
			tidemark.OnDuplicate(func(e event) { reported = append(reported, e) }))
		require.NoError(t, err)
		path := t.TempDir()
		svc, err := checkpoint.Serve(t.Context(), path, p, discard)
		require.NoError(t, err)
		require.NoError(t, svc.Push(t.Context(), event{1, 1, 1}, event{1, 2, 2}, event{1, 3, 3}, event{1, 3, 3}, event{1, 0, 4}))
		require.Equal(t, []event{{1, 3, 3}, {1, 0, 4}}, reported, "before the push returns")
		killed := copied(t, path)
		require.NoError(t, svc.Stop(t.Context()))

		heir, err := tidemark.New(wider.time, wider.key, wider.value, fn, cfg,
			tidemark.OnDropped(func(wider, slicer.Outcome, error) { t.Error("a drop was reported again") }),
			tidemark.OnDuplicate(func(e wider) { t.Error("a duplicate was reported again", e.next) }))
		require.NoError(t, err)
		require.Len(t, recoverAndFinish(t, killed, heir), 3)
		require.Equal(t, slicer.Outcomes{OnTime: 3, Dropped: 1, Duplicate: 1}, heir.Stats().Outcomes)
	}
}

func TestAJoinOfEventsRecoversUnderTheLatenessThatItHad(t *testing.T) {
	newJoin := func(lateness time.Duration) *tidemark.Pipeline[tidemark.Either[event, event], int64, tidemark.Joined[event, event]] {
		stream := tidemark.NewStream(event.time, event.key, watermark.Config{Strategy: watermark.Bounded(3 * time.Second)})
		p, err := tidemark.IntervalJoin(stream, stream, 4*time.Second, 0, tidemark.OuterJoin, tidemark.Config{Lateness: lateness})
		require.NoError(t, err)
		return p
	}
	var events []tidemark.Either[event, event]
	for _, e := range slices.Concat(randomPushes(rand.New(rand.NewPCG(4, 4)), 15)...) {
		events = append(events, [...]func(event) tidemark.Either[event, event]{tidemark.Left[event, event], tidemark.Right[event, event]}[e.Value%2](e))
	}
	path := t.TempDir()
	before := pushAndDie(t, path, newJoin(0), events...)
	require.NotEmpty(t, before)
	require.Equal(t, before, recoverAndFinish(t, path, newJoin(time.Hour), checkpoint.Adopting())[:len(before)])
}

// fragile cannot be stored if it is negative.
type fragile int64

func (f *fragile) UnmarshalBinary(data []byte) error { *f = fragile(data[0]); return nil }

func (f *fragile) MarshalBinary() ([]byte, error) {
	if *f < 0 {
		return nil, assert.AnError
	}
	return []byte{byte(*f)}, nil
}

func TestWhatCannotBeLoggedIsRefused(t *testing.T) {
	cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Hour)}}
	pointers, err := tidemark.New(event.time, event.key, func(e event) *event { return &e }, aggregate.Count[*event](), cfg)
	require.NoError(t, err)
	_, err = checkpoint.Serve(t.Context(), t.TempDir(), pointers, discard)
	require.ErrorIs(t, err, snapshot.ErrNoCodec)

	boxed := aggregate.Map(aggregate.Sum[int64](), func(sum int64) *int64 { return &sum })
	results, err := tidemark.New(event.time, event.key, event.value, boxed, cfg)
	require.NoError(t, err)
	top, err := tidemark.Top(results, 1, func(a, b slicer.Result[int64, *int64]) int { return cmp.Compare(*a.Value, *b.Value) })
	require.NoError(t, err)
	_, err = checkpoint.Serve(t.Context(), t.TempDir(), top, func(slicer.Result[int64, *int64]) error { return nil })
	require.ErrorIs(t, err, snapshot.ErrNoCodec, "a top keeps results")

	last, err := tidemark.New(event.time, event.key, event.value, aggregate.Map(aggregate.Over(func(v int64) *int64 { return &v }, aggregate.Last[*int64]()), func(v *int64) int64 { return *v }), cfg)
	require.NoError(t, err)
	_, err = checkpoint.Serve(t.Context(), t.TempDir(), last, discard)
	require.ErrorIs(t, err, snapshot.ErrNoCodec, "the accumulator")

	path := t.TempDir()
	p, err := tidemark.New(event.time, event.key, func(e event) fragile { return fragile(e.Value) }, aggregate.Count[fragile](), cfg)
	require.NoError(t, err)
	svc, err := checkpoint.Serve(t.Context(), path, p, discard)
	require.NoError(t, err)
	require.ErrorIs(t, svc.Push(t.Context(), event{1, 1, 1}, event{1, 1, -1}), assert.AnError)
	require.NoError(t, svc.Push(t.Context(), event{1, 1, 1}))
	killed := copied(t, path)
	require.NoError(t, svc.Stop(t.Context()))
	require.Equal(t, int64(1), recoverAndFinish(t, killed, p)[0].Value)
}

func TestWaitingPushesShareASyncAndMayGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder, p, proceed := newFakeFolder(), newSums(t, 1, windowtypes.Tumbling(time.Second)), make(chan struct{})
		svc, err := serveOn(t.Context(), folder, p, live.Durability{}, func(result) error { <-proceed; return nil })
		require.NoError(t, err)
		require.NoError(t, svc.Push(t.Context(), []event{{1, 0, 1}, {1, 1, 1}, {1, 6, 1}}))
		synctest.Wait()

		var pushing sync.WaitGroup
		for range 20 {
			pushing.Go(func() { assert.NoError(t, svc.Push(t.Context(), []event{{1, 6, 1}})) })
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err = svc.Push(impatient, []event{{1, 6, 1}})
		require.ErrorIs(t, err, tidemark.ErrUnconfirmed)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		before := folder.changes
		close(proceed)
		pushing.Wait()
		synctest.Wait()
		assert.Equal(t, before+2, folder.changes, "one write and one sync")
		assert.Equal(t, int64(24), p.Taken())
		require.NoError(t, svc.Stop(t.Context()))
	})
}

func TestAnAnswerWaitsForTheDisk(t *testing.T) {
	folder := newFakeFolder()
	ask := func() (int64, error) {
		svc, err := serveOn(t.Context(), folder, newSums(t, 1, windowtypes.Trailing(time.Minute)), live.Durability{}, discard)
		require.NoError(t, err)
		sum, err := svc.PushAndQuery(t.Context(), event{1, 1, 1}, time.Minute)
		require.NoError(t, err)
		folder.failIn(1, false)
		_, err = svc.PushAndQuery(t.Context(), event{1, 1, 100}, time.Minute)
		require.ErrorIs(t, svc.Wait(t.Context()), errDisk)
		return sum, err
	}
	for want := range int64(2) {
		sum, err := ask()
		require.ErrorIs(t, err, tidemark.ErrUnconfirmed)
		require.Equal(t, want+1, sum)
	}
}

func TestTheDirectoryDoesNotGrowWithAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder, largest := newFakeFolder(), 0
		svc, err := serveOn(t.Context(), folder, newSums(t, 1, windowtypes.Tumbling(10*time.Second)), live.Durability{}, discard)
		require.NoError(t, err)
		for _, push := range randomPushes(rand.New(rand.NewPCG(5, 5)), 3000) {
			require.NoError(t, svc.Push(t.Context(), push))
			synctest.Wait()
			largest = max(largest, folder.size())
		}
		require.NoError(t, svc.Stop(t.Context()))
		require.Less(t, largest, 6*len(folder.names["checkpoint"].present))
	})
}

func TestIDsAndStagesAreSavedAsDeltas(t *testing.T) {
	cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Second)}, Watermark: watermark.Config{Strategy: watermark.Ascending()}, Lateness: time.Hour}
	must := func(p *sums, err error) *sums {
		require.NoError(t, err)
		return p
	}
	plain := must(tidemark.New(event.time, event.key, event.value, aggregate.Sum[int64](), cfg))
	ids := slicer.Dedupe(func(value int64) string { return strconv.FormatInt(value, 10) }, aggregate.Sum[int64]())
	oneKey := func(int64) int64 { return 0 }
	for name, p := range map[string]*sums{
		"ids":               must(tidemark.New(event.time, func(event) int64 { return 0 }, event.value, ids, cfg)),
		"top":               must(tidemark.Top(plain, 3, func(a, b result) int { return cmp.Compare(a.Value, b.Value) })),
		"roll-up":           must(tidemark.Rollup(plain, oneKey, aggregate.Sum[int64](), windowtypes.Tumbling(time.Minute))),
		"roll-up, in order": must(tidemark.Rollup(plain, oneKey, aggregate.Sum[int64](), windowtypes.Count(5, 5))),
	} {
		path := t.TempDir()
		dir, _, err := checkpoint.Open(path, p)
		require.NoError(t, err)
		for i := range int64(2000) {
			if feed(t, p, event{i, i / 500, i}); i == 1997 {
				require.NoError(t, dir.Save(nil))
			}
		}
		feed(t, p, event{1, 0, 5000})
		require.NoError(t, errors.Join(dir.Save(nil), dir.Close()))
		base, deltas := sizes(t, path)
		assert.Less(t, deltas[0], base/15, name)
	}
}

// storedJob has most of what a log can hold.
func storedJob(t *testing.T) *sums {
	return randomJob{dedupe: true, sources: true, zones: true, markers: true, cfg: tidemark.Config{
		Windows:   []windowtypes.Definition{windowtypes.Session(4 * time.Second), windowtypes.Calendar(windowtypes.Day, nil), windowtypes.Marker()},
		Watermark: watermark.Config{Strategy: watermark.Bounded(2 * time.Second), MaxAheadOfClock: eventtime.Forever},
		Lateness:  8 * time.Second, Early: time.Hour, EarlyChanged: true,
	}}.pipeline(t)
}

func TestAStoredLogOpens(t *testing.T) {
	events := slices.Concat(randomPushes(rand.New(rand.NewPCG(6, 6)), 12)...)
	stored := fixture.Path(t, "v3-service", func(path string) {
		pushAndDie(t, path, storedJob(t), events[:30]...)
		pushAndDie(t, path, storedJob(t), events[30:]...)
	})
	p := storedJob(t)
	got, want := recoverAndFinish(t, copied(t, stored), p), finish(t, storedJob(t), events)
	require.Equal(t, [...]int64{int64(len(events)), int64(len(want))}, [...]int64{p.Taken(), checkpoint.Offset(p)})
	for i, r := range want[len(want)-len(got):] {
		got[i].Window = r.Window
		require.Equal(t, r, got[i])
	}
}
