package stage

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/inspect"
	"github.com/tidemark/tidemark/internal/flow/stage/internal/revise"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

// revised is the windower that corrects its results when its input rows change.
type revised[K, K2 comparable, R, R2 any] struct {
	pace    *pace
	out     outlet[K2, R2]
	subject string
	windows *revise.Windows[K2, outcome[R], outcome[R2]]
	open    table[K, K2]
	// refused maps each rejected row to its new key, since the error result may have to be
	// retracted. Several rows may share one such result, and refusals counts them.
	refused  table[K, K2]
	refusals map[refusal[K2]]int

	keys   inspect.Keys[K2]
	valid  eventtime.Interval
	limits slicer.Limits
}

type refusal[K2 comparable] struct {
	key K2
	at  eventtime.Time
}

func newRevised[K, K2 comparable, R, R2 any](
	fn column.Recipe[outcome[R], outcome[R2]], cfg slicer.Config, valid eventtime.Interval, p *pace, out outlet[K2, R2],
) *revised[K, K2, R, R2] {
	subject := fmt.Sprintf("revised %s of %s over %v, closed on the right: %t", fn.Name, fn.Layout, cfg.Windows, cfg.ClosedRight)
	return &revised[K, K2, R, R2]{
		pace: p, out: out, subject: subject, windows: revise.New(fn, cfg, out.emit, out.full), open: newTable[K, K2](),
		refused: newTable[K, K2](), refusals: map[refusal[K2]]int{}, keys: inspect.KeysOf[K2](), valid: valid, limits: cfg.Limits,
	}
}

func placeOf[K, K2 comparable](l *listing[K, K2]) revise.Place {
	return revise.Place{Time: l.at, Number: l.number}
}

// check rejects what an operator would.
func (r *revised[K, K2, R, R2]) check(id rowID[K], key K2, at eventtime.Time) error {
	if err := r.keys.Check(key); err != nil {
		return fmt.Errorf("%w: %w", slicer.ErrKey, err)
	}
	switch most := r.limits; {
	case !r.valid.Contains(at):
		return fmt.Errorf("%w: %v is not in %v", slicer.ErrTimeRange, at, r.valid)
	case most.Keys > 0 && r.windows.Keys() >= most.Keys && !r.windows.HasKey(key):
		return fault.TooMany("key", most.Keys)
	case most.Slices > 0 && r.held() >= most.Slices && r.open.byID[id] == nil:
		return fault.TooMany("slice", most.Slices)
	}
	return nil
}

func (r *revised[K, K2, R, R2]) put(id rowID[K], key K2, at eventtime.Time, v outcome[R]) {
	if err := r.check(id, key, at); err != nil {
		r.refuse(id, key, at, err)
		return
	}
	r.retractRefusal(id)
	known := len(r.open.byID)
	l := r.open.list(id, at)
	if len(r.open.byID) == known && l.kept != key { // the corrected row has a different key
		r.windows.Remove(l.kept, placeOf(l))
	}
	l.kept = key
	r.windows.Put(key, placeOf(l), v)
}

func (r *revised[K, K2, R, R2]) refuse(id rowID[K], key K2, at eventtime.Time, err error) {
	if errors.Is(err, slicer.ErrKey) {
		key = *new(K2)
	}
	if l := r.refused.byID[id]; l == nil || l.kept != key {
		r.retract(id)
		// The limit also bounds this table. A refusal that does not fit is never retracted.
		if r.limits.Slices == 0 || len(r.refused.byID) < r.limits.Slices {
			r.refused.list(id, at).kept = key
			r.refusals[refusal[K2]{key, at}]++
		}
	}
	r.out.refuse(key, at, err)
}

func (r *revised[K, K2, R, R2]) retract(id rowID[K]) {
	if l := r.open.remove(id); l != nil {
		r.windows.Remove(l.kept, placeOf(l))
	}
	r.retractRefusal(id)
}

func (r *revised[K, K2, R, R2]) retractRefusal(id rowID[K]) {
	if l := r.refused.remove(id); l != nil {
		shared := refusal[K2]{l.kept, l.at}
		if r.refusals[shared]--; r.refusals[shared] == 0 {
			delete(r.refusals, shared)
			r.out.refuse(l.kept, l.at, nil)
		}
	}
}

func (r *revised[K, K2, R, R2]) reopen() {
	for id := range r.open.byID {
		r.retract(id)
	}
	r.refused, r.refusals = newTable[K, K2](), map[refusal[K2]]int{}
	r.windows.Reopen(r.pace.horizonAt(r.pace.closed))
}

func (r *revised[K, K2, R, R2]) closeTo(closed eventtime.Time) (done bool) {
	if done = r.windows.CloseTo(closed, r.settle); done {
		r.settle(closed)
		r.windows.Expire(r.pace.horizonAt(closed))
	}
	return done
}

// settle marks the rows that can no longer change, given that every row before closed has arrived.
func (r *revised[K, K2, R, R2]) settle(closed eventtime.Time) {
	horizon := r.pace.horizonAt(closed)
	for l := r.open.firstSettled(horizon); l != nil; l = r.open.firstSettled(horizon) {
		r.open.remove(l.id)
		r.windows.Settle(l.kept, placeOf(l))
	}
	for l := r.refused.firstSettled(horizon); l != nil; l = r.refused.firstSettled(horizon) {
		r.refused.remove(l.id)
		delete(r.refusals, refusal[K2]{l.kept, l.at})
	}
}

func (r *revised[K, K2, R, R2]) held() int { return r.windows.Slices() }

func (r *revised[K, K2, R, R2]) save(w io.Writer, layer codec.Layer) error {
	return cmp.Or(codec.Write(w, r.subject, 3, func(*codec.Encoder) {}), r.open.save(w, layer), r.refused.save(w, layer), r.windows.Save(w, layer))
}

func (r *revised[K, K2, R, R2]) load(from codec.Layers) error {
	decodeV1 := func(d *codec.Decoder) {
		r.open.decode(d)
		r.windows.DecodeWhole(d)
	}
	decodeV2 := func(d *codec.Decoder) {
		decodeV1(d)
		r.refused.decode(d)
	}
	err := codec.Read(from, r.subject, decodeV1, decodeV2, func(d *codec.Decoder) {
		for _, load := range []func(codec.Layers) error{r.open.load, r.refused.load, r.windows.Load} {
			if d.OK() {
				d.Fail(load(from))
			}
		}
	})
	for _, l := range r.refused.byID {
		r.refusals[refusal[K2]{l.kept, l.at}]++
	}
	for _, l := range r.open.byID {
		if err == nil && !r.windows.Has(l.kept, placeOf(l)) {
			err = fmt.Errorf("%w: a roll-up lacks a row that it lists", snapshot.ErrCorrupt)
		}
	}
	return err
}
