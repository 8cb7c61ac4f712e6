package kafka_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/kafka"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// Visits by user, from records whose key is the user and whose value is the time of a click.
func ExampleRun() {
	cluster := kfake.MustCluster(kfake.SeedTopics(1, "clicks", "visits"))
	defer cluster.Close()

	decode := func(m connectors.Message) (connectors.Event[string, struct{}], error) {
		at, err := time.Parse(time.RFC3339, string(m.Value))
		return connectors.Event[string, struct{}]{Key: string(m.Key), Time: eventtime.FromTime(at)}, err
	}
	encode := func(r slicer.Result[string, int64]) (connectors.Message, error) {
		return connectors.Message{Key: []byte(r.Key), Value: fmt.Appendf(nil, "%d clicks from %v", r.Value, r.Start)}, nil
	}
	job, err := connectors.NewJob(aggregate.Count[struct{}](), decode, encode, connectors.Config{
		Operator:  slicer.Config{Windows: []windowtypes.Definition{windowtypes.Session(30 * time.Minute)}},
		Watermark: watermark.Config{Strategy: watermark.Bounded(time.Minute)},
	})
	check(err)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		ended <- kafka.Run(ctx, job, kafka.Config{Brokers: cluster.ListenAddrs(), Topic: "clicks", Group: "visits", Results: "visits"})
	}()

	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("clicks"),
		kgo.ConsumeTopics("visits"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	check(err)
	defer client.Close()
	for _, at := range []string{"2024-05-01T12:05:00Z", "2024-05-01T12:00:00Z", "2024-05-01T15:00:00Z", "2024-05-01T15:01:00Z", "2024-05-01T15:02:00Z"} {
		check(client.ProduceSync(ctx, kgo.KeyStringRecord("user-1", at)).FirstErr())
	}
	waiting, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	fetches := client.PollRecords(waiting, 1)
	check(fetches.Err())
	fetches.EachRecord(func(r *kgo.Record) { fmt.Printf("%s: %s\n", r.Key, r.Value) })
	stop()
	check(<-ended)
	// Output: user-1: 2 clicks from 2024-05-01T12:00:00Z
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
