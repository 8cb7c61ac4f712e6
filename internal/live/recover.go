package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

// Durability has the options of a durable service. Package checkpoint documents them.
type Durability struct {
	Adopt bool
	// After, if HasAfter is set, is the offset of the last result that the sink has.
	After    int64
	HasAfter bool
}

const emptyTheLog = "start the earlier job once more and call Stop, which empties the log"

// Offset returns the sequence number of a durable service's latest result. Any goroutine may call
// it.
func (p *Pipeline[E, K, R]) Offset() int64 { return p.offset.Load() }

// ServeDurably recovers the state in store, and starts a service that logs to it. It closes the
// store if it fails, or when the service ends.
func (p *Pipeline[E, K, R]) ServeDurably(ctx context.Context, store Store, o Durability, emit func(slicer.Result[K, R]) error) (s *Service[E, K, R], err error) {
	if !p.busy.CompareAndSwap(false, true) {
		return nil, errors.Join(ErrRunning, store.Close())
	}
	defer func() {
		if s == nil { // also after a panic
			p.journal = nil
			_ = store.Close() // err already has the cause
			p.busy.Store(false)
		}
	}()
	p.journal = &journal{store: store}
	r := recovery[E, K, R]{p: p, ctx: ctx, store: store, Durability: o, emit: emit}
	if err := r.run(); err != nil {
		return nil, err
	}
	if err := p.runnable(); err != nil {
		return nil, err
	}
	p.input.logTo(p.journal)
	return p.serve(ctx, r.deliver), nil
}

// recovery restores a durable service from its last checkpoint and its log.
type recovery[E any, K comparable, R any] struct {
	p     *Pipeline[E, K, R]
	ctx   context.Context
	store Store
	Durability
	emit func(slicer.Result[K, R]) error
}

func (r *recovery[E, K, R]) run() error {
	p := r.p
	if _, err := p.input.layout(); err != nil {
		return fmt.Errorf("a durable service logs its keys and values, so they must be plain data: %w", err)
	}
	if err := p.rows.Unstorable; err != nil {
		return fmt.Errorf("a durable service saves its state, so that must be plain data: %w", err)
	}
	saved, err := r.load(p, r.Adopt)
	if err != nil {
		return err
	}
	records, err := r.store.Records()
	p.offset.Store(saved.offset)
	switch p.given = saved.given; {
	case err != nil:
		return err
	case p.broken != nil:
		return p.broken
	case r.HasAfter && r.After < saved.given:
		return fmt.Errorf("%w: the sink has the results up to offset %d, but those up to %d were delivered before the last checkpoint and cannot be made again; the sink must store results before emit or OnAdvance returns",
			slicer.ErrConfig, r.After, saved.given)
	}
	if records = slices.DeleteFunc(records, func(record []byte) bool { return len(record) == 0 }); saved.isOf(p.job.settings()) {
		return r.catchUp(records, saved.layout)
	}
	if len(records) > 0 {
		err = r.replayFormerJob(saved, records)
	}
	// Checkpoint the results that the change of job made due. They must keep their offsets even if
	// the job changes again before the next start.
	if err == nil && p.outlet.undelivered.Left() > 0 && r.After <= p.Offset() && codec.Storable[R]() {
		err = r.checkpoint()
	}
	if err != nil {
		return err
	}
	return r.catchUp(nil, "")
}

// catchUp replays the log and then writes a checkpoint. That keeps the invariant that the log was
// written by the job that the last checkpoint describes.
func (r *recovery[E, K, R]) catchUp(records [][]byte, layout string) error {
	if err := r.replay(r.p, records, layout, r.deliver); err != nil {
		return err
	}
	if offset := r.p.Offset(); r.After > offset {
		return fmt.Errorf("%w: the sink has the results up to offset %d, but this directory has given only %d, so it is not the one that fed the sink; check the path", slicer.ErrConfig, r.After, offset)
	}
	return r.checkpoint()
}

func (r *recovery[E, K, R]) checkpoint() error {
	r.p.watch(r.p.checkpoint)
	return r.store.Wait()
}

// load reads the last checkpoint, if there is one, into a pipeline. It adopts only if the job has
// changed, because only a restore reproduces the results exactly.
func (r *recovery[E, K, R]) load(into *Pipeline[E, K, R], mayAdopt bool) (saved heading, err error) {
	err = r.store.Load(func(from codec.Layers, hasLog bool) error {
		if hasLog {
			if err := saved.read(from); err != nil {
				return err
			}
		}
		return into.takeOver(from, mayAdopt && !saved.isOf(into.job.settings()))
	})
	return saved, err
}

func (p *Pipeline[E, K, R]) takeOver(from codec.Layers, adopt bool) error {
	if adopt {
		return p.adoptFrom(from)
	}
	err := p.restoreFrom(from)
	if errors.Is(err, snapshot.ErrOtherJob) {
		return fmt.Errorf("%w; checkpoint.Adopting allows some changes to a job", err)
	}
	return err
}

// deliver assigns a result its offset, and emits it unless the sink already has it.
func (r *recovery[E, K, R]) deliver(result slicer.Result[K, R]) error {
	if r.p.given = r.p.offset.Add(1); r.p.given <= r.After {
		return nil
	}
	return r.emit(result)
}

// replay delivers p's undelivered results, and then feeds it the records of a log.
func (r *recovery[E, K, R]) replay(p *Pipeline[E, K, R], records [][]byte, layout string, emit func(slicer.Result[K, R]) error) (err error) {
	if announce := p.job.OnAdvance; announce != nil {
		p.outlet.onAdvance = func(w eventtime.Time) error {
			if r.p.Offset() < r.After {
				return nil
			}
			return announce(w)
		}
		defer func() { p.outlet.onAdvance = announce }()
	}
	p.watch(func() {
		defer p.stopwatch.Pause()
		defer p.input.Rest()
		defer func() { p.replaying = false }()
		p.outlet.open(r.ctx, emit)
		p.replaying = p.settle()
		for i := 0; i < len(records) && err == nil; i++ {
			d := codec.NewDecoder(records[i])
			for d.More() && !p.outlet.closed() {
				events, ends := p.input.replay(d, layout)
				p.taken, p.finished = p.taken+int64(events), p.finished || ends
				p.deliver(false)
			}
			err = d.Err()
		}
		p.settle()
	})
	return errors.Join(err, p.outlet.err)
}

// replayFormerJob replays a log with the settings of the job that wrote it, because the changed job
// would produce different results from those the sink already has. It then moves the state to the
// new job.
func (r *recovery[E, K, R]) replayFormerJob(saved heading, records [][]byte) error {
	p := r.p
	job, err := formerJob(p.job, saved.job)
	if err != nil {
		return fmt.Errorf("%w: its log cannot be replayed: %w; %s", snapshot.ErrOtherJob, err, emptyTheLog)
	}
	former, err := p.With(job)
	if err == nil {
		_, err = r.load(former, false)
	}
	if err != nil {
		return err
	}
	indexes := matchWindows(former.rows.Windows, p.rows.Windows)
	err = r.replay(former, records, saved.layout, func(result slicer.Result[K, R]) error {
		if result.Kind == slicer.Silence {
			return r.deliver(result)
		}
		if result.Index = indexes[result.Index]; result.Index < 0 { // its definition was removed
			p.offset.Add(1)
			return nil
		}
		result.Window = p.rows.Windows[result.Index]
		return r.deliver(result)
	})
	var state bytes.Buffer
	if err == nil {
		_, err = former.save(&state, nil)
	}
	if err != nil {
		return err
	}
	return p.takeOver(codec.Layers{Reader: &state}, r.Adopt)
}
