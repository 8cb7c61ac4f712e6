package connectors

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

var errNoPlan = fmt.Errorf("%w: a plan must come from NewPlan", slicer.ErrConfig)

// Plan is a job under construction. Add stages with [Top] and [Rollup], and finish it with [Plan.Job]. A Plan is
// immutable: each of those calls returns a new value.
type Plan[K comparable, R any] struct{ inner *partition.Plan[K, R] }

// NewPlan starts a job as [NewJob] does, but lets you add stages before you call [Plan.Job]. Its decode function
// also gets each record's timestamp, position and headers.
func NewPlan[K comparable, V, R any](fn aggregate.Function[V, R], decode func(Record) (Event[K, V], error), cfg Config) (Plan[K, R], error) {
	if decode == nil {
		return Plan[K, R]{}, fmt.Errorf("%w: the decode function is nil", slicer.ErrConfig)
	}
	inner, err := partition.NewPlan(partition.Spec[K, V, R]{
		Function: fn, Operator: cfg.Operator, Watermark: cfg.Watermark, Zoned: cfg.Zoned,
		Pacing:     flow.Pacing{Early: cfg.Early, EarlyChanged: cfg.EarlyChanged, CorrectEvery: cfg.CorrectEvery, AlertAfter: cfg.AlertAfter},
		NewDecoder: func() (partition.Decoder[K, V], error) { return decoder[K, V](decode), nil },
		Settings: partition.Settings{
			Repartition: cfg.Repartition, Keyed: cfg.Keyed, PerPartition: cfg.PerPartition, AcceptLoss: cfg.AcceptLoss, From: cfg.From, Adopt: cfg.Adopt,
			Keyless: reflect.TypeFor[K]().Size() == 0, CommitEvery: cfg.CommitEvery, Logger: cfg.Logger,
		},
	})
	return Plan[K, R]{inner}, err
}

// Job returns the job that publishes the plan's results as encode writes them. If encode is nil, they are JSON, as
// for [NewJob].
func (p Plan[K, R]) Job(encode func(slicer.Result[K, R]) (Message, error)) (*Job, error) {
	if p.inner == nil {
		return nil, errNoPlan
	}
	if encode == nil {
		encode = encodeJSON[K, R]
	}
	job, err := p.inner.Job(func() partition.Encoder[K, R] {
		return func(r slicer.Result[K, R]) (key, value []byte, err error) {
			m, err := encode(r)
			return m.Key, m.Value, err
		}
	})
	return (*Job)(job), err
}

// Top keeps the n greatest results of each window, as tidemark.Top does, among the keys of all partitions.
//
// A job with this stage always has a repartition, and one partition gathers the results and publishes them. The
// results travel through the broker, so R must be plain data. Partitions call compare concurrently.
func Top[K comparable, R any](p Plan[K, R], n int, compare func(a, b slicer.Result[K, R]) int) (Plan[K, R], error) {
	if p.inner == nil {
		return p, errNoPlan
	}
	inner, err := partition.Top(p.inner, n, compare)
	return Plan[K, R]{inner}, err
}

// Rollup aggregates p's results again, by new keys and windows, as tidemark.Rollup does. It covers the keys of all
// partitions.
//
// A job with this stage always has a repartition, and one partition gathers all of p's results and computes the
// new windows. The results travel through the broker, so R must be plain data.
func Rollup[K, K2 comparable, R, R2 any](
	p Plan[K, R], keyOf func(K) K2, fn aggregate.Function[R, R2], windows ...windowtypes.Definition,
) (Plan[K2, R2], error) {
	if p.inner == nil {
		return Plan[K2, R2]{}, errNoPlan
	}
	inner, err := partition.Rollup(p.inner, keyOf, fn, slices.Clone(windows))
	return Plan[K2, R2]{inner}, err
}
