package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// testBroker has the input trips, in two partitions, for the group fares.
type testBroker struct {
	command []string
	publish func(partition int, events ...string)
	// next waits for the next result or dead letter, which on Kafka has a key.
	next func() (key, value string)
	// install stores checkpoints from a file of testdata/worker.
	install func()
}

type storedMessage struct {
	Name      string
	Partition int32
	Sequence  uint64
	Value     []byte
}

func storedMessages(t *testing.T, name string) (messages []storedMessage) {
	data, err := os.ReadFile("testdata/worker/" + name)
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		var m storedMessage
		require.NoError(t, json.Unmarshal(line, &m))
		messages = append(messages, m)
	}
	return messages
}

func onKafka(t *testing.T, options ...kfake.Opt) testBroker {
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(2, "trips", "fares.results", "fares.dead"))...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ConsumeTopics("fares.results", "fares.dead"), kgo.FetchMaxWait(50*time.Millisecond))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	produce := func(r kgo.Record) { require.NoError(t, client.ProduceSync(t.Context(), &r).FirstErr()) }
	return testBroker{
		command: []string{"kafka", "--brokers", cluster.ListenAddrs()[0], "--topic", "trips"},
		publish: func(partition int, events ...string) {
			for _, event := range events {
				produce(kgo.Record{Topic: "trips", Partition: int32(partition), Key: []byte("k"), Value: []byte(event), Timestamp: time.Date(2024, 5, 1, 12, 0, 1, 0, time.UTC)})
			}
		},
		next: func() (key, value string) {
			ctx, cancel := context.WithTimeout(t.Context(), workerPatience)
			defer cancel()
			var fetches kgo.Fetches
			for fetches.NumRecords() == 0 { // a poll may bring only the end of a transaction
				fetches = client.PollRecords(ctx, 1)
				require.NoError(t, fetches.Err())
			}
			return string(fetches.Records()[0].Key), string(fetches.Records()[0].Value)
		},
		install: func() {
			require.NoError(t, cluster.CreateTopic("fares.state", 2, map[string]string{"cleanup.policy": "compact"}))
			for _, m := range storedMessages(t, "v1-kafka.jsonl") {
				produce(kgo.Record{Topic: "fares.state", Partition: m.Partition, Key: []byte(m.Name), Value: m.Value})
			}
		},
	}
}

// tripsOnNATS starts a server on what dir holds, if anything. It leaves the group's own stream for the caller or a worker to make.
func tripsOnNATS(t *testing.T, dir string) (testBroker, jetstream.JetStream) {
	url, _ := startNATS(t, server.Options{StoreDir: dir})
	conn, err := nats.Connect(url, nats.Timeout(time.Minute))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	require.NoError(t, err)
	if _, err = js.Stream(t.Context(), "TRIPS"); errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "TRIPS", Subjects: []string{"trips.*"}})
	}
	require.NoError(t, err)
	var outputs jetstream.Consumer // made on first use, when that stream is there
	return testBroker{
		command: []string{"nats", "--server", url, "--subject", "trips", "--partitions", "2"},
		publish: func(partition int, events ...string) {
			for _, event := range events {
				_, err := js.Publish(t.Context(), fmt.Sprint("trips.", partition), []byte(event))
				require.NoError(t, err)
			}
		},
		next: func() (key, value string) {
			if outputs == nil {
				outputs, err = js.CreateConsumer(t.Context(), "TIDEMARK_fares", jetstream.ConsumerConfig{
					FilterSubjects: []string{"tidemark.fares.results.*", "tidemark.fares.dead.*"}, AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: time.Hour,
				})
				require.NoError(t, err)
			}
			msg, err := outputs.Next(jetstream.FetchMaxWait(workerPatience))
			require.NoError(t, err)
			return "", string(msg.Data())
		},
	}, js
}

