package run

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/eventtime"
)

const sortedBatchSize = 4096

// arrivalOrder holds the whole input, and gives it in order of arrival, ties in
// file order. Rows that cannot be read have no arrival, and come first.
type arrivalOrder struct {
	file    *fileOrder
	loaded  bool
	skipBad bool
	blanked int64
	remarks []string

	parts []heldBatch
	order []place
	done  int // how much of order has been given

	current []place
	events  record.Events // of current
}

type heldBatch struct {
	events *record.Events
	raw    []byte
	rawEnd []int
}

type place struct {
	arrival   eventtime.Time
	part, row int32
}

func newArrivalOrder(file *fileOrder, position []byte, skipBad bool) *arrivalOrder {
	done, _ := binary.Uvarint(position) // 0 at the start
	return &arrivalOrder{file: file, skipBad: skipBad, done: int(done)}
}

func (s *arrivalOrder) next(ctx context.Context, _ <-chan time.Time) (batch, error) {
	if !s.loaded {
		if err := s.load(ctx); err != nil {
			return batch{}, err
		}
	}
	switch {
	case s.remarks != nil:
		b := batch{remarks: s.remarks}
		s.remarks = nil
		return b, nil
	case s.done >= len(s.order):
		return batch{}, io.EOF
	case ctx.Err() != nil && !s.file.input.Live():
		return batch{}, ErrInterrupted
	}
	s.current = s.order[s.done:min(s.done+sortedBatchSize, len(s.order))]
	s.events.Truncate(0)
	s.done += len(s.current)
	for _, p := range s.current {
		s.events.Append(s.parts[p.part].events, int(p.row))
	}
	return batch{s.events, s.blanked, nil, s}, nil
}

func (s *arrivalOrder) load(ctx context.Context) error {
	for readOn := true; readOn; {
		b, err := s.file.next(ctx, nil)
		if errors.Is(err, io.EOF) || errors.Is(err, ErrInterrupted) && s.file.input.Live() {
			break
		} else if err != nil {
			return err
		}
		readOn, s.blanked, s.remarks = s.hold(b) || s.skipBad, b.blanked, append(s.remarks, b.remarks...)
	}
	slices.SortFunc(s.order, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.arrival, b.arrival), cmp.Compare(a.part, b.part), cmp.Compare(a.row, b.row))
	})
	s.loaded = true
	return nil
}

// hold copies b, and reports whether all its rows were readable.
func (s *arrivalOrder) hold(b batch) (readable bool) {
	held := heldBatch{events: b.Clone(), rawEnd: make([]int, 1, b.Len()+1)}
	readable = true
	for i := range b.Len() {
		e := b.At(i)
		if e.Err != nil {
			e.Arrival, readable = eventtime.MinTime, false
		}
		held.raw = append(held.raw, b.Raw(i)...)
		held.rawEnd = append(held.rawEnd, len(held.raw))
		s.order = append(s.order, place{e.Arrival, int32(len(s.parts)), int32(i)})
	}
	s.parts = append(s.parts, held)
	return readable
}

func (s *arrivalOrder) Raw(i int) []byte {
	part, row := &s.parts[s.current[i].part], s.current[i].row
	return part.raw[part.rawEnd[row]:part.rawEnd[row+1]]
}

func (s *arrivalOrder) Position() []byte { return binary.AppendUvarint(nil, uint64(s.done)) }
