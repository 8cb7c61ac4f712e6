// Package natsdemo shows that workers on NATS publish each result exactly once.
package natsdemo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/generate"
)

const (
	subject    = "readings"
	partitions = 6
	allEvents  = 60_000
)

// NewJob returns the job of a worker that is started with some flags.
type NewJob func(flags []string) (*connectors.Job, error)

// Run runs a job with workers that come and go, and again with one that
// stays, on a server that lives as long as the call.
func Run(ctx context.Context, out io.Writer, newJob NewJob) error {
	dir, err := os.MkdirTemp("", "tidemark-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	embedded, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: dir, SyncAlways: true})
	if err != nil {
		return err
	}
	embedded.Start()
	defer embedded.WaitForShutdown()
	defer embedded.Shutdown()
	if !embedded.ReadyForConnections(time.Minute) {
		return errors.New("the embedded NATS server did not start")
	}
	conn, err := nats.Connect(embedded.ClientURL(), nats.Timeout(time.Minute))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	if err != nil {
		return err
	}
	s := &show{out: out, newJob: newJob, js: js, url: embedded.ClientURL()}
	if err := s.play(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

type show struct {
	out    io.Writer
	newJob NewJob
	js     jetstream.JetStream
	url    string
}

func (s *show) sayf(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

func (s *show) play(ctx context.Context) error {
	s.sayf("A NATS server is running inside this process. Each worker below is like\n")
	s.sayf("  tidemark nats --server %s --subject %s --group demo \\\n      %s\n", s.url, subject, jobFlags)
	troubled, err := s.runTroubled(ctx)
	if err != nil {
		return err
	}
	s.sayf("\nTo compare, one undisturbed worker reads the same events, in a group of its own.")
	calm := &group{show: s, name: "calm"}
	defer calm.stop()
	if err := calm.join(ctx, 1); err != nil {
		return err
	}
	want, err := calm.finish(ctx)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(want, troubled, slices.Equal) {
		return errors.New("the two groups published different results")
	}
	s.sayf("\nThe first results on tidemark.demo.results.0:")
	for _, row := range troubled[0][:min(3, len(troubled[0]))] {
		s.sayf("  %s", row)
	}
	s.sayf("\nBoth groups published the same %s results: none lost, none doubled.", plain.Number(int64(len(slices.Concat(want...)))))
	return nil
}

func (s *show) runTroubled(ctx context.Context) (results [][]string, err error) {
	stream, err := generate.Stream(generate.Config{
		Seed: 1, Events: allEvents, Keys: 60, Start: eventtime.UnixMilli(1714564800000), Delays: generate.LogNormal(time.Second, 1),
		Sessions: generate.Sessions{Length: time.Minute, Pause: 20 * time.Second},
	})
	if err != nil {
		return nil, err
	}
	events := slices.Collect(stream)
	g := &group{show: s, name: "demo"}
	defer g.stop()
	acts := []struct {
		text string
		do   func() error
	}{
		{"Worker 1 starts.", func() error { return g.join(ctx, 1) }},
		{"Workers 2 and 3 join.", func() error { return g.join(ctx, 2) }},
		{"Worker 1 is cut off without warning. After its session timeout, the others restore its state.", func() error { return g.cutOff(ctx) }},
	}
	for i, act := range acts {
		s.sayf("%s", act.text)
		if err := act.do(); err != nil {
			return nil, err
		}
		some := events[i*len(events)/len(acts) : (i+1)*len(events)/len(acts)]
		if err := s.publish(ctx, some); err != nil {
			return nil, err
		}
		s.sayf("  %s events are published, out of order.", plain.Number(int64(len(some))))
	}
	return g.finish(ctx)
}

// publish sends atomic batches, since the server syncs its disk once for each of those, and otherwise for each event.
func (s *show) publish(ctx context.Context, events []generate.Event) error {
	input, err := s.js.Stream(ctx, strings.ToUpper(subject))
	if err != nil {
		return err
	}
	settings := input.CachedInfo().Config
	settings.AllowAtomicPublish = true
	if _, err := s.js.UpdateStream(ctx, settings); err != nil {
		return err
	}
	for some := range slices.Chunk(events, 1000) {
		batch := make([]*nats.Msg, len(some))
		for i, e := range some {
			batch[i] = &nats.Msg{Subject: subject + "." + e.Key, Data: fmt.Appendf(nil, `{"time":"%v","device":%q,"value":%d}`, e.Time, e.Key, e.Value)}
		}
		if _, err := jetstreamext.PublishMsgBatch(ctx, s.js, batch); err != nil {
			return err
		}
	}
	return nil
}

// results reads all that a group has published for a partition.
func (s *show) results(ctx context.Context, groupName string, partition int) (rows []string, err error) {
	consumer, err := s.js.CreateConsumer(ctx, "TIDEMARK_"+groupName, jetstream.ConsumerConfig{
		FilterSubject: fmt.Sprintf("tidemark.%s.results.%d", groupName, partition), AckPolicy: jetstream.AckNonePolicy,
	})
	if err != nil {
		return nil, err
	}
	batch, err := consumer.Fetch(int(consumer.CachedInfo().NumPending), jetstream.FetchMaxWait(time.Minute))
	if err != nil {
		return nil, err
	}
	for msg := range batch.Messages() {
		rows = append(rows, string(msg.Data()))
	}
	return rows, batch.Error()
}