func onNATS(t *testing.T) testBroker {
	b, js := tripsOnNATS(t, t.TempDir())
	_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "TIDEMARK_fares", Subjects: []string{"tidemark.fares.results.*", "tidemark.fares.dead.*", "tidemark.fares.checkpoint.*.*"}, AllowAtomicPublish: true, AllowMsgTTL: true,
	})
	require.NoError(t, err)
	store := func(subject string, data []byte) uint64 {
		ack, err := js.Publish(t.Context(), subject, data)
		require.NoError(t, err)
		return ack.Sequence
	}
	b.install = func() {
		last := uint64(0)
		for _, m := range storedMessages(t, "v1-nats.jsonl") {
			for last+1 < m.Sequence {
				last = store("tidemark.fares.checkpoint.9.filler", nil)
			}
			last = store(m.Name, m.Value)
		}
	}
	return b
}

func onEachBroker(t *testing.T, test func(*testing.T, testBroker)) {
	t.Run("kafka", func(t *testing.T) { test(t, onKafka(t)) })
	t.Run("nats", func(t *testing.T) { test(t, onNATS(t)) })
}

func (b testBroker) values(n int) (values []string) {
	for range n {
		_, value := b.next()
		values = append(values, value)
	}
	return values
}

func trip(second int, zone string, fare int) string {
	return fmt.Sprintf(`{"t":%d,"zone":%q,"fare":%d}`, 1714564800000+1000*second, zone, fare)
}

func tripRow(zone, values string) string {
	return `{"window":"10s","key":"` + zone + `","start":"2024-05-01T12:00:00Z","end":"2024-05-01T12:00:10Z","kind":"on_time",` + values + `}`
}

// The first release wrote these checkpoints. Partition 0 has an open window and an event
// that the guard holds. Partition 1 has learned a wrong name and unit from a message that it rejected.
func TestAGroupOfTheFirstReleaseGoesOn(t *testing.T) {
	onEachBroker(t, func(t *testing.T, b testBroker) {
		const wild = `{"t":1814564802000,"zone":"a","fare":99}`
		b.install()
		b.publish(0, trip(5, "a", 7), trip(1, "a", 2), `{"t":1714564802000,"zone":"a","fare":0.5}`, wild)
		b.publish(1, `{"T":1714564805,"zone":"b","fare":"much"}`)
		first := startWorker(t, b.command, workerJob)
		b.publish(0, trip(6, "a", 10), "noise")
		require.Equal(t, []string{"noise"}, b.values(1))
		first.cancel()
		first.requireEnd(t, 0, "partition handed over")

		b.publish(0, trip(20, "a", 1))
		b.publish(1, trip(1, "b", 1), trip(2, "b", 2), trip(20, "b", 4))
		startWorker(t, b.command, workerJob)
		require.ElementsMatch(t, []string{tripRow("a", `"count":4,"sum(fare)":19.5`), tripRow("b", `"count":2,"sum(fare)":3`)}, b.values(2))
	})
}

var keylessJob = strings.Fields("--group fares --time t --window 10s --agg sum(fare) --delay 1s --commit-every 20ms")

func TestANewGroupRepartitions(t *testing.T) {
	for name, test := range map[string]struct {
		flags string
		want  []string
	}{
		"no key": {"", []string{tripRow("", `"sum(fare)":20`)}},
		"a key":  {"--key zone --having sum(fare)>7", []string{tripRow("b", `"sum(fare)":8`)}},
		"top":    {"--key zone --top 2", []string{tripRow("b", `"sum(fare)":8`), tripRow("a", `"sum(fare)":6`)}},
	} {
		t.Run(name, func(t *testing.T) {
			onEachBroker(t, func(t *testing.T, b testBroker) {
				b.publish(0, trip(1, "a", 1), trip(2, "b", 4), trip(3, "c", 6), trip(20, "a", 1))
				b.publish(1, trip(1, "a", 5), trip(2, "b", 4), trip(20, "a", 1))
				startWorker(t, b.command, keylessJob, strings.Fields(test.flags))
				require.Equal(t, test.want, b.values(len(test.want)))
			})
		})
	}
}

