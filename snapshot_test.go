package tidemark_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
)

var writeFixture = flag.Bool("write-fixture", false, "write the fixtures of a new snapshot version")

func fixtureConfig(shards int) tidemark.Config {
	return tidemark.Config{Shards: shards, Watermark: watermark.Config{Strategy: watermark.Ascending(), MaxAhead: time.Minute}}
}

// stoppedSnapshot has an undelivered result with an error, open windows and an event far ahead, which release 1 held back.
func stoppedSnapshot(t *testing.T, shards int) []byte {
	readings := []reading{
		{Key: "a", Seconds: 1, Value: math.MaxInt64}, {Key: "a", Seconds: 2, Value: 1},
		{Key: "d", Seconds: 11, Value: 1}, {Key: "c", Seconds: 12, Value: 2}, {Key: "b", Seconds: 13, Value: 3}, {Key: "a", Seconds: 900},
	}
	in := make(chan reading, len(readings))
	for _, r := range readings {
		in <- r
	}
	p := newSums(t, fixtureConfig(shards))
	require.Error(t, p.Run(t.Context(), tidemark.FromChan(in), func(result) error { return errors.New("not now") }))
	var saved bytes.Buffer
	require.NoError(t, p.Snapshot(&saved))
	return saved.Bytes()
}

func TestVersion1SnapshotsOpen(t *testing.T) {
	for _, shards := range []int{1, 3} {
		path := fmt.Sprintf("testdata/pipeline-v1-shards-%d.snapshot", shards)
		if *writeFixture {
			require.NoError(t, os.WriteFile(path, stoppedSnapshot(t, shards), 0o644))
		}
		saved, err := os.ReadFile(path)
		require.NoError(t, err)
		p := newSums(t, fixtureConfig(shards))
		require.NoError(t, p.Restore(bytes.NewReader(saved)))

		var got []string
		rest := []reading{{Key: "b", Seconds: 14, Value: 10}, {Key: "c", Seconds: 14, Value: 10}, {Key: "d", Seconds: 14, Value: 10}}
		for r, err := range p.Results(t.Context(), tidemark.FromSeq(slices.Values(rest))) {
			require.NoError(t, err)
			assert.Equal(t, len(got) == 0, errors.Is(r.Err, aggregate.ErrOverflow))
			got = append(got, brief(r))
		}
		assert.Equal(t, []string{"a 10s on_time 9223372036854775807", "d 20s on_time 11", "c 20s on_time 12", "b 20s on_time 13", "a 15m10s on_time 0"}, got)
		assert.Equal(t, slicer.Outcomes{OnTime: 9}, p.Stats().Outcomes)
	}
}

func TestAFailedRestoreSaysWhyAndChangesNothing(t *testing.T) {
	for _, shards := range []int{1, 3} {
		saved := stoppedSnapshot(t, shards)
		p := newSums(t, fixtureConfig(shards))
		var before, after bytes.Buffer
		require.NoError(t, p.Snapshot(&before))
		for i := range saved {
			require.ErrorIs(t, p.Restore(bytes.NewReader(saved[:i])), snapshot.ErrTruncated)
			damaged := slices.Clone(saved)
			damaged[i] ^= 1
			require.ErrorIs(t, p.Restore(bytes.NewReader(damaged)), snapshot.ErrCorrupt)
		}
		require.ErrorIs(t, p.Restore(bytes.NewReader(stoppedSnapshot(t, 2))), snapshot.ErrOtherJob)
		require.NoError(t, p.Snapshot(&after))
		assert.Equal(t, before, after)

		other := fixtureConfig(shards)
		other.Lateness = time.Second
		assert.ErrorIs(t, newSums(t, other).Restore(bytes.NewReader(saved)), snapshot.ErrOtherJob)
	}
}
