package run

import (
	"context"
	"io"
	"time"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
)

// batch is a run of events. It is valid until the next is asked for.
type batch struct {
	record.Events
	blanked int64 // so far
	remarks []string
	contents
}

type contents interface {
	Raw(i int) []byte
	// Position lets a source start just after the batch.
	Position() []byte
}

// source gives the events in the order in which they are to be added.
type source interface {
	// next waits for a batch. It returns an empty one on a tick, io.EOF at the
	// end, and ErrInterrupted once ctx has ended.
	next(ctx context.Context, ticks <-chan time.Time) (batch, error)
}

func (r *runner) newSource() (source, error) {
	if len(r.position) > 0 && !r.ByArrival {
		if err := r.Input.Resume(r.position, r.saver.dir.Added("encoding")); err != nil {
			return nil, err
		}
		r.position = nil // --encoding may have been added, so this position must not be saved again
	}
	file := &fileOrder{r.Input, r.Input.Batches(), r.Note}
	if r.ByArrival {
		return newArrivalOrder(file, r.position, r.SkipBad), nil
	}
	return file, nil
}

type fileOrder struct {
	input   *record.Reader
	batches <-chan *record.Batch
	note    func(string)
}

func (s *fileOrder) next(ctx context.Context, ticks <-chan time.Time) (batch, error) {
	if ctx.Err() != nil {
		return batch{}, ErrInterrupted
	}
	select {
	case b := <-s.batches: // prefer input to a tick, which would count the wait as idle time
		return s.received(b)
	default:
	}
	select {
	case b := <-s.batches:
		return s.received(b)
	case <-ticks:
		return batch{}, nil
	case <-ctx.Done():
		return batch{}, ErrInterrupted
	}
}

func (s *fileOrder) received(b *record.Batch) (batch, error) {
	if b == nil {
		if err := s.input.Err(); err != nil {
			return batch{}, err
		}
		return batch{}, io.EOF
	}
	for _, warning := range b.Warnings {
		s.note("warning: " + warning)
	}
	return batch{b.Events, b.Blanked, b.Remarks, b}, nil
}
