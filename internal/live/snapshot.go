package live

import (
	"context"
	"fmt"
	"io"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow/backlog"
	"github.com/tidemark/tidemark/snapshot"
)

const subjectFormat = "pipeline, shards: %d"

// Chain is a base and its deltas. A pipeline knows what has changed for one chain only.
type Chain struct {
	// Layer is what the next one is to be. It is a base all the same if the pipeline has lost track.
	Layer codec.Layer
}

// Save writes a snapshot between runs, which is the next layer of chain unless that is nil.
// It returns the number of events that the snapshot holds.
func (p *Pipeline[E, K, R]) Save(w io.Writer, chain *Chain) (taken int64, err error) {
	err = p.own(func() error {
		taken, err = p.save(w, chain)
		return err
	})
	return taken, err
}

// save writes a frame with what is undelivered, and then the flow.
func (p *Pipeline[E, K, R]) save(w io.Writer, chain *Chain) (taken int64, err error) {
	if p.broken != nil {
		return 0, p.broken
	}
	if !p.flow.CanSave() {
		p.watch(p.finishWork)
	}
	err = codec.Write(w, fmt.Sprintf(subjectFormat, p.job.Shards), 2, func(e *codec.Encoder) {
		e.Bool(p.finished)
		backlog.EncodeResults(e, p.outlet.results)
		e.Int(p.taken)
		e.Len(len(p.outlet.ends))
		for _, end := range p.outlet.ends {
			e.Int(int64(end.after))
			e.Time(end.watermark)
		}
	})
	if err != nil {
		return 0, err
	}
	layer := codec.Alone
	if chain != nil {
		if layer = chain.Layer; p.chain != chain {
			layer = codec.Base
		}
		p.chain = chain
	}
	return p.taken, p.flow.Save(w, layer)
}

// finishWork turns what a halt has left into results, for a job whose events cannot be stored.
func (p *Pipeline[E, K, R]) finishWork() {
	p.outlet.halt = nil
	p.catchUp()
	p.outlet.halt = p.flow.Halt
	p.publish()
}

// catchUp does the work that the flow has left, between runs.
func (s *state[E, K, R]) catchUp() {
	s.outlet.ctx, s.outlet.err = context.Background(), ErrStopped
	defer s.flow.Pause()
	defer s.flow.Stop()
	s.flow.Start()
	s.flow.Dispatch()
	s.flow.Drain()
}

// Restore reads what Save wrote. After an error nothing has changed.
func (p *Pipeline[E, K, R]) Restore(from codec.Layers) error {
	return p.replace(from, func(s *state[E, K, R], saved *ending[K, R], frame codec.Frame) error {
		if err := saved.decode(frame, p.job.Shards); err != nil {
			return err
		}
		return s.flow.Load(from)
	})
}

// Adopt is Restore from a like job.
func (p *Pipeline[E, K, R]) Adopt(from codec.Layers) error {
	return p.replace(from, func(s *state[E, K, R], saved *ending[K, R], frame codec.Frame) error {
		var shards int
		if _, err := fmt.Sscanf(frame.Subject, subjectFormat, &shards); err != nil || shards < 1 || shards > maxShards {
			return fmt.Errorf("%w: it is for %q, and not for a pipeline", snapshot.ErrOtherJob, frame.Subject)
		}
		if err := saved.decode(frame, shards); err != nil {
			return err
		}
		indexes, err := s.flow.Adopt(from, shards)
		if err != nil {
			return err
		}
		saved.adopted = true
		return saved.reindex(indexes)
	})
}

// replace installs the state that load makes of a new one.
func (p *Pipeline[E, K, R]) replace(from codec.Layers, load func(*state[E, K, R], *ending[K, R], codec.Frame) error) error {
	return p.own(func() error {
		frame, err := codec.Open(from)
		if err != nil {
			return err
		}
		s, err := p.newState()
		if err != nil {
			return err
		}
		var saved ending[K, R]
		if err := load(&s, &saved, frame); err != nil {
			return err
		}
		if err := backlog.NameWindows(saved.results, p.rows.Windows); err != nil {
			return err
		}
		if s.finished, s.taken = saved.finished, saved.taken; frame.Version == 1 {
			s.taken = s.flow.Stats().Total() + int64(s.flow.Held()) // all that is known
		}
		if p.job.OnAdvance == nil {
			saved.ends = nil
		}
		s.outlet.undelivered = saved.undelivered
		if p.install(s); saved.adopted {
			p.watch(p.catchUp)
			p.publish()
		}
		return nil
	})
}

// ending is the pipeline's own frame: how the last run ended.
type ending[K comparable, R any] struct {
	finished bool
	taken    int64
	undelivered[K, R]
	adopted bool
}

func (e *ending[K, R]) decode(frame codec.Frame, shards int) error {
	return frame.Decode(fmt.Sprintf(subjectFormat, shards), e.decodeV1, e.decodeV2)
}

func (e *ending[K, R]) decodeV1(d *codec.Decoder) {
	e.finished, e.results = d.Bool(), backlog.DecodeResults[K, R](d)
	e.unended = len(e.results)
}

func (e *ending[K, R]) decodeV2(d *codec.Decoder) {
	e.decodeV1(d)
	e.taken = d.Int()
	for n := d.Len(); n > 0 && d.OK(); n-- {
		end := advanceEnd{int(d.Int()), d.Time()}
		d.Check(end.after >= 0 && end.after <= e.unended, "an advance ends after more results than there are")
		e.ends, e.unended = append(e.ends, end), e.unended-end.after
	}
}

// reindex gives the results the new indexes of their definitions.
func (e *ending[K, R]) reindex(indexes []int) error {
	for i := range e.results {
		r := &e.results[i]
		switch {
		case r.Index < 0 || r.Index >= len(indexes):
			return fmt.Errorf("%w: a result is of window %d", snapshot.ErrCorrupt, r.Index)
		case indexes[r.Index] < 0:
			return fmt.Errorf("%w: it has undelivered results of its window %d, which this job lacks", snapshot.ErrOtherJob, r.Index)
		}
		r.Index = indexes[r.Index]
	}
	return nil
}
