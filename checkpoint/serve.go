package checkpoint

import (
	"context"
	"fmt"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/internal/base/statedir"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
)

// Serve starts p as a service that survives a kill, or recovers the one that has used the directory. It makes
// the directory if need be, and locks it until the service has ended. The job's keys and values must be plain data,
// as for [tidemark.Pipeline.Snapshot].
//
// When Push returns nil, its events are on the disk, and count exactly once whatever happens next. A push that
// a kill or a [tidemark.ErrUnconfirmed] has cut short counts wholly or not at all. After a restart, p.Taken() tells a
// single producer which; several send again, with ids for [slicer.Dedupe]. If the disk fails, the service ends with that error.
//
// The service writes checkpoints by itself. Before Serve returns, it replays the input that followed the last one,
// and calls emit with the same results as before, in the same order. So the sink must either upsert, or use [Offset] and [After].
// It must make results durable before emit or Config.OnAdvance returns, since a checkpoint counts them as delivered.
//
// If the directory has state, that replaces p's. It may be one that [Open] wrote, whose position is then dropped.
// After Finish, a later Serve returns [tidemark.ErrFinished].
func Serve[E any, K comparable, R any](
	ctx context.Context, path string, p *tidemark.Pipeline[E, K, R], emit func(slicer.Result[K, R]) error, options ...Option,
) (*tidemark.Service[E, K, R], error) {
	if p == nil || emit == nil {
		return nil, named(path, fmt.Errorf("%w: the pipeline or the function for results is nil", slicer.ErrConfig))
	}
	var durability live.Durability
	for _, option := range options {
		if option.apply != nil {
			option.apply(&durability)
		}
	}
	folder, err := statedir.Lock(path)
	if err != nil {
		return nil, named(path, err)
	}
	service, err := (*live.Pipeline[E, K, R])(p).ServeDurably(ctx, statedir.NewJournal(folder), durability, emit)
	if err != nil {
		return nil, named(path, err)
	}
	return (*tidemark.Service[E, K, R])(service), nil
}

// Option is a setting of [Serve].
type Option struct{ apply func(*live.Durability) }

// Offset numbers the results of a pipeline that [Serve] runs, from 1. A result has the same offset after a restart.
// In emit it returns that of the result at hand, and in Config.OnAdvance that of the last one.
func Offset[E any, K comparable, R any](p *tidemark.Pipeline[E, K, R]) int64 {
	return (*live.Pipeline[E, K, R])(p).Offset()
}

// After says that the sink has the results up to an [Offset], or none if that is 0. A sink that stores the offset
// in one transaction with its rows so gets nothing twice. It must also store that of a result for which it writes no row.
// [Serve] fails if the directory cannot go on from there.
func After(offset int64) Option {
	return Option{func(d *live.Durability) { d.After, d.HasAfter = offset, true }}
}

// Adopting lets [Serve] take over the directory of a job that differs in the ways that [tidemark.Pipeline.Adopt] allows.
// The events that were pushed before are treated as the earlier job treated them, also after a kill. Results of
// a definition that was removed do not come again.
func Adopting() Option { return Option{func(d *live.Durability) { d.Adopt = true }} }
