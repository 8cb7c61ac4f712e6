package brokertest

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

const delay = 500 * time.Millisecond

// Config returns the settings that suit a [Feed].
func Config(log *Log) connectors.Config {
	return connectors.Config{
		Operator: slicer.Config{
			Windows: []windowtypes.Definition{
				windowtypes.Tumbling(2 * time.Second),
				windowtypes.Sliding(20*time.Second, 10*time.Second),
				windowtypes.Session(300 * time.Millisecond),
			},
			Lateness: time.Second,
		},
		Watermark:   watermark.Config{Strategy: watermark.Bounded(delay)},
		Keyed:       true,
		CommitEvery: 200 * time.Millisecond,
		Logger:      log.Logger(),
	}
}

// Sum returns a job that adds up the values of [Event] messages.
func Sum(cfg connectors.Config) (*connectors.Job, error) {
	return connectors.NewJob(aggregate.Sum[int64](), decode, encode, cfg)
}

func encode(r slicer.Result[string, int64]) (connectors.Message, error) {
	return connectors.Message{Key: []byte(r.Key), Value: []byte(row(r))}, nil
}

// MustSum is [Sum] for a configuration that is known to be good.
func MustSum(tb testing.TB, cfg connectors.Config) *connectors.Job {
	job, err := Sum(cfg)
	require.NoError(tb, err)
	return job
}

// Event returns an event's message.
func Event(key string, milli, value int64) connectors.Message {
	return connectors.Message{Key: []byte(key), Value: fmt.Appendf(nil, "%s %d %d", key, milli, value)}
}

func decode(m connectors.Message) (connectors.Event[string, int64], error) {
	key, rest, _ := strings.Cut(string(m.Value), " ")
	at, amount, _ := strings.Cut(rest, " ")
	milli, badTime := strconv.ParseInt(at, 10, 64)
	value, badValue := strconv.ParseInt(amount, 10, 64)
	if cmp.Or(badTime, badValue) != nil {
		return connectors.Event[string, int64]{}, errors.New("not an event")
	}
	return connectors.Event[string, int64]{Key: key, Time: eventtime.UnixMilli(milli), Value: value}, nil
}

func row(r slicer.Result[string, int64]) string {
	const milli = eventtime.Time(time.Millisecond)
	return fmt.Sprintf("%s %s %d..%d %s %d", r.Key, r.Window, r.Start/milli, r.End/milli, r.Kind, r.Value)
}

// Feed publishes an endless stream of disordered events in sessions, some too
// late, and now and then a message that is no event.
type Feed struct {
	tb     testing.TB
	broker Broker
	next   func() (generate.Event, bool)
	sent   int
	// scatter spreads each key's events over the partitions.
	scatter bool
}

// NewFeed returns a feed into b.
func NewFeed(tb testing.TB, b Broker, keys int) *Feed {
	events, err := generate.Stream(generate.Config{
		Seed: 1, Events: 1 << 30, Rate: 20 * float64(keys), Keys: keys,
		Sessions: generate.Sessions{Length: 2 * time.Second, Pause: time.Second},
		Delays:   generate.LogNormal(100*time.Millisecond, 1.2),
	})
	require.NoError(tb, err)
	next, stop := iter.Pull(events)
	tb.Cleanup(stop)
	return &Feed{tb: tb, broker: b, next: next}
}

// Send publishes the next n messages.
func (f *Feed) Send(n int) {
	messages := make([]connectors.Message, n)
	for i := range messages {
		e, _ := f.next()
		messages[i] = Event(e.Key, int64(e.Time/eventtime.Time(time.Millisecond)), e.Value)
		if f.scatter {
			messages[i].Key = strconv.AppendInt(nil, int64(f.sent), 10)
		}
		if f.sent++; f.sent%997 == 0 {
			messages[i].Value = []byte("noise")
		}
	}
	for some := range slices.Chunk(messages, 2000) {
		f.broker.Publish(f.tb, some)
	}
}

// unbroken returns what one operator makes of a partition, with no broker and no runner.
func unbroken(tb testing.TB, input []partition.Message) (out Outputs) {
	op, err := slicer.New[string](aggregate.Sum[int64](), Config(new(Log)).Operator)
	require.NoError(tb, err)
	for _, m := range input {
		letter := DeadLetter{Value: string(m.Value), Outcome: "unreadable", Position: strconv.FormatInt(m.Position, 10)}
		e, err := decode(connectors.Message{Value: m.Value})
		if err != nil {
			out.Dead = append(out.Dead, letter)
			continue
		}
		if outcome, _ := op.Add(e.Key, e.Time, e.Value); outcome > slicer.Late {
			letter.Outcome = outcome.String()
			out.Dead = append(out.Dead, letter)
		}
		op.Advance(e.Time.Add(-delay), func(r slicer.Result[string, int64]) { out.Results = append(out.Results, row(r)) })
	}
	return out
}

// RequireExact checks that the committed outputs of every partition are those
// of an unbroken operator, in its order. It returns how many there were of each
// kind and outcome.
func RequireExact(tb testing.TB, b Broker, input [][]partition.Message) map[string]int {
	tb.Helper()
	counts := map[string]int{}
	for p, got := range b.Output(tb) {
		want := unbroken(tb, input[p])
		for i, letter := range got.Dead {
			require.NotEmpty(tb, letter.Reason)
			got.Dead[i].Reason = ""
			counts[letter.Outcome]++
		}
		for _, result := range got.Results {
			counts[strings.Fields(result)[3]]++
		}
		requireSame(tb, fmt.Sprintf("results of partition %d", p), want.Results, got.Results)
		requireSame(tb, fmt.Sprintf("dead letters of partition %d", p), want.Dead, got.Dead)
	}
	return counts
}

// requireSame shows only where long lists start to differ.
func requireSame[T comparable](tb testing.TB, what string, want, got []T) {
	tb.Helper()
	same := 0
	for same < min(len(want), len(got)) && want[same] == got[same] {
		same++
	}
	if same < max(len(want), len(got)) {
		require.Equal(tb, want[same:min(len(want), same+3)], got[same:min(len(got), same+3)],
			"%s, from number %d; there should be %d, and there are %d", what, same, len(want), len(got))
	}
}
