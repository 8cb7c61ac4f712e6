package live

import (
	"fmt"
	"io"
	"math"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

const subjectFormat = "pipeline, shards: %d"

// Chain identifies a series of saves: a base with the whole state, followed by deltas. A pipeline
// tracks changes for only one chain at a time.
type Chain struct {
	// Layer is the kind of the next save. A base is written anyway if the pipeline's last save was
	// not to this chain.
	Layer codec.Layer
}

// Save writes a snapshot between runs. If chain is not nil, the snapshot is its next layer. Save
// returns the number of events that the pipeline has consumed.
func (p *Pipeline[E, K, R]) Save(w io.Writer, chain *Chain) (taken int64, err error) {
	err = p.own(func() error {
		taken, err = p.save(w, chain)
		return err
	})
	return taken, err
}

// save writes a frame with the undelivered results, and then the flow's state.
func (p *Pipeline[E, K, R]) save(w io.Writer, chain *Chain) (taken int64, err error) {
	if p.broken != nil {
		return 0, p.broken
	}
	if !p.output.CanSave() { // the pending rows cannot be stored, so turn them into results
		p.catchUp(math.MaxInt)
	}
	var results []slicer.Result[K, R]
	var ends []advanceEnd
	undelivered, ended := p.outlet.undelivered, 0
	undelivered.Drain(func(r slicer.Result[K, R]) { results = append(results, r) }, func(w eventtime.Time) {
		ends, ended = append(ends, advanceEnd{len(results) - ended, w}), len(results)
	})
	err = codec.Write(w, fmt.Sprintf(subjectFormat, p.job.Shards), 2, func(e *codec.Encoder) {
		e.Bool(p.finished)
		changelog.EncodeResults(e, results)
		e.Int(p.taken)
		e.Len(len(ends))
		for _, end := range ends {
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
	return p.taken, p.output.Save(w, layer)
}

// catchUp does the flow's pending work between runs, until most results are buffered.
func (p *Pipeline[E, K, R]) catchUp(most int) {
	p.watch(func() {
		p.outlet.err = ErrStopped
		defer p.stopwatch.Pause()
		defer p.input.Rest()
		p.pull(true, most)
	})
	p.publish()
}

// Restore reads what Save wrote. After an error nothing has changed.
func (p *Pipeline[E, K, R]) Restore(from codec.Layers) error {
	return p.own(func() error { return p.restoreFrom(from) })
}

func (p *Pipeline[E, K, R]) restoreFrom(from codec.Layers) error {
	return p.replace(from, func(s *state[E, K, R], saved *ending[K, R], frame codec.Frame) error {
		if err := saved.decode(frame, p.job.Shards); err != nil {
			return err
		}
		return s.output.Load(from)
	})
}

// Adopt is Restore for a snapshot of a job with different settings.
func (p *Pipeline[E, K, R]) Adopt(from codec.Layers) error {
	return p.own(func() error { return p.adoptFrom(from) })
}

func (p *Pipeline[E, K, R]) adoptFrom(from codec.Layers) error {
	return p.replace(from, func(s *state[E, K, R], saved *ending[K, R], frame codec.Frame) error {
		var shards int
		if _, err := fmt.Sscanf(frame.Subject, subjectFormat, &shards); err != nil || shards < 1 || shards > maxShards {
			return fmt.Errorf("%w: it is for %q, and not for a pipeline", snapshot.ErrOtherJob, frame.Subject)
		}
		if err := saved.decode(frame, shards); err != nil {
			return err
		}
		indexes, err := s.adopt(from, shards)
		if err != nil {
			return err
		}
		return saved.reindex(indexes)
	})
}

// replace creates a new state, fills it with load, and installs it only if that succeeds.
func (p *Pipeline[E, K, R]) replace(from codec.Layers, load func(*state[E, K, R], *ending[K, R], codec.Frame) error) error {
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
	if err := changelog.NameWindows(saved.results, p.rows.Windows); err != nil {
		return err
	}
	s.finished, s.taken = saved.finished, saved.taken
	saved.handTo(s.outlet)
	p.install(s)
	if p.catchUp(mostUndelivered); frame.Version == 1 {
		p.taken = p.output.Stats().Total() // version 1 did not store the count
		p.publish()
	}
	return nil
}

// ending is the pipeline's own frame in a snapshot. It records how the last run ended.
type ending[K comparable, R any] struct {
	finished bool
	taken    int64
	results  []slicer.Result[K, R]
	ends     []advanceEnd
}

// advanceEnd is a pending call of OnAdvance. after is the number of results between the previous
// call and this one.
type advanceEnd struct {
	after     int
	watermark eventtime.Time
}

func (e *ending[K, R]) handTo(o *outlet[K, R]) {
	for _, r := range e.results {
		e.passEnds(o)
		o.undelivered.Add(r)
		if o.unended = o.onAdvance != nil; len(e.ends) > 0 {
			e.ends[0].after--
		}
	}
	e.passEnds(o)
}

func (e *ending[K, R]) passEnds(o *outlet[K, R]) {
	for ; len(e.ends) > 0 && e.ends[0].after == 0; e.ends = e.ends[1:] {
		if o.unended = false; o.onAdvance != nil {
			o.undelivered.End(e.ends[0].watermark)
		}
	}
}

func (e *ending[K, R]) decode(frame codec.Frame, shards int) error {
	return frame.Decode(fmt.Sprintf(subjectFormat, shards), e.decodeV1, e.decodeV2)
}

func (e *ending[K, R]) decodeV1(d *codec.Decoder) {
	e.finished, e.results = d.Bool(), changelog.DecodeResults[K, R](d)
}

func (e *ending[K, R]) decodeV2(d *codec.Decoder) {
	e.decodeV1(d)
	e.taken = d.Int()
	for n, left := d.Len(), len(e.results); n > 0 && d.OK(); n-- {
		end := advanceEnd{int(d.Int()), d.Time()}
		d.Check(end.after >= 0 && end.after <= left, "an advance ends after more results than there are")
		e.ends, left = append(e.ends, end), left-end.after
	}
}

// reindex gives the results the new indexes of their definitions.
func (e *ending[K, R]) reindex(indexes []int) error {
	for i := range e.results {
		r := &e.results[i]
		switch {
		case r.Kind == slicer.Silence:
			continue
		case r.Index < 0 || r.Index >= len(indexes):
			return fmt.Errorf("%w: a result is of window %d", snapshot.ErrCorrupt, r.Index)
		case indexes[r.Index] < 0:
			return fmt.Errorf("%w: it has undelivered results of its window %d, which this job lacks; restore it with the earlier job and deliver them first", snapshot.ErrOtherJob, r.Index)
		}
		r.Index = indexes[r.Index]
	}
	return nil
}
