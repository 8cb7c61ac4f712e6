package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// stalled is how long a trial may go without progress.
const stalled = 90 * time.Second

// speed is in events a second. warm leaves out the start of the process and of its compiler.
type speed struct {
	whole, warm float64
	cpu         time.Duration
}

// catchUp times one worker on a backlog, until a reader of committed results has them all.
func (b *bench) catchUp(ctx context.Context, c contender, in *input) (s speed, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	group := in.topic + "-" + c.name
	if err := b.createTopic(ctx, group+".results"); err != nil {
		return s, err
	}
	began := time.Now()
	worker, err := b.start(c, in.topic, group, false, fail)
	if err != nil {
		return s, err
	}
	defer worker.finish(&err)
	var warmAt time.Time
	var warmRows int
	rows, err := b.results(ctx, group, len(in.want), func(rows int) {
		// The rest of a commit follows at once, and was not made in that moment.
		if rows >= len(in.want)/5 && (warmAt.IsZero() || time.Since(warmAt) < commitEvery/2) {
			if warmRows = rows; warmAt.IsZero() {
				warmAt = time.Now()
			}
		}
	})
	if err != nil {
		return s, err
	}
	s.whole = float64(in.sent) / time.Since(began).Seconds()
	s.warm = float64(in.sent) * (1 - float64(warmRows)/float64(len(rows))) / time.Since(warmAt).Seconds()
	s.cpu = worker.kill()
	return s, in.check(rows)
}

// results reads at least so many committed rows, and tells progress how many have come.
func (b *bench) results(ctx context.Context, group string, want int, progress func(rows int)) (rows [][]byte, err error) {
	reader, err := b.newClient(kgo.ConsumeTopics(group+".results"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxPartitionBytes(8<<20))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	for len(rows) < want {
		waiting, cancel := context.WithTimeout(ctx, stalled)
		fetches := reader.PollFetches(waiting)
		cancel()
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("after %d results of %d: %w", len(rows), want, errors.Join(err, context.Cause(ctx)))
		}
		fetches.EachRecord(func(r *kgo.Record) { rows = append(rows, r.Value) })
		progress(len(rows))
	}
	return rows, nil
}

// recovery has two workers follow the stream in real time, and kills one. It returns the
// time until every partition has committed an event that was sent after the kill.
func (b *bench) recovery(ctx context.Context, c contender) (took time.Duration, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	in, err := b.newInput(ctx)
	if err != nil {
		return 0, err
	}
	group := in.topic + "-" + c.name
	if err := b.createTopic(ctx, group+".results"); err != nil {
		return 0, err
	}
	var victim *process
	for range 2 {
		if victim, err = b.start(c, in.topic, group, true, fail); err != nil {
			return 0, err
		}
		defer victim.finish(&err)
	}
	if err := await(ctx, "the workers share the partitions", func() (bool, error) { return b.shared(ctx, group) }); err != nil {
		return 0, err
	}
	began := time.Now()
	feed := func() error { return in.send(ctx, int(time.Since(began).Milliseconds())*eventsPerMs-in.sent) }
	const beforeKill = 15 * time.Second // a window has closed, and the next is under way
	if err := await(ctx, "state has built up", func() (bool, error) { return time.Since(began) > beforeKill, feed() }); err != nil {
		return 0, err
	}

	killed := time.Now()
	victim.kill()
	ends, err := in.ends(ctx)
	if err != nil {
		return 0, err
	}
	if err := await(ctx, "the survivor has taken over", func() (bool, error) { return b.passed(ctx, group, ends), feed() }); err != nil {
		return 0, err
	}
	took = time.Since(killed)
	if err := in.end(ctx); err != nil {
		return 0, err
	}
	rows, err := b.results(ctx, group, len(in.want), func(int) {})
	if err != nil {
		return 0, err
	}
	return took, in.check(rows)
}

func await(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, stalled)
	defer cancel()
	for tick := time.Tick(50 * time.Millisecond); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return fmt.Errorf("waiting until %s: %w", what, context.Cause(ctx))
		}
	}
}

// shared reports whether two members have half of the partitions each.
func (b *bench) shared(ctx context.Context, group string) (bool, error) {
	groups, err := b.admin.DescribeGroups(ctx, group)
	halves := 0
	for _, member := range groups[group].Members {
		if assigned, ok := member.Assigned.AsConsumer(); ok && len(assigned.Topics) == 1 && len(assigned.Topics[0].Partitions) == partitions/2 {
			halves++
		}
	}
	return halves == 2, err
}

// passed reports whether the group has committed offsets beyond all of those.
func (b *bench) passed(ctx context.Context, group string, ends kadm.ListedOffsets) bool {
	committed, err := b.admin.FetchOffsets(ctx, group)
	all := err == nil
	ends.Each(func(end kadm.ListedOffset) {
		offset, _ := committed.Lookup(end.Topic, end.Partition)
		all = all && offset.At > end.Offset
	})
	return all
}
