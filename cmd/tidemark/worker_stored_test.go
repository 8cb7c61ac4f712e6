package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tidemark/tidemark/internal/testkit/fixture"
)

// From version 2 on, a checkpoint names its input by the topic's random ID or the stream's creation time, so it opens on
// no other broker. These fixtures are therefore all that a broker had on its disk: the input, the outputs and the checkpoints.

// kafkaInDir starts a broker on what dir holds, if anything, and stops it at the end of the test. Its next starts at the first output.
func kafkaInDir(t *testing.T, dir string) testBroker {
	return onKafka(t, kfake.DataDir(dir), kfake.BrokerConfigs(map[string]string{"log.retention.ms": "-1"})) // a fixture's records grow old
}

// natsInDir is kafkaInDir for NATS.
func natsInDir(t *testing.T, dir string) testBroker {
	b, _ := tripsOnNATS(t, dir)
	b.command = append(b.command, "--session-timeout", "2s") // a worker looks for partitions eight times in that
	return b
}

// The releases that brought versions 2 and 3 wrote these groups, so the job and the messages must stay as they are. Partition 0 has
// published results, and has open windows in a base and a delta. Partition 1 has published a dead letter, and in version 2 its guard holds its first two events.
func TestAStoredGroupGoesOn(t *testing.T) {
	const unreadable = `{"t":1714564801000,"zone":"x","fare":"much"}`
	job := strings.Fields("--group fares --time t --key zone --window 10s --agg count,sum(fare) --delay 1s --max-ahead 1h --commit-every 50ms --log-level debug")
	before := [][]string{
		{trip(1, "a", 1), trip(2, "b", 2), trip(3, "c", 4), trip(12, "a", 8), trip(13, "b", 16), trip(14, "c", 32)},
		{unreadable, trip(11, "x", 64), trip(12, "y", 128)},
	}
	after := [][]string{
		{trip(15, "a", 256), trip(30, "a", 1), trip(31, "b", 1), trip(32, "c", 1)},
		{trip(13, "z", 512), trip(14, "x", 1024), trip(30, "x", 1), trip(31, "y", 1), trip(32, "z", 1)},
	}
	row := func(zone string, start, count, sum int) string {
		return fmt.Sprintf(`{"window":"10s","key":%q,"start":"2024-05-01T12:00:%02dZ","end":"2024-05-01T12:00:%02dZ","kind":"on_time","count":%d,"sum(fare)":%d}`,
			zone, start, start+10, count, sum)
	}
	// A partition that started afresh would publish one of the first four again.
	want := []string{
		row("a", 0, 1, 1), row("b", 0, 1, 2), row("c", 0, 1, 4), unreadable,
		row("a", 10, 2, 264), row("b", 10, 1, 16), row("c", 10, 1, 32), row("x", 10, 2, 1088), row("y", 10, 1, 128), row("z", 10, 1, 512),
	}
	finish := func(t *testing.T, b testBroker) {
		b.publish(0, after[0]...)
		b.publish(1, after[1]...)
		startWorker(t, b.command, job).await(t, "partition taken")
		require.ElementsMatch(t, want, b.values(len(want)))
	}

	t.Run("unbroken", func(t *testing.T) {
		b := kafkaInDir(t, t.TempDir())
		b.publish(0, before[0]...)
		b.publish(1, before[1]...)
		finish(t, b)
	})
	for name, broker := range map[string]struct {
		start func(*testing.T, string) testBroker
		// These are the positions that the first worker commits. Kafka counts in each partition, and NATS in the stream.
		base, other, delta int
	}{
		"v2-kafka": {kafkaInDir, 5, 3, 6}, "v2-nats": {natsInDir, 6, 9, 10},
		"v3-kafka": {kafkaInDir, 5, 3, 6}, "v3-nats": {natsInDir, 6, 9, 10},
	} {
		t.Run(name, func(t *testing.T) {
			stored := fixture.Bytes(t, "worker/"+name+".zip", func() []byte {
				dir := t.TempDir()
				require.True(t, t.Run("first worker", func(t *testing.T) { // at whose end the broker stops
					b := broker.start(t, dir)
					b.publish(0, before[0][:5]...)
					b.publish(1, before[1]...)
					worker := startWorker(t, b.command, job)
					worker.await(t, fmt.Sprintf("committed.* partition=0 position=%d ", broker.base))
					worker.await(t, fmt.Sprintf("committed.* partition=1 position=%d ", broker.other))
					b.publish(0, before[0][5])
					worker.await(t, fmt.Sprintf("committed.* partition=0 position=%d .*delta=true", broker.delta))
					worker.cancel()
					worker.requireEnd(t, 0, "partition handed over")
				}))
				var packed bytes.Buffer
				w := zip.NewWriter(&packed)
				require.NoError(t, errors.Join(w.AddFS(os.DirFS(dir)), w.Close()))
				return packed.Bytes()
			})
			files, err := zip.NewReader(bytes.NewReader(stored), int64(len(stored)))
			require.NoError(t, err)
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, files))
			finish(t, broker.start(t, dir))
		})
	}
}
