package partition

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// OutboxBytes is the size of pending outputs at which a processor halts until they are committed, even in the
// middle of a watermark advance.
const OutboxBytes = 4 << 20

// engine is the input side of a processor's step.
type engine interface {
	// take processes one or more leading messages, and returns how many.
	take(messages []Message) (int, error)
	// tick follows the last message of a batch.
	tick(flow.Tick)
	// cause returns the position of the message that caused the row being emitted.
	cause() (partition int, position int64)
}

// state is the rest of a step. Those that have results implement it as a changelog.Source.
type state interface {
	Stats() slicer.Stats
	Save(io.Writer, codec.Layer) error
	Load(codec.Layers) error
}

// Processor is the state of one task.
type Processor struct {
	job    *Job
	task   Task
	source string
	log    *slog.Logger
	engine engine
	state  state
	// adopt is state.Load from a changed job. It returns the new index of each old window definition, or -1.
	adopt func(codec.Layers) (indexes []int, err error)
	// A step sets only those of these four fields that apply to it. deliver turns the due results into outputs,
	// and returns false if the outbox filled up first.
	deliver    func() bool
	decoder    learner
	packer     *packer
	standAside func(eventtime.Time)

	now   time.Time // of the call of Process
	at    Bookmark
	out   Outbox
	chain codec.Sizes
	limit eventtime.Time
	// used says that there is more to save than the bookmark.
	used, halted bool
	ticked       bool
	failure      error
}

// NewProcessor starts a task from nothing. The source names the input and how it is divided, since
// a checkpoint's position means nothing in another. No output's key and value will exceed maxOutput.
func (j *Job) NewProcessor(task Task, source string, maxOutput int) (p *Processor, err error) {
	p = &Processor{job: j, task: task, source: source, log: j.Logger().With("partition", task.Number), out: Outbox{limit: maxOutput}, limit: eventtime.MaxTime}
	p.deliver = func() bool { return true }
	return p, j.runningSteps()[task.step](p)
}

// Process processes messages, which may be empty. waited is the time for which the broker has confirmed that no
// other message came. If the processor halts, Process returns the messages that it has not reached; see
// [Processor.Halted]. After an error, the processor must not be used again.
func (p *Processor) Process(messages []Message, now time.Time, waited time.Duration) (rest []Message, err error) {
	tick := flow.Tick{Now: now, Listened: waited}
	if p.now, p.halted = now, !p.deliver(); !p.halted && !p.ticked { // so that a watermark that follows the clock applies to the first batch too
		p.engine.tick(flow.Tick{Now: now})
		p.ticked, p.halted = true, !p.deliver()
	}
	for len(messages) > 0 && !p.halted && p.failure == nil {
		n, err := p.engine.take(messages)
		if err != nil {
			return nil, err
		}
		last := &messages[n-1]
		p.at.Next, p.at.Stamp, p.used, messages = last.Position+1, last.Stamp, true, messages[n:]
		p.halted = !p.deliver() || p.full() || p.packer != nil && p.Watermark() > p.limit
	}
	if !p.halted {
		p.engine.tick(tick)
		p.halted = !p.deliver()
	}
	return messages, p.failure
}

// Halted reports whether Process stopped early. The caller must commit the outputs, and then call Process again.
func (p *Processor) Halted() bool { return p.halted }

// full reports whether the outputs should be committed. The threshold grows with the last checkpoint, or else a
// task would spend all its time saving a large state for a few outputs.
func (p *Processor) full() bool { return p.out.bytes >= max(p.job.outboxBytes, int(p.chain.Last)) }

// pull makes p deliver source's results to sink. Delivery halts for a full outbox only where the source can save
// its remaining work in a checkpoint.
func pull[K comparable, R any](p *Processor, source changelog.Source[K, R], sink changelog.Sink[K, R]) {
	p.state, p.deliver = source, func() bool {
		for ready := source.Next(true); ready != nil; ready = source.Next(true) {
			if p.fail(ready.Deliver(context.Background(), &sink)); p.failure != nil || p.full() && source.CanSave() {
				return false
			}
		}
		return true
	}
}

func (p *Processor) fail(err error) {
	if p.failure == nil {
		p.failure = err
	}
}

// Bookmark returns how far the processor has read.
func (p *Processor) Bookmark() Bookmark { return p.at }

// SetBookmark stores a bookmark that the broker has updated, and counts the messages that it deleted unread.
func (p *Processor) SetBookmark(at Bookmark, lost int64) {
	p.at = at
	p.out.lost += lost
}

// Stats returns the counters of its windows, or the watermark if it has none.
func (p *Processor) Stats() slicer.Stats { return p.state.Stats() }

// Watermark returns the watermark that the task sends to the next step. The task must have Peers.
func (p *Processor) Watermark() eventtime.Time { return *p.packer.watermark }

// HaltBeyond makes Process halt after the batch that takes Watermark past w.
func (p *Processor) HaltBeyond(w eventtime.Time) { p.limit = w }

// StandAside moves the watermark of a router whose partition has never had a message, so that it holds back no result.
func (p *Processor) StandAside(w eventtime.Time) { p.standAside(w) }

// Seal returns the outputs that must be committed with the next checkpoint.
func (p *Processor) Seal() *Outbox {
	if p.packer != nil {
		p.packer.seal()
	}
	p.used = p.used || len(p.out.outputs) > 0
	return &p.out
}

// publisher returns the sink that makes outputs of rows.
func publisher[K comparable, R any](p *Processor, encode Encoder[K, R]) changelog.Sink[K, R] {
	return changelog.Sink[K, R]{Result: func(r slicer.Result[K, R]) error {
		if p.task.sightings != nil {
			watchResult(p, &r)
		}
		key, value, err := encode(r)
		if err == nil {
			err = p.out.addResult(Output{Key: key, Value: value, Time: timeOf(&r, p.now)})
		}
		if err != nil {
			partition, position := p.engine.cause()
			what := fmt.Appendf(nil, "%s result of key %v in window %s from %v to %v: %v", r.Kind, r.Key, r.Window, r.Start, r.End, r.Value)
			p.out.addDead(partition, origin{key, what, position}, unpublishable, err)
		}
		return nil
	}}
}

// timeOf returns the last instant of a result's window. An early result's window may end far in the future.
func timeOf[K comparable, R any](r *slicer.Result[K, R], now time.Time) eventtime.Time {
	last := r.End.Add(-1)
	if r.Kind == slicer.Early {
		return min(last, eventtime.FromTime(now))
	}
	return last
}
