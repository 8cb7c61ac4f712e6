// Package shard spreads one stream over several operators by key, and merges
// what they emit into the order of a single operator.
//
// Calls are recorded in a batch, as numbered steps. Each shard plays its own
// events and every advance, and labels each result with its step. Within a
// step, package tiebreak gives the order.
package shard

import (
	"errors"
	"sync"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// Depth is how many batches may await collection.
const Depth = 4

// Every operator takes the times from 1800 to 2200.
var alwaysValid = eventtime.Interval{Start: eventtime.Unix(-5364662400), End: eventtime.Unix(7258118400)}

// Group is a stream.Operator that does its work later, between Dispatch and
// Collect. It relies on an Advance after each event. T is an event's tag.
type Group[K comparable, V, R, T any] struct {
	workers []*worker[K, V, R]
	running sync.WaitGroup
	hash    func(K) uint64
	// probe has been flushed, so it keeps nothing, and only judges times.
	probe *slicer.Operator[K, V, R]

	open     *batch[K, V, T]
	sent     []*batch[K, V, T]
	spare    []*batch[K, V, T]
	step     uint64 // the last one, counted over the whole stream
	eventful bool   // that step is an event, which has had no advance yet

	watermark eventtime.Time
	rejected  int64 // for their time, before they reached a shard
}

// batch is the work of all shards between two dispatches.
type batch[K comparable, V, T any] struct {
	events   [][]event[K, V] // by shard
	advances []advance
	tags     []tagged[T]
	refusals []refusal[T]
}

type event[K comparable, V any] struct {
	step   uint64
	at     eventtime.Time
	value  V
	key    K
	marker bool
}

type advance struct {
	step  uint64
	to    eventtime.Time
	early bool
}

type tagged[T any] struct {
	step uint64
	tag  T
}

// refusal is an event that was rejected after step, and reached no shard.
type refusal[T any] struct {
	tagged[T]
	err error
}

// New returns a group of n operators.
func New[K comparable, V, R, T any](n int, fn aggregate.Function[V, R], cfg slicer.Config) (*Group[K, V, R, T], error) {
	probe, err := slicer.New[K](fn, cfg)
	if err != nil {
		return nil, err
	}
	probe.Flush(func(slicer.Result[K, R]) {})
	g := &Group[K, V, R, T]{hash: hasher[K](), probe: probe, watermark: eventtime.MinTime}
	for range n {
		op, err := slicer.New[K](fn, cfg)
		if err != nil {
			return nil, err
		}
		g.workers = append(g.workers, newWorker(op))
	}
	g.open = g.newBatch()
	return g, nil
}

func (g *Group[K, V, R, T]) newBatch() *batch[K, V, T] {
	if last := len(g.spare) - 1; last >= 0 {
		b := g.spare[last]
		g.spare = g.spare[:last]
		return b
	}
	return &batch[K, V, T]{events: make([][]event[K, V], len(g.workers))}
}

// Add records an event. Its outcome is not known yet, unless its time is out
// of range, which must be known at once lest it move the watermark.
func (g *Group[K, V, R, T]) Add(key K, at eventtime.Time, v V) (slicer.Outcome, error) {
	if !alwaysValid.Contains(at) {
		if outcome, err := g.probe.Add(key, at, v); errors.Is(err, slicer.ErrTimeRange) {
			g.rejected++
			return outcome, err
		}
	}
	g.route(key, at).value = v
	return slicer.OnTime, nil
}

// Mark records a marker, as Add does an event.
func (g *Group[K, V, R, T]) Mark(key K, at eventtime.Time) (slicer.Outcome, error) {
	if !alwaysValid.Contains(at) {
		if outcome, err := g.probe.Mark(key, at); errors.Is(err, slicer.ErrTimeRange) {
			return outcome, err
		}
	}
	g.route(key, at).marker = true
	return slicer.OnTime, nil
}

// route returns a new event in its key's shard. Filling it in place spares a copy.
func (g *Group[K, V, R, T]) route(key K, at eventtime.Time) *event[K, V] {
	g.step++
	g.eventful = true
	events := &g.open.events[g.hash(key)>>32*uint64(len(g.workers))>>32]
	*events = append(*events, event[K, V]{})
	e := &(*events)[len(*events)-1]
	e.step, e.at, e.key = g.step, at, key
	return e
}

// Tag names the event just recorded, in case Collect has to report it.
func (g *Group[K, V, R, T]) Tag(tag T) { g.open.tags = append(g.open.tags, tagged[T]{g.step, tag}) }

// Refuse has Collect report a rejected event in its turn.
func (g *Group[K, V, R, T]) Refuse(tag T, err error) {
	g.open.refusals = append(g.open.refusals, refusal[T]{tagged[T]{g.step, tag}, err})
}

// Advance records an advance. One that moves nothing matters only to the shard
// of the last event, which makes it unasked.
func (g *Group[K, V, R, T]) Advance(w eventtime.Time, _ func(slicer.Result[K, R])) {
	if w > g.watermark {
		if !g.eventful {
			g.step++
		}
		g.watermark = w
		g.open.advances = append(g.open.advances, advance{step: g.step, to: w})
	}
	g.eventful = false
}

// Early records a request for early results.
func (g *Group[K, V, R, T]) Early(func(slicer.Result[K, R])) {
	g.step++
	g.open.advances = append(g.open.advances, advance{step: g.step, early: true})
}

// Watermark returns the last one recorded.
func (g *Group[K, V, R, T]) Watermark() eventtime.Time { return g.watermark }

// Stats sums the shards' counters, as of the last batch collected.
func (g *Group[K, V, R, T]) Stats() slicer.Stats {
	var sum slicer.Stats
	for _, w := range g.workers {
		sum.OnTime += w.stats.OnTime
		sum.Late += w.stats.Late
		sum.PartlyDropped += w.stats.PartlyDropped
		sum.Dropped += w.stats.Dropped
		sum.Rejected += w.stats.Rejected
		sum.Keys += w.stats.Keys
		sum.Slices += w.stats.Slices
		sum.EmptyGapsCut += w.stats.EmptyGapsCut
		sum.LatenessNeeded = max(sum.LatenessNeeded, w.stats.LatenessNeeded)
		sum.Watermark = w.stats.Watermark
	}
	sum.Rejected += g.rejected
	return sum
}

// Start starts a goroutine for each shard.
func (g *Group[K, V, R, T]) Start() {
	for _, w := range g.workers {
		w.in, w.out = make(chan work[K, V], Depth), make(chan *chunk[K, R], chunksAhead)
		g.running.Go(w.run)
	}
}

// Stop ends the goroutines. What has not been collected is lost.
func (g *Group[K, V, R, T]) Stop() {
	for _, w := range g.workers {
		close(w.in)
		for c := range w.out {
			w.recycle(c)
		}
	}
	g.running.Wait()
	g.sent = nil
}

// Dispatch hands what was recorded to the shards. Pending must be below Depth.
func (g *Group[K, V, R, T]) Dispatch() {
	b := g.open
	if b.empty() {
		return
	}
	for i, w := range g.workers {
		w.in <- work[K, V]{b.events[i], b.advances}
	}
	g.sent, g.open = append(g.sent, b), g.newBatch()
}

// Pending returns the number of batches that await collection.
func (g *Group[K, V, R, T]) Pending() int { return len(g.sent) }

func (b *batch[K, V, T]) empty() bool {
	for _, events := range b.events {
		if len(events) > 0 {
			return false
		}
	}
	return len(b.advances) == 0 && len(b.refusals) == 0
}

func (b *batch[K, V, T]) reset() {
	for i, events := range b.events {
		b.events[i] = events[:0]
	}
	b.advances, b.tags, b.refusals = b.advances[:0], b.tags[:0], b.refusals[:0]
}
