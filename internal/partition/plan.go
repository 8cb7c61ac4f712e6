package partition

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// Spec describes a job's events and windows.
type Spec[K comparable, V, R any] struct {
	Function  aggregate.Function[V, R]
	Operator  slicer.Config
	Watermark watermark.Config
	flow.Pacing
	// Zoned is as in flow.Config.
	Zoned bool
	// NewDecoder is called for each lease of each partition of the input.
	NewDecoder func() (Decoder[K, V], error)
	// CloneKey is as in flow.Config.
	CloneKey func(K) K
	Settings
}

// Event is a decoded message. A filtered event that has no timestamp has the Time MinTime.
type Event[K comparable, V any] struct {
	Key    K
	Time   eventtime.Time
	Value  V
	Source string
	Role   flow.Role
	Zone   *time.Location
}

// Decoder reads one partition's messages.
type Decoder[K comparable, V any] interface {
	// Decode decodes one or more leading messages into the same positions of into, and returns how many. An error
	// applies only to the last of those.
	Decode(partition int, messages []Message, into []Event[K, V]) (int, error)
	learner
}

// learner is a decoder's state: what it has inferred from the messages, such as the unit of their timestamps. The
// checkpoint stores it.
type learner interface {
	State() []byte
	Restore(state []byte) error
}

// Encoder writes one partition's results.
type Encoder[K comparable, R any] func(slicer.Result[K, R]) (key, value []byte, err error)

// Plan is a job whose results have the types K and R, and which can still get stages and an encoder.
type Plan[K comparable, R any] struct {
	settings Settings
	traits
	rows    stage.Rows
	earlier []step
	// last gives a processor its engine, and returns the source of the rows.
	last func(*Processor) (changelog.Source[K, R], error)
}

// NewPlan returns the plan of spec's windows.
func NewPlan[K comparable, V, R any](spec Spec[K, V, R]) (*Plan[K, R], error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	if spec.Watermark.Strategy == (watermark.Strategy{}) && spec.Watermark.Idle == 0 {
		return nil, fmt.Errorf("%w: a broker's input has no end, so without a watermark strategy no result would ever come", slicer.ErrConfig)
	}
	if _, err := slicer.New[K](spec.Function, spec.Operator); err != nil {
		return nil, err
	}
	if err := storable[K](); err != nil {
		return nil, err
	}
	t := traits{unroutable: spec.unroutable(), idles: spec.Watermark.Idle > 0}
	if spec.Repartition > 0 && t.unroutable != nil {
		return nil, fmt.Errorf("%w: %w; have the producers keep each key in one partition, and give --keyed in place of --repartition", slicer.ErrConfig, t.unroutable)
	}
	rows := stage.RowsOf(spec.Operator, column.Ref[V, R](spec.Function)).Timed(spec.Watermark.PerKey, spec.Pacing)
	return &Plan[K, R]{settings: spec.Settings, traits: t, rows: rows, earlier: []step{spec.newRouter}, last: spec.newWindows}, nil
}

func (spec Spec[K, V, R]) unroutable() error {
	if spec.Watermark.PerKey {
		return errors.New("a key's own watermark needs its events in the order in which they were sent, and a repartition mixes those of several partitions")
	}
	if err := storable[V](); err != nil {
		return fmt.Errorf("a repartition sends the values through the broker: %w", err)
	}
	return nil
}

func (spec Spec[K, V, R]) newWindows(p *Processor) (changelog.Source[K, R], error) {
	if p.task.Own {
		return spec.newRegrouped(p)
	}
	return spec.newDirect(p)
}

// storable returns an error if a snapshot cannot encode a T. A trial snapshot of an empty job would not show that.
func storable[T any]() error {
	var trial codec.Encoder
	codec.For[T]().Encode(&trial, new(T))
	_, err := trial.Finish()
	return err
}

// Job returns the job that publishes the rows. newEncoder is called for each lease of each partition that does so.
func (p *Plan[K, R]) Job(newEncoder func() Encoder[K, R]) (*Job, error) {
	return newJob(p.settings, p.traits, append(slices.Clip(p.earlier), p.into(func(to *Processor) changelog.Sink[K, R] { return publisher(to, newEncoder()) })))
}

