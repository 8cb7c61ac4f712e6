// Package flow runs a job: it computes the watermark, and feeds events to the operator. The
// pipeline, the command, the simulator and the workers all use it. Each is called the flow's owner,
// and runs this loop:
//
//	f.Step(batch) // or f.Tick(tick)
//	for ready := f.Next(true); ready != nil; ready = f.Next(true) {
//		ready.Deliver(ctx, sink)
//	}
//
// A flow is a deterministic state machine that never reads the clock. Step has the Gate compute the
// watermark after each row. Next gives the rows to the operator, or to its shards. The results are
// the same as if each event were added and followed by an advance, however the input is split into
// batches.
//
// The owner may stop calling Next at any point. That leaves a paused advance and the unread rest of
// the batches, and a snapshot stores both.
package flow

import (
	"cmp"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

type (
	// Operator computes a job's results from the events of some keys.
	Operator[K comparable, V, R any] = drive.Core[K, V, R, slicer.Outcome, slicer.Stats]
	// windower is the Operator of all jobs but the joins of events.
	windower[K comparable, V, R any] = drive.Operator[K, V, R, slicer.Outcome, slicer.Stats]
)

// player gives judged batches to the operators. It is a single, or with shards a group.
type player[K comparable, V, R, T any] interface {
	// take queues a batch. The player calls the flow's recycle when it has finished with it.
	take(*Batch[K, V, T])
	// next implements Flow.Next. It appends to out, and reports whether it appended anything.
	next(out *changelog.Ready[K, R], wait bool) bool
	pending() bool
	// rest waits until no shard's goroutine is running.
	rest()
	stats() slicer.Stats
	shardOf(K) int
	// unread yields the unprocessed rows, which a snapshot must store.
	unread(yield func(storedRow[K, V, T]) bool)
}

// Flow runs one job. It implements changelog.Source.
type Flow[K comparable, V, R, T any] struct {
	*Gate[K, V, T]
	cfg       Config[K, V, R, T]
	operators []Operator[K, V, R]
	windowers []windower[K, V, R] // the same, unless the job is a join of events
	player    player[K, V, R, T]
	routines  [2]routine
	silences  drive.Silences
	ready     changelog.Ready[K, R]
	spare     []*Batch[K, V, T]
}

// New returns a flow that has had no input.
func New[K comparable, V, R, T any](cfg Config[K, V, R, T]) (_ *Flow[K, V, R, T], err error) {
	f := &Flow[K, V, R, T]{cfg: cfg, routines: [...]routine{{role: Correct, period: cfg.CorrectEvery}, {role: Early, period: cfg.Early}}}
	f.ready.Windows, f.silences = cfg.Operator.Windows, cfg.silences()
	if cfg.NewOperator != nil {
		err = f.startJoin()
	} else {
		err = f.startWindows()
	}
	if err != nil {
		return nil, err
	}
	if f.player = newSingle(f); cfg.Shards > 1 {
		f.player = newGroup(f)
	}
	return f, nil
}

func (f *Flow[K, V, R, T]) startJoin() (err error) {
	for range max(f.cfg.Shards, 1) {
		f.operators = append(f.operators, f.cfg.NewOperator(f.cfg.Shards > 1))
	}
	if f.Gate, err = NewGate[K, V](f.cfg.Timing, nil); err == nil {
		f.valid = f.operators[0].Valid()
	}
	return err
}

func (f *Flow[K, V, R, T]) startWindows() error {
	cfg := &f.cfg
	job, err := cfg.operatorConfig()
	if err = cmp.Or(err, cfg.check()); err != nil {
		return err
	}
	for range max(cfg.Shards, 1) {
		op, err := slicer.New[K](cfg.Function, job)
		if err != nil {
			return err
		}
		f.operators, f.windowers = append(f.operators, drive.Of(op)), append(f.windowers, drive.Of(op))
	}
	if f.Gate, err = NewGate[K, V](cfg.Timing, f.windowers[0]); err != nil {
		return err
	}
	for _, op := range f.windowers {
		err = cmp.Or(err, op.Configure(drive.Options[K]{
			CloneKey: cfg.CloneKey, Gather: cfg.CorrectEvery > 0, Early: cfg.Early > 0, ChangedOnly: cfg.EarlyChanged, Births: cfg.Shards > 1,
			AnswersOnly: cfg.AnswersOnly, PerKey: f.keyRule(), Silences: f.silences,
		}))
	}
	return err
}

// NewBatch returns an empty batch, for Step.
func (f *Flow[K, V, R, T]) NewBatch() (b *Batch[K, V, T]) {
	if n := len(f.spare); n > 0 {
		b, f.spare = f.spare[n-1], f.spare[:n-1]
		return b
	}
	return new(Batch[K, V, T])
}

func (f *Flow[K, V, R, T]) recycle(b *Batch[K, V, T]) {
	const mostRows, mostSpare = 1 << 15, 2 * depth
	b.dismissQuestions()
	if b.Reset(); cap(b.Times) <= mostRows && len(f.spare) < mostSpare {
		f.spare = append(f.spare, b)
	}
}

func (f *Flow[K, V, R, T]) report(b *Batch[K, V, T], row fate) {
	tell := f.cfg.Taken
	switch {
	case row.Outcome == slicer.Duplicate && f.cfg.Repeated != nil:
		tell = f.cfg.Repeated
	case isMiss(row.Outcome) || row.Outcome != slicer.Duplicate && b.Role(row.row) == Refused:
		tell = f.cfg.Missed
	case len(f.operators) > 1:
		return
	}
	if tell != nil {
		tell(b.report(row))
	}
}

// Step queues a batch, which then belongs to the flow. The caller must not change memory that its
// keys, values and tags refer to while any work is pending.
func (f *Flow[K, V, R, T]) Step(b *Batch[K, V, T]) {
	if b.Len() == 0 {
		f.recycle(b)
		return
	}
	if f.Judge(b); f.cfg.Zoned {
		b.Zones = padded(b.Zones, b.Len())
	}
	f.player.take(b)
}

// Do is Step for a single row without a key, such as an Advance. An Advance to eventtime.MaxTime is
// the flush.
func (f *Flow[K, V, R, T]) Do(role Role, t eventtime.Time) {
	b := f.NewBatch()
	b.Tell(role, t)
	f.Step(b)
}

// Next implements changelog.Source.
func (f *Flow[K, V, R, T]) Next(wait bool) *changelog.Ready[K, R] {
	// The buffer grows to hold one window's results for all keys. Release it once most keys are
	// gone.
	if room := cap(f.ready.Keys); room > 32*drive.Enough && room > 16*f.player.stats().Keys {
		f.ready.Results = drive.Results[K, R]{}
	}
	if f.ready.Reset(); f.player.next(&f.ready, wait) {
		return &f.ready
	}
	return nil
}

// Pending implements changelog.Source.
func (f *Flow[K, V, R, T]) Pending() bool { return f.player.pending() }

// Rest waits for the shards' goroutines to end. The next call of Next resumes their work.
func (f *Flow[K, V, R, T]) Rest() { f.player.rest() }

// Stats implements changelog.Source.
func (f *Flow[K, V, R, T]) Stats() slicer.Stats { return f.Count(f.player.stats()) }

// Cause returns the tag of the event whose advance produced the last Ready, if an event did. The
// flow must have no shards.
func (f *Flow[K, V, R, T]) Cause() (tag T, ok bool) {
	s := &f.player.(*single[K, V, R, T]).share
	if s.batch == nil || s.row == 0 || !s.batch.Role(s.row-1).isEvent() {
		return tag, false
	}
	return at(s.batch.Tags, s.row-1), true
}
