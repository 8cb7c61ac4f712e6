package stage

import (
	"io"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/slicer"
)

// settled is the windower that gives each row to an operator once it cannot change.
// That is at once if there are no corrections. Otherwise the results are final.
type settled[K, K2 comparable, R, R2 any] struct {
	pace   *pace
	op     *slicer.Operator[K2, outcome[R], R2]
	driver drive.Driver[K2, outcome[R], slicer.Outcome, slicer.Result[K2, R2]]
	emit   func(slicer.Result[K2, R2])
	refuse func(K2, eventtime.Time, error)
	open   table[K, keyed[K2, R]]
	paused bool
}

type keyed[K2 comparable, R any] struct {
	key K2         `tidemark:"1"`
	row outcome[R] `tidemark:"2"`
}

func newSettled[K, K2 comparable, R, R2 any](
	fn aggregate.Function[outcome[R], R2], cfg slicer.Config, p *pace, emit func(slicer.Result[K2, R2]), refuse func(K2, eventtime.Time, error),
) (*settled[K, K2, R, R2], error) {
	op, err := slicer.New[K2](fn, cfg)
	if err != nil {
		return nil, err
	}
	return &settled[K, K2, R, R2]{pace: p, op: op, driver: drive.Of(op), emit: emit, refuse: refuse, open: newTable[K, keyed[K2, R]]()}, nil
}

func (s *settled[K, K2, R, R2]) put(id rowID[K], key K2, at eventtime.Time, v outcome[R]) {
	if s.pace.revisable() {
		s.open.list(id, at).kept = keyed[K2, R]{key, v}
	} else {
		s.add(key, at, v)
	}
}

func (s *settled[K, K2, R, R2]) add(key K2, at eventtime.Time, v outcome[R]) {
	if _, err := s.op.Add(key, at, v); err != nil {
		s.refuse(key, at, err)
	}
}

func (s *settled[K, K2, R, R2]) retract(id rowID[K]) { s.open.remove(id) }

func (s *settled[K, K2, R, R2]) closeTo(closed eventtime.Time) (done bool) {
	horizon := s.pace.horizonAt(closed)
	s.paused = false
	s.driver.Proceed(s.emit)
	for l := s.open.firstSettled(horizon); l != nil && s.advance(l.at); l = s.open.firstSettled(horizon) {
		s.open.remove(l.id)
		s.add(l.kept.key, l.at, l.kept.row)
	}
	return s.advance(horizon)
}

func (s *settled[K, K2, R, R2]) advance(w eventtime.Time) (done bool) {
	if !s.paused {
		s.op.Advance(w, s.emit)
	}
	return !s.paused
}

func (s *settled[K, K2, R, R2]) pause() {
	s.paused = true
	s.driver.Pause()
}

func (s *settled[K, K2, R, R2]) held() int { return len(s.open.byID) + s.op.Stats().Slices }

const settledFrame = "rows to settle"

func (s *settled[K, K2, R, R2]) save(w io.Writer) error {
	if err := codec.Write(w, settledFrame, 1, s.open.encode); err != nil {
		return err
	}
	return s.driver.Save(w, codec.Alone)
}

func (s *settled[K, K2, R, R2]) load(r io.Reader) error {
	if err := codec.Read(r, settledFrame, s.open.decode); err != nil {
		return err
	}
	return s.driver.Load(codec.Layers{Reader: r})
}