// into returns the last step, with its rows going to a sink.
func (p *Plan[K, R]) into(newSink func(*Processor) changelog.Sink[K, R]) step {
	return func(to *Processor) error {
		source, err := p.last(to)
		if err == nil {
			pull(to, source, newSink(to))
		}
		return err
	}
}

// Having adds a stage that keeps only the rows that keep accepts. It runs in each partition, since it needs no
// rows from the others.
func Having[K comparable, R any](p *Plan[K, R], name string, keep func(R) (bool, error)) (*Plan[K, R], error) {
	return then(p, stage.Having[K](name, keep))
}

// Top adds a stage that keeps the n greatest rows of each window, among all partitions.
func Top[K comparable, R any](p *Plan[K, R], n int, compare func(a, b slicer.Result[K, R]) int) (_ *Plan[K, R], err error) {
	if p.rows.Early {
		return nil, fmt.Errorf("%w: the workers' top gives no early rankings, since each partition has its own clock, so it cannot go with --early (in Go, Config.Early)", slicer.ErrConfig)
	}
	top := stage.Top(n, compare)
	if !p.gathered {
		// The greatest of all are among the greatest of each partition, so only those need be gathered.
		if p, err = then(p, top); err != nil {
			return nil, err
		}
	}
	if p, err = gather(p); err != nil {
		return nil, err
	}
	return then(p, top)
}

// Rollup adds a stage that aggregates the rows of all partitions by new keys and windows.
func Rollup[K, K2 comparable, R, R2 any](
	p *Plan[K, R], keyOf func(K) K2, fn aggregate.Function[R, R2], windows []windowtypes.Definition,
) (_ *Plan[K2, R2], err error) {
	if err := storable[K2](); err != nil {
		return nil, err
	}
	if p, err = gather(p); err != nil {
		return nil, err
	}
	return then(p, stage.Rollup(keyOf, fn, windows))
}

// gather ends the step of the windows, and starts one that gets the rows of all its partitions.
func gather[K comparable, R any](p *Plan[K, R]) (*Plan[K, R], error) {
	if p.gathered {
		return p, nil
	}
	if p.settings.PerPartition {
		return nil, fmt.Errorf("%w: a top or a roll-up needs the keys of all partitions, so it cannot go with --per-partition (in Go, Config.PerPartition)", slicer.ErrConfig)
	}
	if p.unroutable != nil {
		return nil, fmt.Errorf("%w: a top or a roll-up needs a repartition, but %w", slicer.ErrConfig, p.unroutable)
	}
	if err := storable[R](); err != nil {
		return nil, fmt.Errorf("a top or a roll-up gets its rows through the broker: %w", err)
	}
	windows := p.into(func(to *Processor) changelog.Sink[K, R] { return forwarder[K, R](to, p.rows) })
	return &Plan[K, R]{
		settings: p.settings, traits: traits{gathered: true, idles: p.idles}, rows: p.rows, earlier: append(slices.Clip(p.earlier), windows),
		last: func(to *Processor) (changelog.Source[K, R], error) { return newGatherer[K, R](to, p.rows), nil },
	}, nil
}

// then adds a stage to the last step.
func then[K, K2 comparable, R, R2 any](p *Plan[K, R], newStage stage.New[K, K2, R, R2]) (*Plan[K2, R2], error) {
	rows, err := stage.RowsAfter(p.rows, newStage)
	return &Plan[K2, R2]{
		settings: p.settings, traits: p.traits, rows: rows, earlier: p.earlier,
		last: func(to *Processor) (changelog.Source[K2, R2], error) {
			before, err := p.last(to)
			if err != nil {
				return nil, err
			}
			chain, err := stage.Then(before, p.rows, newStage)
			adoptBefore := to.adopt
			to.adopt = func(from codec.Layers) ([]int, error) {
				return chain.Adopt(from, func() ([]int, error) { return adoptBefore(from) })
			}
			return chain, err
		},
	}, err
}
