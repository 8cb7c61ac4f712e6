package shard

import (
	"cmp"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow/backlog"
)

// At a halt each shard is somewhere else in the stream. It keeps the rows that it has
// made and the steps that it has not taken, and goes through both before its next parcel.

type lonelyFlag struct {
	_ cpu.CacheLinePad
	atomic.Bool
	_ cpu.CacheLinePad
}

// Start starts a goroutine for each shard. If they have work left, that is the first parcel to collect.
func (g *Group[K, V, R, T]) Start() {
	g.halting.Store(false)
	for _, w := range g.workers {
		w.in, w.out = make(chan work[K, V, T], Depth), make(chan *chunk[K, V, R, T], chunksAhead)
		g.running.Go(w.run)
	}
	if g.behind {
		g.behind = false
		g.send(g.newParcel())
	}
}

// Halt is called from emit, and makes this result the last until Stop and Start.
func (g *Group[K, V, R, T]) Halt() {
	g.behind = true
	g.halting.Store(true)
}

// Behind reports whether the group is to halt or, once it is stopped, whether work is left.
func (g *Group[K, V, R, T]) Behind() bool { return g.behind }

// Stop ends the goroutines. What has not been collected waits for Start.
func (g *Group[K, V, R, T]) Stop() {
	g.halting.Store(true)
	for _, w := range g.workers {
		close(w.in)
		w.takeBack()
	}
	g.running.Wait()
	for _, w := range g.workers {
		w.raise()
	}
	first := g.workers[0]
	for _, p := range append(g.sent, g.open) {
		first.Waiting = append(first.Waiting, p.misses...)
	}
	for i, w := range g.workers {
		w.shelve(work[K, V, T]{&g.open.shares[i], g.open.advances})
	}
	g.open.reset()
	g.sent = nil
	g.takeStock()
}

// takeStock looks at the shards while their goroutines do not.
func (g *Group[K, V, R, T]) takeStock() {
	g.behind = false
	for _, w := range g.workers {
		w.stats = w.Op.Stats()
		g.behind = g.behind || len(w.held) > 0 || w.Behind()
	}
}

// takeBack waits for the goroutine to end, and keeps its output that was not collected.
func (w *worker[K, V, R, T]) takeBack() {
	var rows []row[K, R]
	var misses []backlog.Step[K, V, T]
	if w.reading != nil {
		rows, misses = append(rows, w.reading.rows[w.next:]...), append(misses, w.reading.misses...)
	}
	for c := range w.out {
		rows, misses = append(rows, c.rows...), append(misses, c.misses...)
	}
	w.reading, w.held, w.Waiting = nil, append(rows, w.held...), append(w.Waiting, misses...)
}

// shelve has those steps of some work wait that come after the one in progress.
func (w *worker[K, V, R, T]) shelve(todo work[K, V, T]) {
	var steps []backlog.Step[K, V, T]
	for i, number := range todo.Births {
		step := backlog.Step[K, V, T]{Number: number, Act: backlog.Add, Key: todo.Keys[i], Time: todo.Times[i], Value: todo.Values[i], To: eventtime.MinTime}
		if w.Missed != nil {
			step.Tag = todo.tags[i]
		}
		steps = append(steps, step)
	}
	for _, a := range todo.asides {
		steps = append(steps, a.Step)
	}
	for _, a := range todo.advances {
		steps = append(steps, backlog.Step[K, V, T]{Number: a.step, Act: backlog.Advance, To: a.to})
	}
	slices.SortStableFunc(steps, func(a, b backlog.Step[K, V, T]) int { return cmp.Compare(a.Number, b.Number) })
	for i, step := range steps {
		switch {
		case step.Number <= w.Number:
		case i > 0 && steps[i-1].Number == step.Number: // the advance of that event
			w.Waiting[len(w.Waiting)-1].To = step.To
		default:
			w.Waiting = append(w.Waiting, step)
		}
	}
}
