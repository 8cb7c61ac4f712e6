package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The stream of tumbling-10k-keys. Times are in milliseconds.
const (
	users       = 10_000
	eventsPerMs = 20
	firstTime   = 1_700_000_000_000
	windowSize  = 10_000
	maxDisorder = 2000
)

type window struct {
	user  string
	start int64
}

// summary is exact in any order of addition, since amounts are quarters.
type summary struct{ Count, Sum, Min, Max float64 }

// input is a topic, and the results that its events call for.
type input struct {
	*bench
	topic  string
	random *mathrand.Rand
	sent   int
	want   map[window]summary
}

func (b *bench) newInput(ctx context.Context) (*input, error) {
	in := &input{bench: b, topic: "bench-" + rand.Text()[:8], random: mathrand.New(mathrand.NewPCG(1, 1)), want: map[window]summary{}}
	return in, b.createTopic(ctx, in.topic)
}

func (in *input) now() int64 { return firstTime + int64(in.sent/eventsPerMs) }

func (in *input) record(user string, ms int64, amount float64) *kgo.Record {
	return &kgo.Record{Topic: in.topic, Key: []byte(user), Value: fmt.Appendf(nil, `{"user":"%s","ms":%d,"amount":%g}`, user, ms, amount)}
}

// send returns when so many more events are stored. A fifth are out of order.
func (in *input) send(ctx context.Context, events int) error {
	failure := kgo.AbortingFirstErrPromise(in.client)
	for range events {
		user, ms, amount := fmt.Sprintf("user-%07d", in.random.IntN(users)), in.now(), float64(in.random.IntN(4000))/4
		if in.random.IntN(5) == 0 {
			ms -= in.random.Int64N(maxDisorder)
		}
		w := window{user, ms - ms%windowSize}
		s, known := in.want[w]
		if !known {
			s.Min = amount
		}
		in.want[w] = summary{s.Count + 1, s.Sum + amount, min(s.Min, amount), max(s.Max, amount)}
		in.client.Produce(ctx, in.record(user, ms, amount), failure.Promise())
		in.sent++
	}
	return failure.Err()
}

// end closes every window, by a later event in each partition. The window of those events stays open.
func (in *input) end(ctx context.Context) error {
	for user, reached := 0, map[int32]bool{}; len(reached) < partitions; user++ {
		r := in.record(fmt.Sprint("last-", user), in.now()+windowSize+maxDisorder, 0)
		if err := in.client.ProduceSync(ctx, r).FirstErr(); err != nil {
			return err
		}
		reached[r.Partition] = true
	}
	return nil
}

func (in *input) ends(ctx context.Context) (kadm.ListedOffsets, error) {
	ends, err := in.admin.ListEndOffsets(ctx, in.topic)
	if err == nil {
		err = ends.Error()
	}
	return ends, err
}

// check returns an error unless the rows are exactly the results that are called for.
func (in *input) check(rows [][]byte) error {
	seen := make(map[window]bool, len(rows))
	for _, text := range rows {
		var row struct {
			Key   string
			Start time.Time
			summary
		}
		if err := json.Unmarshal(text, &row); err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
		w := window{row.Key, row.Start.UnixMilli()}
		if want, known := in.want[w]; seen[w] {
			return fmt.Errorf("a result came twice: %s", text)
		} else if !known || want != row.summary {
			return fmt.Errorf("a result is %s, and should be %+v", text, want)
		}
		seen[w] = true
	}
	if len(seen) != len(in.want) {
		return fmt.Errorf("%d results came, of %d", len(seen), len(in.want))
	}
	return nil
}
