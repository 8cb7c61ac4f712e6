package slicer_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

type decades struct{}

func (decades) Around(t eventtime.Time) eventtime.Interval {
	start := t - t%eventtime.Unix(10)
	return eventtime.Interval{Start: start, End: start + eventtime.Unix(10)}
}

func everyKindOfWindow() *slicer.Operator[string, int64, int64] {
	return summing(slicer.Config{Lateness: time.Minute, EmptyWindows: 3, EvictAfter: time.Hour},
		windowtypes.Tumbling(time.Second), windowtypes.Sliding(20*time.Second, 7*time.Second).Offset(time.Second),
		windowtypes.Calendar(windowtypes.Day, nil), windowtypes.Band(eventtime.Unix(30), eventtime.MaxTime),
		windowtypes.Custom("decades", decades{}), windowtypes.Session(3*time.Second), windowtypes.Count(4, 3), windowtypes.Marker())
}

// midStream has pages, held events, an added and a removed definition, and
// owes corrections and retractions. It must stay as it is: testdata holds its snapshots.
func midStream(t *testing.T) *slicer.Operator[string, int64, int64] {
	op := everyKindOfWindow()
	for second := range int64(120) {
		if second%17 < 12 {
			_, err := op.Add([]string{"a", "a", "b"}[second%3], eventtime.Unix(second), second)
			require.NoError(t, err)
		}
	}
	for _, second := range []int64{15, 90} {
		_, err := op.Mark("a", eventtime.Unix(second))
		require.NoError(t, err)
	}
	for _, added := range []windowtypes.Definition{windowtypes.Tumbling(time.Hour), windowtypes.Count(2, 2), windowtypes.Session(time.Second)} {
		_, err := op.AddWindow(added)
		require.NoError(t, err)
	}
	require.NoError(t, op.RemoveWindow(8))
	op.Advance(eventtime.Unix(100), nil)
	addAt(op, 64, 66, 5)
	return op
}

func finish(op *slicer.Operator[string, int64, int64]) string {
	var log strings.Builder
	addAt(op, 83, 125, 130, 131)
	op.Flush(func(r row) { fmt.Fprintln(&log, r.Window, r.Key, r.Start, r.End, r.Seq, r.Kind, r.Empty, r.Value) })
	fmt.Fprintf(&log, "%+v\n", op.Stats().Outcomes)
	return log.String()
}

func save(t *testing.T, op interface{ Snapshot(io.Writer) error }) []byte {
	var saved bytes.Buffer
	require.NoError(t, op.Snapshot(&saved))
	return saved.Bytes()
}

// The files in testdata were written by a release. Never write them again.
func TestAVersion1SnapshotOpens(t *testing.T) {
	saved, err := os.ReadFile("testdata/operator-v1.snapshot")
	require.NoError(t, err)
	op := everyKindOfWindow()
	require.NoError(t, op.Restore(bytes.NewReader(saved)))
	got := finish(op)
	// That release counted the two events that its added definitions had left out as late.
	require.Equal(t, strings.Replace(finish(midStream(t)), "Late:0 PartlyDropped:4", "Late:2 PartlyDropped:2", 1), got)
	for _, kind := range []string{"retract", "late", "partial"} {
		require.Contains(t, got, kind)
	}
}

func TestADamagedSnapshotSaysHowAndChangesNothing(t *testing.T) {
	good, op := save(t, midStream(t)), everyKindOfWindow()
	addAt(op, 1)
	before := save(t, op)
	for i := range good {
		require.ErrorIs(t, op.Restore(bytes.NewReader(good[:i])), snapshot.ErrTruncated)
		damaged := bytes.Clone(good)
		damaged[i] ^= 0x10
		require.ErrorIs(t, op.Restore(bytes.NewReader(damaged)), snapshot.ErrCorrupt)
	}
	broken := errors.New("the disk is gone")
	require.ErrorIs(t, op.Restore(iotest.ErrReader(broken)), broken)
	require.Equal(t, before, save(t, op))
}

func TestASnapshotOfAnotherJobIsRefused(t *testing.T) {
	saved := save(t, summing(slicer.Config{}, seconds))
	otherKey, err := slicer.New[int](aggregate.Sum[int64](), over(seconds))
	require.NoError(t, err)
	otherFunction, err := slicer.New[string](aggregate.Max[int64](), over(seconds))
	require.NoError(t, err)
	for _, other := range []interface{ Restore(io.Reader) error }{
		otherKey, otherFunction,
		summing(slicer.Config{}, seconds.Offset(1)),
		summing(slicer.Config{Lateness: 1}, seconds),
		summing(slicer.Config{Final: true}, seconds),
	} {
		require.ErrorIs(t, other.Restore(bytes.NewReader(saved)), snapshot.ErrOtherJob)
	}
	require.NoError(t, summing(slicer.Config{Limits: slicer.Limits{Keys: 5}}, seconds).Restore(bytes.NewReader(saved)))
}

func TestAKeyWithoutACodecWritesNothing(t *testing.T) {
	op, err := slicer.New[*int](aggregate.Sum[int](), over(seconds))
	require.NoError(t, err)
	_, err = op.Add(new(int), 0, 1)
	require.NoError(t, err)
	var saved bytes.Buffer
	require.ErrorIs(t, op.Snapshot(&saved), snapshot.ErrNoCodec)
	require.Zero(t, saved.Len())
}
