// Command onkafka measures the job tumbling-10k-keys end to end on a Kafka cluster, for tidemark
// and for Kafka Streams, and checks every result. .ci/kafka/benchmark runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/internal/base/plain"
)

// Both contenders get these.
const (
	partitions     = 4
	commitEvery    = time.Second
	sessionTimeout = 6 * time.Second // the least that a stock broker allows
)

type bench struct {
	brokers, tidemark, classpath, scratch string

	client *kgo.Client
	admin  *kadm.Client
}

func main() {
	var b bench
	flag.StringVar(&b.brokers, "brokers", "", "host:port, with commas between")
	flag.StringVar(&b.tidemark, "tidemark", "", "the command")
	flag.StringVar(&b.classpath, "classpath", "", "Kafka Streams and the class Tumbling")
	flag.StringVar(&b.scratch, "scratch", "", "a folder for state and logs")
	events := flag.Int("events", 10_000_000, "the size of the backlog")
	only := flag.String("only", "", "tidemark, repartitioned or streams")
	kill := flag.Bool("kill", true, "also measure the recovery from a kill")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, *events, *only, *kill)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, events int, only string, kill bool) (err error) {
	contenders := slices.DeleteFunc(b.contenders(), func(c contender) bool { return only != "" && c.name != only })
	if len(contenders) == 0 || events < 1 {
		return errors.New("-only takes tidemark, repartitioned or streams, and -events must be positive")
	}
	if b.client, err = b.newClient(kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.MaxBufferedRecords(200_000)); err != nil {
		return err
	}
	defer b.client.Close()
	b.admin = kadm.NewClient(b.client)
	backlog, err := b.newInput(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(backlog.send(ctx, events), backlog.end(ctx)); err != nil {
		return err
	}
	fmt.Printf("%s in %d partitions, %s. A commit every %v; a session timeout of %v.\n\n",
		plain.Count(int64(events), "event"), partitions, plain.Count(int64(len(backlog.want)), "result"), commitEvery, sessionTimeout)
	fmt.Println("| | Events a second, from the start | After the first fifth | CPU, µs an event | Recovery from SIGKILL |\n|---|---|---|---|---|")
	// Without this run, the first contender alone would pay for the broker's internal topics and for its compiler.
	if _, err := b.catchUp(ctx, contender{"warm-up", contenders[0].command}, backlog); err != nil {
		return fmt.Errorf("warming up the broker: %w", err)
	}
	var speeds []speed
	for _, c := range contenders {
		s, err := b.catchUp(ctx, c, backlog)
		recovery := "not measured"
		if err == nil && kill && c.name != repartitioned {
			var took time.Duration
			took, err = b.recovery(ctx, c)
			recovery = fmt.Sprintf("%.1f s", took.Seconds())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		speeds = append(speeds, s)
		fmt.Printf("| %s | %s | %s | %.2f | %s |\n", c.name, rate(s.whole), rate(s.warm), s.cpu.Seconds()*1e6/float64(events), recovery)
	}
	for i, s := range speeds[:len(speeds)-1] {
		streams := speeds[len(speeds)-1]
		fmt.Printf("| %s / streams | %.1f | %.1f | | |\n", contenders[i].name, s.whole/streams.whole, s.warm/streams.warm)
	}
	fmt.Println("\nEvery result was right, and committed once.")
	return nil
}

func rate(perSecond float64) string {
	if perSecond == 0 {
		return "too short"
	}
	return plain.Number(int64(perSecond/1000) * 1000)
}

func (b *bench) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, kgo.SeedBrokers(strings.Split(b.brokers, ",")...), kgo.MetadataMinAge(100*time.Millisecond))...)
}

func (b *bench) replicas() int { return min(3, 1+strings.Count(b.brokers, ",")) }

func (b *bench) createTopic(ctx context.Context, name string) error {
	// Kafka Streams stamps its results with their event time, which is years old.
	_, err := b.admin.CreateTopic(ctx, partitions, int16(b.replicas()), map[string]*string{"retention.ms": new("-1")}, name)
	return err
}
