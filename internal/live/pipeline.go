// Package live is the goroutine that owns a job: it reads the input, hears the
// clock, and delivers the results. The root package and the test kit are built on it.
package live

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// The root package documents these.
var (
	ErrRunning  = errors.New("the pipeline is running")
	ErrFinished = errors.New("the pipeline's input has ended")
)

// Pipeline runs a job.
type Pipeline[E any, K comparable, R any] struct {
	job     Job[E]
	newFlow func(Job[E], func(slicer.Result[K, R])) (fed[E], error)

	busy     atomic.Bool // guards the rest of this block
	flow     fed[E]
	outlet   outlet[K, R]
	started  bool
	finished bool

	statsLock sync.Mutex
	stats     slicer.Stats
}

// New returns a pipeline that is not running.
func New[E any, K comparable, V, R any](job Job[E], key func(E) K, value func(E) V, fn aggregate.Function[V, R]) (*Pipeline[E, K, R], error) {
	template := Pipeline[E, K, R]{newFlow: func(job Job[E], emit func(slicer.Result[K, R])) (fed[E], error) {
		return newFeeder(job, key, value, fn, emit)
	}}
	return template.With(job)
}

// Job returns what the pipeline was made of.
func (p *Pipeline[E, K, R]) Job() Job[E] { return p.job }

// With returns a new pipeline of job, with p's key, value and function.
func (p *Pipeline[E, K, R]) With(job Job[E]) (*Pipeline[E, K, R], error) {
	if err := job.check(); err != nil {
		return nil, err
	}
	fresh := &Pipeline[E, K, R]{job: job, newFlow: p.newFlow}
	f, err := fresh.newFlow(job, fresh.outlet.deliver)
	if err != nil {
		return nil, err
	}
	fresh.install(f)
	return fresh, nil
}

func (p *Pipeline[E, K, R]) install(f fed[E]) {
	p.flow, p.started = f, false
	f.Pause() // no source is silent while nobody listens
	p.publish()
}

// Stats returns the counters as of the last batch, to any goroutine.
func (p *Pipeline[E, K, R]) Stats() slicer.Stats {
	p.statsLock.Lock()
	defer p.statsLock.Unlock()
	return p.stats
}

func (p *Pipeline[E, K, R]) publish() {
	stats := p.flow.Stats()
	p.statsLock.Lock()
	defer p.statsLock.Unlock()
	p.stats = stats
}

// Advance moves the watermark by hand. Only a Reader's Wait may call it.
func (p *Pipeline[E, K, R]) Advance(w eventtime.Time) { p.flow.Advance(w) }
