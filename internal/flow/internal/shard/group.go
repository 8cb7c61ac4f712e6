// Package shard spreads one stream over several operators by key, and merges
// what they emit into the order of a single operator.
//
// Calls are recorded in a parcel, as numbered steps. Each shard plays its own
// events and every advance, and labels each result with its step. An event's step
// is also the birth of a key that it makes live, which orders the results of a step.
package shard

import (
	"sync"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/slicer"
)

// Depth is how many parcels may await collection.
const Depth = 4

// Group is a flow's target that does its work later, between Dispatch and Collect.
// T is an event's tag.
type Group[K comparable, V, R, T any] struct {
	workers []*worker[K, V, R]
	running sync.WaitGroup
	hash    func(K) uint64
	emit    func(slicer.Result[K, R])
	missed  func(T, eventtime.Time, slicer.Outcome, error) // may be nil

	open        *parcel[K, V, T]
	sent, spare []*parcel[K, V, T]
	step        uint64 // the last one, counted over the whole stream
	marking     bool   // that step is a marker, which has had no advance yet
	watermark   eventtime.Time
}

// parcel is the work of all shards between two dispatches.
type parcel[K comparable, V, T any] struct {
	shares []share[K, V]
	// advances are those that move the watermark. One that does not matters only
	// to the shard of the last event, which makes it unasked.
	advances []advance
	tags     []tagged[T] // of every event, if misses are reported
	steps    int
}

// share is one shard's part of a parcel. The events' Births are their steps.
type share[K comparable, V any] struct {
	drive.Events[K, V]
	asides []aside[K]
}

// aside is a marker, or a request for early results, after so many of a share's events.
type aside[K comparable] struct {
	after int
	step  uint64
	early bool
	key   K
	at    eventtime.Time
}

type advance struct {
	step uint64
	to   eventtime.Time
}

type tagged[T any] struct {
	step    uint64
	at      eventtime.Time
	tag     T
	refusal error // of an event that reached no shard
}

// New returns a group of new operators of one job.
func New[K comparable, V, R, T any](
	operators []*slicer.Operator[K, V, R], emit func(slicer.Result[K, R]), missed func(T, eventtime.Time, slicer.Outcome, error),
) *Group[K, V, R, T] {
	g := &Group[K, V, R, T]{hash: hasher[K](), emit: emit, missed: missed, watermark: eventtime.MinTime}
	for _, op := range operators {
		g.workers = append(g.workers, newWorker(op))
	}
	g.open = g.newParcel()
	return g
}

func (g *Group[K, V, R, T]) newParcel() *parcel[K, V, T] {
	if last := len(g.spare) - 1; last >= 0 {
		p := g.spare[last]
		g.spare = g.spare[:last]
		return p
	}
	return &parcel[K, V, T]{shares: make([]share[K, V], len(g.workers))}
}

func (g *Group[K, V, R, T]) shareOf(key K) *share[K, V] {
	return &g.open.shares[g.hash(key)>>32*uint64(len(g.workers))>>32]
}

func (g *Group[K, V, R, T]) nextStep() uint64 {
	g.step++
	g.open.steps++
	return g.step
}

func (g *Group[K, V, R, T]) note(at eventtime.Time, tag T, refusal error) {
	if g.missed != nil {
		g.open.tags = append(g.open.tags, tagged[T]{g.step, at, tag, refusal})
	}
}

// Play records events, each with the advance that follows it.
func (g *Group[K, V, R, T]) Play(events *drive.Events[K, V], tag func(int) T) {
	for i, key := range events.Keys {
		s := g.shareOf(key)
		s.Keys, s.Times, s.Values = append(s.Keys, key), append(s.Times, events.Times[i]), append(s.Values, events.Values[i])
		s.Watermarks, s.Births = append(s.Watermarks, g.watermark), append(s.Births, g.nextStep())
		if g.move(events.Watermarks[i+1]); g.missed != nil {
			g.note(events.Times[i], tag(i), nil)
		}
	}
}

func (g *Group[K, V, R, T]) move(w eventtime.Time) {
	if w > g.watermark {
		g.watermark, g.open.advances = w, append(g.open.advances, advance{g.step, w})
	}
}

// Mark records a marker.
func (g *Group[K, V, R, T]) Mark(key K, at eventtime.Time, tag T) {
	s := g.shareOf(key)
	s.asides, g.marking = append(s.asides, aside[K]{after: len(s.Keys), step: g.nextStep(), key: key, at: at}), true
	g.note(at, tag, nil)
}

// Refuse has Collect report a rejected event in its turn.
func (g *Group[K, V, R, T]) Refuse(at eventtime.Time, tag T, err error) {
	g.nextStep()
	g.note(at, tag, err)
}

// Advance records an advance.
func (g *Group[K, V, R, T]) Advance(w eventtime.Time) {
	if w > g.watermark && !g.marking {
		g.nextStep()
	}
	g.move(w)
	g.marking = false
}

// Early records a request for early results.
func (g *Group[K, V, R, T]) Early() {
	step := g.nextStep()
	for i := range g.open.shares {
		s := &g.open.shares[i]
		s.asides = append(s.asides, aside[K]{after: len(s.Keys), step: step, early: true})
	}
}

// Watermark returns the last one recorded.
func (g *Group[K, V, R, T]) Watermark() eventtime.Time { return g.watermark }

// Valid returns the times that the operators take. The group must be stopped.
func (g *Group[K, V, R, T]) Valid() eventtime.Interval { return g.workers[0].driver.Valid() }

// Stats sums the shards' counters, as of the last parcel collected.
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
	p := g.open
	if p.steps == 0 {
		return
	}
	for i, w := range g.workers {
		w.in <- work[K, V]{&p.shares[i], p.advances}
	}
	g.sent, g.open = append(g.sent, p), g.newParcel()
}

// Pending returns the number of parcels that await collection.
func (g *Group[K, V, R, T]) Pending() int { return len(g.sent) }

func (p *parcel[K, V, T]) reset() {
	for i := range p.shares {
		s := &p.shares[i]
		s.Keys, s.Times, s.Values, s.Watermarks, s.Births, s.asides = s.Keys[:0], s.Times[:0], s.Values[:0], s.Watermarks[:0], s.Births[:0], s.asides[:0]
	}
	p.advances, p.tags, p.steps = p.advances[:0], p.tags[:0], 0
}
