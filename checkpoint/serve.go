package checkpoint

import (
	"context"
	"fmt"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/internal/base/statedir"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
)

// Serve starts p as a service that survives a kill. It keeps the service's state in the directory
// at path, which it creates if needed and locks until the service ends. The job's keys and values
// must be plain data, as package snapshot defines it.
//
// When Push returns nil, its events are on disk, and count exactly once whatever happens next. If a
// kill interrupts a push, or Push returns [tidemark.ErrUnconfirmed], either all of its events count
// or none do. A single producer can find out which from p.Taken() after the restart. With several
// producers, give each event an id, use [slicer.Dedupe], and send again. If the disk fails, the
// service ends with that error.
//
// The service writes checkpoints automatically. After a restart, and before it returns, Serve
// replays the input that was logged since the last checkpoint. That calls emit with the same
// results as before, in the same order, so your sink must either upsert them or skip them with
// [Offset] and [After]. The sink must make results durable before emit or Config.OnAdvance returns,
// because a checkpoint treats them as delivered.
//
// If the directory has state, it replaces the state of p. Serve also accepts a directory that was
// written through [Open], and discards the saved position. If the service was ended with Finish,
// Serve returns [tidemark.ErrFinished].
func Serve[E any, K comparable, R any](
	ctx context.Context, path string, p *tidemark.Pipeline[E, K, R], emit func(slicer.Result[K, R]) error, options ...Option,
) (*tidemark.Service[E, K, R], error) {
	if p == nil || emit == nil {
		return nil, named(path, fmt.Errorf("%w: the pipeline or the emit function is nil", slicer.ErrConfig))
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

// Offset returns the sequence number of a result of a pipeline that [Serve] runs. In emit it is the
// number of the current result, and in Config.OnAdvance that of the last result. Numbers start at
// 1, and a result that is replayed after a restart gets the same number again.
func Offset[E any, K comparable, R any](p *tidemark.Pipeline[E, K, R]) int64 {
	return (*live.Pipeline[E, K, R])(p).Offset()
}

// After tells [Serve] that your sink already has the results up to and including an [Offset], so
// that Serve does not emit them again. Pass 0 if the sink has none.
//
// To get each result exactly once, store the offset in the same transaction as your rows. Store it
// even for a result that produces no row. Serve fails if it cannot resume at that offset, because
// the sink is behind the last checkpoint or ahead of the log.
func After(offset int64) Option {
	return Option{func(d *live.Durability) { d.After, d.HasAfter = offset, true }}
}

// Adopting lets [Serve] open the directory of a job that differs in the ways that
// [tidemark.Pipeline.Adopt] allows. Events pushed before the change are processed with the earlier
// job's settings, even if that job was killed and they have to be replayed. Results of a definition
// that you have removed are not emitted again.
func Adopting() Option { return Option{func(d *live.Durability) { d.Adopt = true }} }
