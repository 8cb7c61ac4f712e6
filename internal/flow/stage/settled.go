package stage

import (
	"io"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// settled is the windower that gives each row to an ordinary operator, once the row can no longer
// change. If the input has no corrections, that is at once. Otherwise rows wait out the lateness,
// and the results are final.
type settled[K, K2 comparable, R, R2 any] struct {
	pace    *pace
	out     outlet[K2, R2]
	op      drive.Operator[K2, outcome[R], outcome[R2], slicer.Outcome, slicer.Stats]
	results changelog.Ready[K2, outcome[R2]]
	open    table[K, keyed[K2, R]]
	limit   int
	// reach, if positive, makes advance stop at each watermark with results, up to this long after
	// the newest row. See tieReach.
	reach time.Duration
}

type keyed[K2 comparable, R any] struct {
	key K2         `tidemark:"1"`
	row outcome[R] `tidemark:"2"`
}

func newSettled[K, K2 comparable, R, R2 any](
	fn aggregate.Function[outcome[R], outcome[R2]], cfg slicer.Config, p *pace, out outlet[K2, R2],
) (*settled[K, K2, R, R2], error) {
	op, err := slicer.New[K2](fn, cfg)
	if err != nil {
		return nil, err
	}
	return &settled[K, K2, R, R2]{pace: p, out: out, op: drive.Of(op), open: newTable[K, keyed[K2, R]](), limit: cfg.Limits.Slices}, nil
}

func (s *settled[K, K2, R, R2]) put(id rowID[K], key K2, at eventtime.Time, v outcome[R]) {
	switch {
	case !s.pace.revisable():
		s.settle(key, at, v)
	case s.open.byID[id] == nil && s.limit > 0 && s.held() >= s.limit:
		s.out.refuse(key, at, fault.TooMany("row", s.limit))
	default:
		s.open.list(id, at).kept = keyed[K2, R]{key, v}
	}
}

func (s *settled[K, K2, R, R2]) settle(key K2, at eventtime.Time, v outcome[R]) {
	if err := s.op.Take(key, at, v); err != nil {
		s.out.refuse(key, at, err)
	}
}

func (s *settled[K, K2, R, R2]) retract(id rowID[K]) { s.open.remove(id) }

func (s *settled[K, K2, R, R2]) reopen() { s.open = newTable[K, keyed[K2, R]]() }

func (s *settled[K, K2, R, R2]) closeTo(closed eventtime.Time) (done bool) {
	horizon := s.pace.horizonAt(closed)
	for l := s.open.firstSettled(horizon); l != nil; l = s.open.firstSettled(horizon) {
		if !s.advance(l.at) {
			return false
		}
		s.open.remove(l.id)
		s.settle(l.kept.key, l.at, l.kept.row)
	}
	return s.advance(horizon)
}

// advance moves the operator's watermark to w. It returns false if the output filled up first.
func (s *settled[K, K2, R, R2]) advance(w eventtime.Time) (done bool) {
	for last, moved := eventtime.MinTime, false; !moved || s.op.Paused(); {
		if s.results.Reset(); s.out.full() {
			return false
		}
		if s.op.Paused() {
			s.op.Proceed(&s.results.Results)
		} else {
			last = s.nextStop(last, w)
			s.op.Advance(last, drive.NoExtra, &s.results.Results)
			moved = last == w
		}
		s.results.Drain(s.out.emit, nil)
	}
	return true
}

// nextStop returns the watermark that follows last on the way to w.
func (s *settled[K, K2, R, R2]) nextStop(last, w eventtime.Time) eventtime.Time {
	if s.reach > 0 {
		present, _ := s.op.Watermarks() // after a restore, NextDue is MinTime until the next advance
		if due := max(s.op.NextDue(), present); due > last && due <= s.op.Newest().Add(s.reach) {
			return min(due, w)
		}
	}
	return w
}

func (s *settled[K, K2, R, R2]) held() int { return len(s.open.byID) + s.op.Stats().Slices }

const settledFrame = "rows to settle"

func (s *settled[K, K2, R, R2]) save(w io.Writer, layer codec.Layer) (err error) {
	if err = codec.Write(w, settledFrame, 2, func(*codec.Encoder) {}); err == nil {
		err = s.open.save(w, layer)
	}
	if err != nil {
		return err
	}
	return s.op.Save(w, layer)
}

func (s *settled[K, K2, R, R2]) load(from codec.Layers) error {
	if err := codec.Read(from, settledFrame, s.open.decode, func(d *codec.Decoder) { d.Fail(s.open.load(from)) }); err != nil {
		return err
	}
	return s.op.Load(from)
}
