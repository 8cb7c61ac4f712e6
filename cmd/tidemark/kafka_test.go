package main

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/tidemark/tidemark/internal/testkit/slow"
)

func TestKafkaWorkerOverTLS(t *testing.T) {
	slow.Test(t)
	t.Setenv("KAFKA_USER", "")
	t.Setenv("KAFKA_PASSWORD", workerPassword)
	secure, tlsFlags := mutualTLS(t)
	options := []kfake.Opt{kfake.NumBrokers(1), kfake.SeedTopics(1, "trips"), kfake.TLS(secure), kfake.EnableSASL()}
	mechanisms := []string{"plain", "scram-sha-256", "scram-sha-512"}
	for _, mechanism := range mechanisms {
		options = append(options, kfake.Superuser(strings.ToUpper(mechanism), "app", workerPassword))
	}
	cluster, err := kfake.NewCluster(options...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	command := append([]string{"kafka", "--brokers", cluster.ListenAddrs()[0], "--topic", "trips"}, workerJob...)
	login := func(mechanism string) []string { return []string{"--sasl", mechanism, "--user", "app"} }
	startWorker(t, command, tlsFlags).requireEnd(t, 2, "go together")
	startWorker(t, command, login("plain"), []string{"--tls"}).requireEnd(t, 1, "certificate")
	startWorker(t, command, login("plain"), tlsFlags, []string{"--password", "hunter2"}).requireEnd(t, 1, "topic trips")

	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DialTLSConfig(secure),
		kgo.SASL(plain.Auth{User: "app", Pass: workerPassword}.AsMechanism()), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	require.NoError(t, err)
	defer client.Close()
	// Each event is read by another worker.
	for i, event := range workerEvents {
		require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "trips", Value: []byte(event)}).FirstErr())
		worker := startWorker(t, command, tlsFlags, login(mechanisms[i%len(mechanisms)]))
		worker.await(t, "committed")
		worker.cancel()
		worker.requireEnd(t, 0, "partition handed over")
	}

	client.AddConsumeTopics("fares.results", "fares.dead")
	ctx, cancel := context.WithTimeout(t.Context(), workerPatience)
	defer cancel()
	got := map[string]string{}
	for len(got) < 2 {
		fetches := client.PollFetches(ctx)
		require.NoError(t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { got[r.Topic] += string(r.Key) + " " + string(r.Value) })
	}
	require.Equal(t, map[string]string{"fares.results": "a " + workerRow, "fares.dead": " " + workerEvents[2]}, got)
}

func TestWorkersHandOverIDsHeldEventsAndLastValues(t *testing.T) {
	slow.Test(t)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "meters"))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	require.NoError(t, err)
	defer client.Close()
	command := strings.Fields("kafka --topic meters --group use --time t --key k --window 10s --agg increase(v),max(v) --dedupe id --fill previous --silent 10s " +
		"--let w=2*v --where w!=8 --delay 5s --commit-every 50ms --log-level debug --brokers " + cluster.ListenAddrs()[0])
	for _, event := range []string{
		`{"t":1714564801000,"k":"a","id":1,"v":10}`, `{"t":1714564804000,"k":"a","id":2,"v":3}`, `{"t":1714564802000,"k":"a","id":3,"v":15}`,
		`{"t":1714564805000,"k":"a","id":2,"v":99}`, `{"t":1714564806000,"k":"a","id":4,"v":4}`, `{"t":1714564890000,"k":"b","id":1,"v":4}`, // filtered, but it tells the time
	} {
		require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "meters", Value: []byte(event)}).FirstErr())
		worker := startWorker(t, command)
		worker.await(t, "committed")
		worker.cancel()
		worker.requireEnd(t, 0, "partition handed over")
	}

	client.AddConsumeTopics("use.results")
	ctx, cancel := context.WithTimeout(t.Context(), workerPatience)
	defer cancel()
	var rows []string
	for len(rows) < 2 {
		fetches := client.PollFetches(ctx)
		require.NoError(t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { rows = append(rows, string(r.Value)) })
	}
	require.Equal(t, []string{
		`{"window":"10s","key":"a","start":"2024-05-01T12:00:00Z","end":"2024-05-01T12:00:10Z","kind":"on_time","increase(v)":8,"max(v)":15}`,
		`{"window":"10s","key":"a","start":"2024-05-01T12:00:10Z","end":"2024-05-01T12:00:20Z","kind":"on_time","increase(v)":0,"max(v)":15}`,
	}, rows)
}
