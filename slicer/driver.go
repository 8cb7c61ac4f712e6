package slicer

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/marks"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// driver implements drive.Operator.
type driver[K comparable, V, R any] Operator[K, V, R]

// Do not remove this assertion: it also saves a third of the time of a batch. Generic code is compiled in the
// user's package, where the compiler can inline only the helpers that it has already inlined in this one.
var _ drive.Operator[string, int, int, Outcome, Stats] = new(driver[string, int, int])

func (d *driver[K, V, R]) public() *Operator[K, V, R] { return (*Operator[K, V, R])(d) }

func (d *driver[K, V, R]) Stats() Stats { return d.public().Stats() }

func (d *driver[K, V, R]) Query(key K, span eventtime.Interval) (R, eventtime.Interval, error) {
	return d.public().Query(key, span)
}

func (d *driver[K, V, R]) Configure(options drive.Options[K]) error {
	switch s := &d.m.state; {
	case options.Gather && s.Final:
		return fmt.Errorf("%w: final results are never corrected, so there are no corrections to gather", ErrConfig)
	case options.Show > 0 && (s.Final || len(s.Fixed)+len(s.Zoned)+len(s.Sessions) == 0):
		return fmt.Errorf("%w: with a watermark for each key, Idle emits a quiet key's open windows as early results, but this job has no early results, "+
			"since each of its windows comes only once; use EvictAfter to complete a quiet key's windows", ErrConfig)
	case options.AnswersOnly && (len(s.Trailing) == 0 || s.Rules.Series):
		return fmt.Errorf("%w: AnswersOnly is for jobs that use PushAndQuery, which needs a trailing window and no series function", ErrConfig)
	case options.Early && s.Rules.Final():
		return fmt.Errorf("%w: a series function, or a fill from other windows, makes results final, so it cannot be combined with early results", ErrConfig)
	case options.Early && len(s.Fixed)+len(s.Zoned)+len(s.Sessions) == 0 && len(s.Trailing)+len(s.HeldSessions) > 0:
		return fmt.Errorf("%w: window %s depends on the order of its events and is emitted once, so it has no early results", ErrConfig, s.InOrder[0].Window)
	}
	if d.m.tuning.Options = options; options.PerKey != nil {
		options.PerKey.FirstDue = d.FirstDue
	}
	if d.m = d.m.blank(); options.AnswersOnly {
		d.ExpectRecent()
	}
	return nil
}

func (d *driver[K, V, R]) Valid() eventtime.Interval { return d.m.state.Valid }

func (d *driver[K, V, R]) FirstDue(t eventtime.Time) eventtime.Time {
	if rules := d.m.recipe.Rules; rules.Series && rules.IDs { // the event's id is forgotten once its order is settled
		return t
	}
	first := eventtime.MaxTime
	for _, window := range d.m.config.Windows {
		switch s := shape.Ref(window).Shape(); {
		case s.Fixed():
			if w, ok := s.After(t - 1); ok { // t-1 makes this right for windows that are closed on the right too
				first = min(first, w.End)
			}
		case s.Kind == shape.Zoned || s.InOrderUnder(d.m.recipe.Rules.HoldSessions()):
			first = min(first, t)
		default:
			first = min(first, t+s.Size)
		}
	}
	return first
}

func (d *driver[K, V, R]) Fill(events *drive.Events[K, V], from, end int, out *drive.Results[K, R]) (int, Outcome, error) {
	d.m.outlet.results = out
	return d.m.fill(events, from, end)
}

func (d *driver[K, V, R]) Take(key K, t eventtime.Time, v V) error {
	_, err := d.public().Add(key, t, v)
	if d.m.table.Tracking() {
		d.m.table.Change(d.m.table.Find(key))
	}
	return err
}

func (d *driver[K, V, R]) Signal(row drive.Signal[K], out *drive.Results[K, R]) (outcome Outcome, err error) {
	if d.m.table.NextBirth = cmp.Or(row.Birth, d.m.table.NextBirth); d.m.state.PerKey {
		d.m.outlet.results = out
		id, err := d.m.admit(row.Key, d.m.table.Find(row.Key), row.Time)
		if err != nil {
			return Rejected, err
		}
		d.m.parts.See(id, marks.Row{Time: row.Time, Punctuation: row.Punctuation})
		defer d.m.parts.Done()
	}
	if row.IsMarker {
		return d.public().Mark(row.Key, row.Time)
	}
	return OnTime, nil
}

func (d *driver[K, V, R]) Met() eventtime.Time {
	if d.m.state.PerKey {
		return d.m.parts.Met
	}
	return d.m.state.Watermark
}

func (d *driver[K, V, R]) Listen(listened time.Duration) { d.m.parts.Listen(listened) }
func (d *driver[K, V, R]) Ring(now eventtime.Time)       { d.m.parts.Ring(now) }

func (d *driver[K, V, R]) Believe(t eventtime.Time) { d.m.caughtUp().Believe(t) }
func (d *driver[K, V, R]) Newest() eventtime.Time   { return d.m.caughtUp().Newest }
func (d *driver[K, V, R]) EndAt(t eventtime.Time)   { d.m.state.Newest = max(d.m.state.Newest, t) }

func (d *driver[K, V, R]) NextDue() eventtime.Time { return d.m.state.NextDue }
func (d *driver[K, V, R]) Paused() bool            { return d.m.parts.Paused() }

func (d *driver[K, V, R]) Watermarks() (present, before eventtime.Time) {
	if d.m.state.PerKey {
		return d.m.parts.Common(), eventtime.MinTime
	}
	return d.m.state.Watermark, d.m.state.Before.Closed
}

func (d *driver[K, V, R]) Advance(w eventtime.Time, extra drive.Extra, out *drive.Results[K, R]) {
	if d.m.parts.Advance(w, extra) {
		d.Proceed(out)
	}
}

func (d *driver[K, V, R]) Proceed(out *drive.Results[K, R]) { d.m.proceed(out, nil) }

func (d *driver[K, V, R]) Keys(yield func(K) bool) {
	d.m.table.Each(func(id keys.ID) bool { return yield(d.m.table.Key(id)) })
}

func (d *driver[K, V, R]) Since(index int) eventtime.Time { return d.m.parts.FirstStart(index) }

func (d *driver[K, V, R]) Save(w io.Writer, layer codec.Layer) error { return d.m.save(w, layer) }

func (d *driver[K, V, R]) Load(from codec.Layers) error {
	loaded, err := d.m.load(from)
	if err == nil {
		d.m = loaded
	}
	return err
}
