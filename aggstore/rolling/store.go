package rolling

import "github.com/tidemark/tidemark/eventtime"

// store is the base of the windows that keep their values.
type store[V any] struct {
	bounds
	values queue[V]
}

func (s *store[V]) put(t eventtime.Time, v V) error {
	if err := s.admit(t); err != nil {
		return err
	}
	s.values.push(v)
	s.tail++
	return nil
}

func (s *store[V]) take() (v V, ok bool) {
	if s.head == s.tail {
		return v, false
	}
	s.head++
	return s.values.pop(), true
}
