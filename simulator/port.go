package simulator

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/simulator/internal/systems"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// Port is advice for another system. Its String method says it in words.
type Port struct {
	// All keeps every event. Target has no lateness, and keeps the target share.
	All, Target Setup

	document report.Document
}

// Setup is a choice of settings, as code for another system.
type Setup struct {
	// Where the system has one setting for both, the code gives their sum.
	Settings
	// Watermark also says where the timestamps come from. For Kafka Streams, which has no watermark, it says only that.
	Watermark string
	Windows   []PortedWindow
}

// PortedWindow is one of a job's definitions, in another system.
type PortedWindow struct {
	Window windowtypes.Definition
	// Code is empty if the system has no such window.
	Code string
	// Of the recording's events, all of their windows miss so many, and only some so many. The
	// system misses no more; docs/from-flink.md says when it misses exactly those.
	Dropped, PartlyDropped int64
}

// PortTo restates the advice that [Tune] gave on rec for flink, kafka-streams, spark or beam,
// by that system's own rules. It takes the recording's sources for the partitions of a topic.
// It refuses a job with a watermark for each key, which none of them has.
func PortTo[K comparable, V any](ctx context.Context, system string, rec *Recording[K, V], advice *Advice[K]) (*Port, error) {
	place := slices.IndexFunc(systems.All, func(s systems.System) bool { return s.Flag == system })
	switch {
	case place < 0:
		return nil, fmt.Errorf("%w: the system %q is not flink, kafka-streams, spark or beam", slicer.ErrConfig, system)
	case advice == nil || len(advice.Candidates) == 0:
		return nil, fmt.Errorf("%w: a port needs the result of Tune", ErrNoEvents)
	case advice.job.Watermark.PerKey:
		return nil, fmt.Errorf("%w: %s has no watermark for each key, so advice for one would not hold there", slicer.ErrConfig, systems.All[place].Name)
	}
	p := porter{System: &systems.All[place], Geometry: advice.geometry, definitions: advice.job.Operator.Windows}
	if p.Follows == systems.SlowestPartition {
		p.idle = lateness.CeilMillis(advice.Safe.SourceIdle)
	}
	s, _, err := studyOf(ctx, aggregate.Count[V](), Config{Operator: slicer.Config{Windows: p.definitions}})
	if err != nil {
		return nil, err
	}
	t := rec.tape.Fork()
	if err := meet(s, t, &p, &advice.unwanted, func(e *lateness.Event) { p.behind.Add(e.Met.Sub(e.Time)) }); err != nil {
		return nil, err
	}
	all := settingsFor(&p.behind, advice.Target)
	if all.hold() == eventtime.Forever || p.idle == eventtime.Forever {
		return nil, fmt.Errorf("%w: the recording's times are centuries apart, which no setting of %s covers", slicer.ErrTimeRange, p.Name)
	}
	port := &Port{All: p.setup(all), Target: p.setup(Settings{Delay: all.Delay})}
	counters := slices.Concat(p.counters(&port.All), p.counters(&port.Target))
	err = meet(s, t, &p, &advice.unwanted, func(e *lateness.Event) {
		for _, count := range counters {
			count(e)
		}
	})
	if err != nil {
		return nil, err
	}
	p.trailing = p.unwanted.Over(lateness.RoundDown(all.hold()))
	port.document = advice.portDocument(&p, port)
	return port, nil
}

// porter sees a recording as another system does: in whole milliseconds, and with its own watermark.
type porter struct {
	*systems.System
	play.Geometry
	definitions []windowtypes.Definition
	idle        time.Duration

	keys   int
	behind lateness.Spread
	// Of the events that are left out, unwanted has how far they were behind the watermark, and so many are trailing
	// too far to be kept. lead is the furthest that one was ahead of all the others.
	unwanted      lateness.Spread
	trailing      int64
	lead          time.Duration
	firstUnwanted int64 // a line
}

// meet gives visit each event that is wanted, with the watermark that it meets in the system.
func meet[V any](s *play.Study[V], t *tape.Tape[V], p *porter, unwanted *tape.Set, visit func(*lateness.Event)) error {
	type origin struct{ source, key uint32 }
	bySource := p.Follows == systems.SlowestPartition || p.Follows == systems.OwnPartition
	newest, keys := slices.Repeat([]eventtime.Time{eventtime.MinTime}, len(t.Sources)), map[origin]uint32{}
	p.keys, p.unwanted = t.Keys, lateness.Spread{}
	marks := watermark.Config{Strategy: noDelay, SourceIdle: p.idle, MaxAhead: eventtime.Forever} // it believes every time
	var e lateness.Event
	_, err := play.Follow(s, t, marks, bySource, unwanted, func(d *play.Decision) {
		e = lateness.Event{Time: wholeMillis(d.Time), Met: wholeMillis(d.Watermark), Key: d.Key}
		switch {
		case d.Outcome == slicer.Rejected:
			p.unwanted.Add(d.Watermark.Sub(d.Time))
			p.lead, p.firstUnwanted = max(p.lead, -d.Behind), cmp.Or(p.firstUnwanted, d.Line)
			return
		case p.Follows == systems.Clock && t.Arrivals:
			e.Met = wholeMillis(d.Arrival)
		case p.Follows == systems.OwnPartition:
			// A key has other sessions in each partition.
			number, known := keys[origin{d.Source, d.Key}]
			if !known {
				number = uint32(len(keys))
				keys[origin{d.Source, d.Key}], p.keys = number, len(keys)+1
			}
			e.Met, e.Key, newest[d.Source] = newest[d.Source], number, max(newest[d.Source], e.Time)
		}
		visit(&e)
	})
	return err
}

func wholeMillis(t eventtime.Time) eventtime.Time {
	const milli = eventtime.Time(time.Millisecond)
	if t < math.MinInt64+milli {
		return t
	}
	return t - (t%milli+milli)%milli
}

func (p *porter) settings(s Settings) systems.Settings {
	return systems.Settings{Delay: s.Delay, Lateness: s.Lateness, SourceIdle: p.idle}
}

func (p *porter) setup(s Settings) Setup {
	setup := Setup{Settings: s, Watermark: p.Watermark(p.settings(s))}
	for i, form := range p.Shapes {
		w := PortedWindow{Window: p.definitions[i]}
		if form.Fixed() || !form.InOrderUnder(p.Rules.HoldSessions()) {
			w.Code = p.Window(form, p.settings(s))
		}
		setup.Windows = append(setup.Windows, w)
	}
	return setup
}

// counters returns, for each window of a setup, a function that counts an event among its drops if it is one.
// For a window that the system lacks, that is every event behind the horizon.
func (p *porter) counters(setup *Setup) (counters []func(*lateness.Event)) {
	for i, form := range p.Shapes {
		w, alone := &setup.Windows[i], play.Geometry{Shapes: []*shape.Shape{form}}
		var sessions *lateness.Sessions
		if w.Code != "" && form.Kind == shape.Session {
			sessions = lateness.NewSessions(p.Sessions, form.Size, p.keys)
		}
		counters = append(counters, func(e *lateness.Event) {
			switch horizon := e.Horizon(setup.hold()); {
			case sessions != nil:
				if !sessions.Take(e, horizon) {
					w.Dropped++
				}
			case e.Time >= horizon:
			case w.Code == "":
				w.Dropped++
			case alone.Need(e.Time, horizon) > 0:
				if last, _ := form.Latest(e.Time); last.End > horizon {
					w.PartlyDropped++
				} else {
					w.Dropped++
				}
			}
		})
	}
	return counters
}
