// Package live runs a job on one goroutine. That goroutine reads the input and the clock, feeds
// them to a flow.Flow, answers queries and delivers the results. The package also has the
// write-ahead log of a durable service.
//
// The root package, checkpoint and simulator/simtest are thin wrappers around it, and document its
// behaviour for users.
package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/relay"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
)

// The root package documents these.
var (
	ErrRunning     = errors.New("the pipeline is running")
	ErrFinished    = errors.New("the pipeline's input has ended")
	ErrStopped     = errors.New("the service has stopped")
	ErrNoAnswer    = errors.New("the event was pushed, but its query has no answer")
	ErrUnconfirmed = errors.New("the push was not confirmed, and may or may not count")
	ErrPanicked    = errors.New("a panic has left the pipeline's state incomplete")
)

// Pipeline runs a job.
type Pipeline[E any, K comparable, R any] struct {
	job     Job[E]
	newFlow newFlow[E, K, R]

	busy atomic.Bool // guards the rest of this block
	state[E, K, R]
	chain     *Chain // the chain of the last save or nil; only its next layer can be a delta
	stopwatch flow.Stopwatch
	drops     dropLog
	journal   *journal // nil unless it runs as a durable service
	given     int64    // the offset of the last result that was meant for such a service's sink
	replaying bool

	offset atomic.Int64

	publicLock sync.Mutex
	public     struct {
		stats  slicer.Stats
		taken  int64
		bySide [2]int64
		since  []eventtime.Time
	}
}

// state is what Restore replaces.
type state[E any, K comparable, R any] struct {
	engine[E, K, R]
	outlet   *outlet[K, R]
	taken    int64
	finished bool
	broken   error
}

type newFlow[E any, K comparable, R any] func(Job[E], reporter[E]) (engine[E, K, R], error)

// reporter receives the events that were dropped, rejected or duplicates.
type reporter[E any] interface {
	missed(flow.Report[E])
	repeated(flow.Report[E])
}

// New returns a pipeline that is not running.
func New[E any, K comparable, V, R any](job Job[E], read Read[E, K, V], fn aggregate.Function[V, R]) (*Pipeline[E, K, R], error) {
	return build(job, func(job Job[E], tell reporter[E]) (engine[E, K, R], error) {
		rows := stage.RowsOf(job.Operator, column.Ref[V, R](fn)).Timed(job.Streams[0].PerKey, job.Pacing)
		return newFeeder(job, read, flow.Config[K, V, R, E]{Function: fn}, rows, tell)
	})
}

// NewJoin is New for a join of events. Of job.Operator, the join uses only the lateness and the
// limits.
func NewJoin[E any, K comparable, V, R any](
	job Job[E], read Read[E, K, V], newOperator func(cfg slicer.Config, births bool) flow.Operator[K, V, R],
) (*Pipeline[E, K, R], error) {
	return build(job, func(job Job[E], tell reporter[E]) (engine[E, K, R], error) {
		rows := stage.Rows{Windows: job.Operator.Windows, Lateness: job.Operator.Lateness, Final: true, Limits: job.Operator.Limits}
		cfg := flow.Config[K, V, R, E]{NewOperator: func(births bool) flow.Operator[K, V, R] { return newOperator(job.Operator, births) }}
		return newFeeder(job, read, cfg, rows, tell)
	})
}

// Job returns the pipeline's settings.
func (p *Pipeline[E, K, R]) Job() Job[E] { return p.job }

// With returns a new pipeline with the settings of job, and with p's accessors for key and value,
// its function and its stages.
func (p *Pipeline[E, K, R]) With(job Job[E]) (*Pipeline[E, K, R], error) {
	return build(job, p.newFlow)
}

func build[E any, K comparable, R any](job Job[E], newFlow newFlow[E, K, R]) (*Pipeline[E, K, R], error) {
	if err := job.check(); err != nil {
		return nil, err
	}
	fresh := &Pipeline[E, K, R]{job: job, newFlow: newFlow}
	s, err := fresh.newState()
	if err != nil {
		return nil, err
	}
	if fresh.install(s); s.input.PollEvery() > 0 {
		fresh.stopwatch.Clock = job.clock()
	}
	return fresh, nil
}

func (p *Pipeline[E, K, R]) newState() (s state[E, K, R], err error) {
	s.outlet = &outlet[K, R]{onAdvance: p.job.OnAdvance, announced: eventtime.MinTime, ctx: context.Background(), err: ErrStopped}
	s.engine, err = p.newFlow(p.job, p)
	s.outlet.undelivered.Windows = s.rows.Windows
	return s, err
}

