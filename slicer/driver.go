package slicer

import (
	"fmt"
	"io"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// driver implements drive.Driver.
type driver[K comparable, V, R any] struct{ op *Operator[K, V, R] }

// This also saves a third of the time of a batch. Generic code is compiled in the
// user's package, which can inline only the helpers that this one has inlined itself.
var _ drive.Driver[string, int, Outcome, Result[string, int]] = driver[string, int, int]{}

func (d driver[K, V, R]) Configure(options drive.Options[K]) {
	old := d.op.machine
	old.tuning.Options = options
	d.op.machine = newMachine(old.recipe, old.config, old.tuning)
	d.op.state.All = old.state.All
	d.op.pickLayout()
}

func (d driver[K, V, R]) Fill(events *drive.Events[K, V], from, end int) (int, Outcome, error) {
	return d.op.fill(events, from, end)
}

func (d driver[K, V, R]) Valid() eventtime.Interval { return d.op.state.Valid }
func (d driver[K, V, R]) Birth() uint64             { return d.op.table.Birth(d.op.outlet.key) }
func (d driver[K, V, R]) Before() eventtime.Time    { return d.op.state.Before.Closed }
func (d driver[K, V, R]) SetBirth(birth uint64)     { d.op.table.NextBirth = birth }
func (d driver[K, V, R]) Pause()                    { d.op.state.Pausing = d.op.busy }
func (d driver[K, V, R]) Paused() bool              { return d.op.state.Stage != layout.Idle }

func (d driver[K, V, R]) Proceed(emit func(Result[K, R])) {
	if d.Paused() {
		d.op.proceed(emit)
	}
}

func (d driver[K, V, R]) Correct(emit func(Result[K, R])) {
	if s := &d.op.state; s.HasGathered() {
		s.Correcting = true
		d.op.advance(s.Watermark, emit)
	}
}

func (d driver[K, V, R]) Peek(key K, emit func(Result[K, R])) error {
	m := d.op.machine
	id := m.table.Find(key)
	if m.table.IsLive(id) {
		m.outlet.emit = emit
		m.caughtUp().Peek(id)
		m.outlet.emit = nil
	}
	return m.checkKey(key, id)
}

func (d driver[K, V, R]) Final() bool { return d.op.state.Final }

func (d driver[K, V, R]) CheckEarly() error {
	switch s := &d.op.state; {
	case s.Rules.Final():
		return fmt.Errorf("%w: a series function, or a fill from other windows, makes results final, so it cannot go with early results", ErrConfig)
	case len(s.Fixed)+len(s.Sessions) == 0 && len(s.Trailing)+len(s.HeldSessions) > 0:
		return fmt.Errorf("%w: window %s depends on the order of its events and is emitted once, so it has no early results", ErrConfig, s.InOrder[0].Window)
	}
	return nil
}

func (d driver[K, V, R]) Since(index int) eventtime.Time { return d.op.state.All[index].FirstStart() }

func (d driver[K, V, R]) Save(w io.Writer, layer codec.Layer) error { return d.op.save(w, layer) }

func (d driver[K, V, R]) Load(from codec.Layers) error {
	loaded, err := d.op.load(from)
	if err == nil {
		d.op.machine = loaded
	}
	return err
}