func TestAKeyInTwoPartitionsStopsTheWorker(t *testing.T) {
	onEachBroker(t, func(t *testing.T, b testBroker) {
		for partition := range 2 {
			b.publish(partition, trip(1, "a", 1), trip(20, "a", 1))
		}
		startWorker(t, b.command, keylessJob, []string{"--key", "zone", "--keyed"}).requireEnd(t, 1, `also has the key "a"`)
	})
}

func TestAFilteredMessageFarAheadIsNoDeadLetter(t *testing.T) {
	for _, mode := range []string{"--keyed", "--repartition=1"} {
		b := onKafka(t)
		b.publish(0, trip(1, "a", 1), trip(2, "a", 2),
			`{"t":4102444800000,"zone":"test"}`, `{"t":253402300799000,"zone":"test"}`, `{"t":9223372036854,"zone":"test"}`,
			trip(3, "a", 4), trip(20, "a", 0))
		worker := startWorker(t, b.command, keylessJob, []string{mode, "--where", `zone != "test"`, "--max-ahead-of-clock", "1h", "--metrics", "127.0.0.1:0"})
		require.Equal(t, []string{tripRow("", `"sum(fare)":7`)}, b.values(1))
		require.NotRegexp(t, `(?m)^tidemark_dead_letters_total.* [1-9]`, worker.scrape(t))
		require.NotContains(t, worker.log(), "dead letters have begun")
	}
}

func TestTheOperatorsFlags(t *testing.T) {
	b := onKafka(t)
	job := slices.Concat(b.command, strings.Fields("--keyed --key zone --log-level debug"))
	startWorker(t, job, keylessJob, []string{"--from", "noon"}).requireEnd(t, 2, "want earliest, latest, or a time")
	b.publish(0, trip(1, "a", 1))
	first := startWorker(t, job, keylessJob, []string{"--from", "latest", "--accept-loss"})
	first.await(t, "partition taken.* partition=0 ")
	b.publish(0, trip(2, "a", 2))
	first.await(t, "committed.* partition=0 position=2 ")
	first.cancel()
	first.requireEnd(t, 0, "partition handed over")

	startWorker(t, job, keylessJob, []string{"--delay", "2s", "--stop-on-loss"}).requireEnd(t, 1, "give --adopt")
	startWorker(t, job, keylessJob, []string{"--delay", "2s", "--adopt"})
	b.publish(0, trip(20, "a", 4))
	require.Equal(t, []string{tripRow("a", `"sum(fare)":2`)}, b.values(1))
}

func TestRecordKeysAndTheBrokersColumns(t *testing.T) {
	for form, want := range map[string]string{"joined": "k\xffé", "json": `["k","é"]`} {
		b := onKafka(t)
		b.publish(0, `{"zone":"é"}`)
		startWorker(t, b.command, strings.Fields("--group fares --time _broker.time --key _broker.key --key zone --window 1s --delay 0s --early 20ms --commit-every 20ms --record-key "+form))
		key, value := b.next()
		require.Equal(t, want, key)
		require.JSONEq(t, `{"window":"1s","key":["k","é"],"start":"2024-05-01T12:00:01Z","end":"2024-05-01T12:00:02Z","kind":"early","count":1}`, value)
	}
}

func TestEachKeyHasItsOwnTimeAndZone(t *testing.T) {
	b := onKafka(t)
	b.publish(0,
		`{"t":"2025-05-01T10:00:00Z","tenant":"ahead","zone":"UTC"}`,
		`{"t":"2024-05-01T14:59:00Z","tenant":"tokyo","zone":"Asia/Tokyo"}`,
		`{"t":"2024-05-01T15:01:00Z","tenant":"tokyo","zone":"Asia/Tokyo"}`)
	startWorker(t, b.command, strings.Fields("--group fares --time t --key tenant --window calendar:day --zone-column zone --per-key --keyed --delay 1s --commit-every 20ms"))
	require.Equal(t, []string{
		`{"window":"calendar:day","key":"tokyo","start":"2024-04-30T15:00:00Z","end":"2024-05-01T15:00:00Z","kind":"on_time","count":1}`,
	}, b.values(1))
}
