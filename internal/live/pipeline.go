// Package live is the inside of the root package, which the test kit
// reaches too.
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
	job       Job[E]
	newEngine func(Job[E], func(slicer.Result[K, R])) (engine[E, K, R], error)

	busy     atomic.Bool // guards the rest of this block
	engine   engine[E, K, R]
	outlet   outlet[K, R]
	started  bool
	finished bool

	statsLock sync.Mutex
	stats     slicer.Stats
}

// New returns a pipeline that is not running.
func New[E any, K comparable, V, R any](job Job[E], key func(E) K, value func(E) V, fn aggregate.Function[V, R]) (*Pipeline[E, K, R], error) {
	template := Pipeline[E, K, R]{newEngine: func(job Job[E], emit func(slicer.Result[K, R])) (engine[E, K, R], error) {
		return newEngine(job, key, value, fn, emit)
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
	fresh := &Pipeline[E, K, R]{job: job, newEngine: p.newEngine}
	en, err := fresh.newEngine(job, fresh.outlet.deliver)
	if err != nil {
		return nil, err
	}
	fresh.install(en)
	return fresh, nil
}

func (p *Pipeline[E, K, R]) install(en engine[E, K, R]) {
	p.engine, p.started = en, false
	en.Pause() // no source is silent while nobody listens
	p.publish()
}

// Stats returns the counters as of the last batch, to any goroutine.
func (p *Pipeline[E, K, R]) Stats() slicer.Stats {
	p.statsLock.Lock()
	defer p.statsLock.Unlock()
	return p.stats
}

func (p *Pipeline[E, K, R]) publish() {
	stats := p.engine.Stats()
	p.statsLock.Lock()
	defer p.statsLock.Unlock()
	p.stats = stats
}

// Advance moves the watermark by hand. Only a Reader's Wait may call it.
func (p *Pipeline[E, K, R]) Advance(w eventtime.Time) { p.engine.Advance(w) }