func (p *Pipeline[E, K, R]) missed(r flow.Report[E]) {
	p.stopwatch.Pause() // a slow handler is not a quiet input
	if p.mayReport() && (!r.Tagged || p.job.Dropped == nil || !p.job.Dropped(r.Tag, r.Outcome, r.Err)) {
		p.drops.add(r.Fault, r.Watermark.Sub(r.Time))
	}
}

func (p *Pipeline[E, K, R]) repeated(r flow.Report[E]) {
	if p.stopwatch.Pause(); r.Tagged && p.mayReport() {
		p.job.Duplicated(r.Tag)
	}
}

func (p *Pipeline[E, K, R]) install(s state[E, K, R]) {
	p.state, p.chain = s, nil
	since := make([]eventtime.Time, len(p.rows.Windows))
	for i := range since {
		since[i] = s.reads.Since(i)
	}
	p.publish()
	p.publicLock.Lock()
	defer p.publicLock.Unlock()
	p.public.since = since
}

// own calls work with exclusive access to the state, or returns ErrRunning if the state is in use.
func (p *Pipeline[E, K, R]) own(work func() error) error {
	if !p.busy.CompareAndSwap(false, true) {
		return ErrRunning
	}
	defer p.busy.Store(false)
	return work()
}

// watch calls work, which may change the state. If work panics, watch marks the pipeline as broken
// and passes the panic on.
func (p *Pipeline[E, K, R]) watch(work func()) {
	returned := false
	defer func() {
		if returned {
			return
		}
		recovered := recover()
		caught := relay.Of(recovered)
		p.broken = panicError(caught)
		if _, foreign := recovered.(*relay.Panic); foreign {
			caught.Raise()
		} else if recovered != nil {
			panic(recovered)
		}
	}()
	work()
	returned = true
}

func panicError(caught *relay.Panic) error { return fmt.Errorf("%w: %v", ErrPanicked, caught) }

// Stats returns the counters as of the last batch. Any goroutine may call it, as with the next
// three methods.
func (p *Pipeline[E, K, R]) Stats() slicer.Stats {
	p.publicLock.Lock()
	defer p.publicLock.Unlock()
	return p.public.stats
}

// Taken returns the number of events that the pipeline has consumed.
func (p *Pipeline[E, K, R]) Taken() int64 {
	p.publicLock.Lock()
	defer p.publicLock.Unlock()
	return p.public.taken
}

// TakenBySide is Taken for each stream of a join. For any other job, all events count as left.
func (p *Pipeline[E, K, R]) TakenBySide() (left, right int64) {
	p.publicLock.Lock()
	defer p.publicLock.Unlock()
	return p.public.bySide[flow.Left], p.public.bySide[flow.Right]
}

// CompleteFrom returns the earliest start of a window that each definition emits.
func (p *Pipeline[E, K, R]) CompleteFrom() []eventtime.Time {
	p.publicLock.Lock()
	defer p.publicLock.Unlock()
	return slices.Clone(p.public.since)
}

// publish makes the current counters visible to other goroutines, and returns them.
func (p *Pipeline[E, K, R]) publish() slicer.Stats {
	stats := p.output.Stats()
	p.publicLock.Lock()
	defer p.publicLock.Unlock()
	p.public.stats, p.public.taken, p.public.bySide = stats, p.taken, [2]int64{p.taken}
	if len(p.job.Streams) > 1 {
		p.public.bySide = [2]int64{p.input.Offered(flow.Left), p.input.Offered(flow.Right)}
	}
	return stats
}

// Advance moves the watermark to w. Only a Reader's Wait may call it, as simtest's does.
func (p *Pipeline[E, K, R]) Advance(w eventtime.Time) { p.input.Do(flow.Advance, w) }

// Ask adds an event, and arranges for answer to get what PushAndQuery would return. Only a Reader's
// Wait may call it.
func (p *Pipeline[E, K, R]) Ask(event E, length time.Duration, answer func(R, error)) {
	if err := checkQuestion(p.asker, length); err != nil {
		answer(*new(R), err)
		return
	}
	q := p.input.NewQueue()
	_, _ = q.Append([]E{event}) // only a journal can fail it
	p.asker.askIn(q, length, answer)
	q.Step()
	p.taken++
}

// Correct emits the corrections that CorrectEvery has held back. Only a Reader's Wait may call it.
func (p *Pipeline[E, K, R]) Correct() {
	if p.job.CorrectEvery > 0 {
		p.input.Do(flow.Correct, 0)
	}
}

// Doubts reports whether a time would be far ahead on one side of a join. Only a Reader's Take may
// call it.
func (p *Pipeline[E, K, R]) Doubts(side flow.Side, t eventtime.Time) bool {
	return p.input.Doubts(side, t)
}
