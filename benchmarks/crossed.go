package benchmarks

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// These groups cross every kind of window with every option, to show an option that takes a slow path.

// variant is a sum of quarters in the pipeline, which an option changes.
type variant struct {
	tidemark.Config
	options  []tidemark.Option[purchase]
	function aggregate.Function[purchase, int64]
	joined   bool
}

type option struct {
	name  string
	apply func(*variant)
}

func (p purchase) key() string     { return p.user }
func (p purchase) quarters() int64 { return int64(4 * p.amount) }
func (p purchase) source() string  { return p.user[len(p.user)-1:] }

func with(o tidemark.Option[purchase]) func(*variant) {
	return func(v *variant) { v.options = append(v.options, o) }
}

var options = []option{
	{"Lateness", func(v *variant) { v.Lateness = 2 * time.Second }},
	{"Final", func(v *variant) { v.Lateness, v.Final = 2*time.Second, true }},
	{"Early", func(v *variant) { v.Early = 100 * time.Millisecond }},
	{"CorrectEvery", func(v *variant) { v.Lateness, v.CorrectEvery = 2*time.Second, 100*time.Millisecond }},
	{"OnAdvance", func(v *variant) { v.OnAdvance = func(eventtime.Time) error { return nil } }},
	{"Shards", func(v *variant) { v.Shards = 2 }},
	{"EmptyWindows", func(v *variant) { v.EmptyWindows = 1 }},
	{"Silent", func(v *variant) { v.EmptyWindows, v.Silent = 1, time.Hour }},
	{"ClosedRight", func(v *variant) { v.ClosedRight = true }},
	{"EvictAfter", func(v *variant) { v.EvictAfter = time.Hour }},
	{"Limits", func(v *variant) { v.Limits = slicer.Limits{Keys: 1 << 20, Slices: 1 << 26} }},
	{"Dedupe", func(v *variant) {
		v.function = slicer.Dedupe(func(p purchase) string { return strconv.FormatInt(p.ms<<12|p.quarters(), 36) }, v.function)
	}},
	{"Adaptive", func(v *variant) { v.Watermark.Strategy = watermark.Adaptive(0.99, jobDelay, time.Minute) }},
	{"Idle", func(v *variant) { v.Watermark.Idle = time.Minute }},
	{"PerKey", func(v *variant) { v.Watermark.PerKey = true }},
	{"AlertAfter", func(v *variant) { v.AlertAfter = time.Minute }},
	{"MaxAhead", func(v *variant) { v.Watermark.MaxAhead = time.Minute }},
	{"MaxAheadOfClock", func(v *variant) { v.Watermark.MaxAheadOfClock = time.Minute }},
	{"sources", with(tidemark.WithSource(purchase.source))},
	{"SourceIdle", func(v *variant) {
		v.Watermark.SourceIdle = time.Minute
		with(tidemark.WithSource(purchase.source))(v)
	}},
	// One event in 4,000 is a heartbeat, and none is worth anything.
	{"heartbeats", with(tidemark.WithHeartbeats(func(p purchase) bool { return p.amount == 0 }))},
	{"punctuation", with(tidemark.WithPunctuation(func(p purchase) eventtime.Time { return p.time().Add(-jobDelay) }))},
	{"OnDropped", with(tidemark.OnDropped(func(purchase, slicer.Outcome, error) {}))},
	{"join", func(v *variant) { v.joined = true }},
}

func crossedGroups(o Options) (groups []Group) {
	const s = time.Second
	events := o.users(among(2000))
	events.events = o.size(1_000_000)
	maker := &trialMaker{generate: userJob[int64]{source: events}.purchases}
	for _, kind := range []struct {
		name   string
		window windowtypes.Definition
	}{
		{"tumbling", windowtypes.Tumbling(10 * s)}, {"sliding", windowtypes.Sliding(20*s, 2*s)}, {"cumulative", windowtypes.Cumulative(20*s, 2*s)},
		{"calendar", windowtypes.Calendar(windowtypes.Day, time.UTC)}, {"session", windowtypes.Session(s / 2)}, {"capped", windowtypes.CappedSession(s/2, 5*s)},
		{"trailing", windowtypes.Trailing(5 * s)}, {"count", windowtypes.Count(20, 20)}, {"marker", windowtypes.Marker()},
	} {
		plain := variant{function: aggregate.Over(purchase.quarters, aggregate.Sum[int64]())}
		plain.Windows, plain.Watermark.Strategy = []windowtypes.Definition{kind.window}, watermark.Bounded(jobDelay)
		if kind.name == "marker" {
			plain.options = []tidemark.Option[purchase]{tidemark.WithMarkers(func(p purchase) bool { return p.quarters()%20 == 1 })}
		}
		trials := []Trial{plain.trial("plain", maker, plain)}
		for _, option := range options {
			v := plain
			v.options = slices.Clone(v.options)
			if option.apply(&v); v.run(nil, new(Tally)) == nil { // or the two do not go together
				trials = append(trials, v.trial(option.name, maker, plain).against("plain", 2))
			}
		}
		groups = append(groups, Group{"options-" + kind.name, trials})
	}
	return groups
}

// trial checks the sum of the results against that of the plain job. Some options move a few events to other windows.
func (v variant) trial(name string, maker *trialMaker, plain variant) Trial {
	return Trial{Name: name, Per: "event", Prepare: func() (Run, error) {
		var want Tally
		events := maker.events()
		err := plain.run(*events, &want)
		return func(watch *Watch) (sample Sample, err error) {
			watch.measure(func() { err = v.run(*events, &sample.Tally) })
			if sample.Units = int64(len(*events)); err == nil && 50*max(sample.Tally.Sum-want.Sum, want.Sum-sample.Tally.Sum) > want.Sum {
				err = fmt.Errorf("the results sum to %d, and those of the plain job to %d", sample.Tally.Sum, want.Sum)
			}
			return sample, err
		}, err
	}}
}

func (v variant) run(events []purchase, into *Tally) error {
	itself := func(p purchase) purchase { return p }
	if !v.joined {
		p, err := tidemark.New(purchase.time, purchase.key, itself, v.function, v.Config, v.options...)
		return tallyOf(p, err, slices.Values(events), into, func(sum int64) int64 { return sum })
	}
	side := tidemark.NewSide(purchase.time, purchase.key, itself, v.function, v.Watermark, v.options...)
	v.Watermark = watermark.Config{}
	p, err := tidemark.Join(side, side, tidemark.OuterJoin, v.Config)
	sides := [...]func(purchase) tidemark.Either[purchase, purchase]{tidemark.Left[purchase, purchase], tidemark.Right[purchase, purchase]}
	return tallyOf(p, err, func(yield func(tidemark.Either[purchase, purchase]) bool) {
		for i := 0; i < len(events) && yield(sides[i%2](events[i])); {
			i++
		}
	}, into, func(j tidemark.Joined[int64, int64]) int64 { return j.Left + j.Right })
}

func tallyOf[E, R any](p *tidemark.Pipeline[E, string, R], err error, events iter.Seq[E], into *Tally, weigh func(R) int64) error {
	if err != nil {
		return err
	}
	return p.Run(context.Background(), tidemark.FromSeq(events), func(r slicer.Result[string, R]) error {
		if r.Kind == slicer.Complete {
			into.add(weigh(r.Value))
		}
		return nil
	})
}
