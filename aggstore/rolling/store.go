package rolling

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fifo"
)

// store is the base of the windows that keep their values.
type store[V any] struct {
	bounds
	values fifo.Queue[V]
}

func (s *store[V]) put(t eventtime.Time, v V) error {
	if err := s.admit(t); err != nil {
		return err
	}
	s.values.Push(v)
	s.tail++
	return nil
}

func (s *store[V]) take() (v V, ok bool) {
	if s.head == s.tail {
		return v, false
	}
	s.head++
	return s.values.Pop(), true
}
