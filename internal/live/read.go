package live

import (
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

var errBehind = errors.New("the pipeline was stopped with many results still due; run it again to deliver them before you read it")

// Peek returns a key's unexpired windows, between runs.
func (p *Pipeline[E, K, R]) Peek(key K) (open []slicer.Result[K, R], err error) {
	err = p.own(func() (err error) {
		open, err = p.peek(&key)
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

// Ranking returns the rows of a top's unexpired windows and their ranks, between runs.
func (p *Pipeline[E, K, R]) Ranking() (rows []slicer.Result[K, R], ranks []int, err error) {
	err = p.own(func() (err error) {
		rows, ranks, err = p.ranking()
		return err
	})
	return rows, ranks, err
}

// ranking gives equal rows the same rank, and a row with an error none.
func (p *Pipeline[E, K, R]) ranking() (rows []slicer.Result[K, R], ranks []int, err error) {
	top, ok := p.reads.(Ranked[K, R])
	if !ok {
		return nil, nil, fmt.Errorf("%w: Ranking needs a pipeline whose last stage is a top", slicer.ErrConfig)
	}
	rows, err = p.peek(nil)
	ranks, first := make([]int, len(rows)), 0
	for i, r := range rows {
		if r.End != rows[first].End || r.Index != rows[first].Index || r.Start != rows[first].Start {
			first = i
		}
		switch {
		case r.Err != nil:
		case i > first && top.Compare(rows[i-1], r) == 0:
			ranks[i] = ranks[i-1]
		default:
			ranks[i] = i - first + 1
		}
	}
	return rows, ranks, err
}

func (p *Pipeline[E, K, R]) readable() error {
	if p.broken == nil && p.output.Pending() {
		return errBehind
	}
	return p.broken
}

func (p *Pipeline[E, K, R]) peek(key *K) (open []slicer.Result[K, R], err error) {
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
