package main

import (
	"path/filepath"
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

var capturedValues = []string{`{"t":1714564801000}`, `{"t":1714564862000}`, `{"t":1714564859000}`, "\x00\xff"}

// requireAdvice runs the command that a capture of capturedValues has printed.
func requireAdvice(t *testing.T, capture *runningWorker) {
	capture.requireEnd(t, 0, "captured 4 records of 1 partition")
	_, next, _ := strings.Cut(capture.log(), "\n  tidemark ")
	require.Contains(t, next, " --source _broker.partition")
	startWorker(t, strings.Fields(next), []string{"--output", "json"}).requireEnd(t, 0, `"delay":"3s"`)
}

func TestCaptureKafkaThenTune(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "trips"))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...))
	require.NoError(t, err)
	defer client.Close()
	for _, value := range capturedValues {
		require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "trips", Value: []byte(value)}).FirstErr())
	}
	command := []string{"capture", "kafka", "--brokers", cluster.ListenAddrs()[0], "--topic", "trips"}
	capture := startWorker(t, command, []string{"--out", filepath.Join(t.TempDir(), "trips.jsonl")})
	requireAdvice(t, capture)
	require.Contains(t, capture.log(), "CreateTime")

	for args, want := range map[string]struct {
		status int
		text   string
	}{
		"--last 1h -n 1":                       {0, `"value_base64":"AP8="}}` + "\ncaptured 1 record "},
		"--from 2024-05-01 -n 1":               {0, `"offset":0,`},
		"--until 2024-05-01":                   {1, "no record in that range"},
		"--topic rides":                        {1, "topic rides does not exist"},
		"--broker-field t":                     {1, "another name with --broker-field"},
		"--from noon":                          {2, "not a time"},
		"--from 2024-05-02 --until 2024-05-01": {2, "must be before"},
		"--live 1s --last 1s":                  {2, "only new messages"},
	} {
		startWorker(t, command, strings.Fields(args)).requireEnd(t, want.status, want.text)
	}
}

func TestCaptureNATSThenTune(t *testing.T) {
	address, _ := startNATS(t, server.Options{JetStreamDomain: "hub", Authorization: "hunter2"})
	conn, err := nats.Connect(address, nats.Token("hunter2"), nats.Timeout(time.Minute))
	require.NoError(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	require.NoError(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "TRIPS", Subjects: []string{"trips.*"}})
	require.NoError(t, err)
	for _, value := range capturedValues {
		_, err := js.Publish(t.Context(), "trips.a", []byte(value))
		require.NoError(t, err)
	}
	command := []string{"capture", "nats", "--server", address, "--token", "hunter2", "--subject", "trips", "--out", filepath.Join(t.TempDir(), "trips.jsonl")}
	requireAdvice(t, startWorker(t, command, []string{"--domain", "hub"}))
	startWorker(t, command, []string{"--domain", "edge"}).requireEnd(t, 1, "another domain")
}
