package brokertest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/connectors"
)

// Benchmarks measures the figures of docs/scaling.md. Run it with -benchtime 1x.
func Benchmarks(b *testing.B, newBroker NewBroker) {
	for _, size := range []struct{ workers, partitions int }{{1, 8}, {2, 8}, {2, 100}} {
		b.Run(fmt.Sprintf("Throughput/workers=%d/partitions=%d", size.workers, size.partitions), func(b *testing.B) {
			throughput(b, newBroker(b, size.partitions), size.workers)
		})
	}
	for _, keys := range []int{1000, 30_000, 300_000} {
		b.Run(fmt.Sprintf("Checkpoint/keys=%d", keys), func(b *testing.B) { checkpointCost(b, newBroker(b, 1), keys) })
	}
	b.Run("Recovery", func(b *testing.B) { recovery(b, newBroker(b, 8), 8) })
}

// throughput times worker processes on a backlog, from their start to the last commit.
func throughput(b *testing.B, broker Broker, workers int) {
	const events = 500_000
	NewFeed(b, broker, 1000).Send(events)
	input := broker.Input(b)
	var logs []*Log
	b.ResetTimer()
	for i := range workers {
		logs = append(logs, startWorker(b, fmt.Sprint("worker ", i), broker, time.Second).Log)
	}
	AwaitEnd(b, input, logs...)
	b.StopTimer()
	b.ReportMetric(events/b.Elapsed().Seconds(), "events/s")
	outputs := 0
	for _, n := range RequireExact(b, broker, input) {
		outputs += n
	}
	b.ReportMetric(float64(outputs), "outputs")
}

// checkpointCost reports the quickest of five commits of one event, and a restore.
func checkpointCost(b *testing.B, broker Broker, keys int) {
	var messages []connectors.Message
	for key := range keys {
		if messages = append(messages, Event(fmt.Sprint("device-", key), 1000, 1)); len(messages) == 1000 {
			broker.Publish(b, messages)
			messages = nil
		}
	}
	log := NewLog(b, "worker")
	job := MustSum(b, Config(log))
	stop := Start(b, broker, job)
	AwaitEnd(b, broker.Input(b), log)
	quickest := Entry{Took: time.Hour}
	for range 5 {
		commits := log.Count(Committed)
		broker.Publish(b, []connectors.Message{Event("device-0", 1000, 1)})
		Await(b, "the event is committed", func() bool { return log.Count(Committed) > commits })
		if e := log.last(Committed); e.Took < quickest.Took {
			quickest = e
		}
	}
	stop()
	Start(b, broker, job)
	Await(b, "the state is restored", func() bool { return log.Count(Taken) > 1 })
	b.ReportMetric(float64(quickest.CheckpointBytes)/1e6, "MB")
	b.ReportMetric(quickest.Took.Seconds()*1000, "ms/commit")
	b.ReportMetric(log.last(Taken).Took.Seconds()*1000, "ms/restore")
}

// recovery times how long partitions lie without an owner, after a clean stop and a kill.
func recovery(b *testing.B, broker Broker, partitions int) {
	NewFeed(b, broker, 1000).Send(50_000)
	survivor := NewLog(b, "survivor")
	Start(b, broker, MustSum(b, Config(survivor)))
	AwaitEnd(b, broker.Input(b), survivor)
	measure := func(unit string, other *Log, end func()) {
		Await(b, "each has half", func() bool { return len(other.Owned()) == partitions/2 && len(survivor.Owned()) == partitions/2 })
		began := b.Elapsed()
		end()
		Await(b, "the survivor has all", func() bool { return len(survivor.Owned()) == partitions })
		b.ReportMetric((b.Elapsed() - began).Seconds(), unit)
	}
	leaver := NewLog(b, "leaver")
	measure("s/stop", leaver, Start(b, broker, MustSum(b, Config(leaver))))
	victim := startWorker(b, "victim", broker, time.Second)
	measure("s/kill", victim.Log, victim.Kill)
	require.Zero(b, survivor.Count(Lost))
}
