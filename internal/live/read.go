package live

import (
	"errors"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

var errBehind = errors.New("the pipeline was stopped with many results still due, and must run before it can be read")

// Peek returns a key's unexpired windows, between runs.
func (p *Pipeline[E, K, R]) Peek(key K) (open []slicer.Result[K, R], err error) {
	err = p.own(func() (err error) {
		open, err = p.peek(key)
		return err
	})
	return open, err
}

// Query returns the aggregate of a key's events in a span, between runs.
func (p *Pipeline[E, K, R]) Query(key K, span eventtime.Interval) (value R, covered eventtime.Interval, err error) {
	err = p.own(func() (err error) {
		value, covered, err = p.query(key, span)
		return err
	})
	return value, covered, err
}

func (p *Pipeline[E, K, R]) readable() error {
	if p.broken == nil && p.output.Pending() {
		return errBehind
	}
	return p.broken
}

func (p *Pipeline[E, K, R]) peek(key K) (open []slicer.Result[K, R], err error) {
	if err = p.readable(); err == nil {
		p.watch(func() { open, err = p.reads.Peek(key) })
	}
	return open, err
}

func (p *Pipeline[E, K, R]) query(key K, span eventtime.Interval) (value R, covered eventtime.Interval, err error) {
	if err = p.readable(); err == nil {
		p.watch(func() { value, covered, err = p.reads.Query(key, span) })
	}
	return value, covered, err
}
