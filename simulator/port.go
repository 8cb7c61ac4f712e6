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

// Port is the advice of [Tune], converted for another stream processor. Its String method explains
// it in words.
type Port struct {
	// All keeps every event. Target has the same delay and no lateness, so it keeps at least the
	// target share of the events.
	All, Target Setup

	document report.Document
}

// Setup is one choice of settings, with the code that applies them in the other system.
type Setup struct {
	// If the system has a single setting for delay and lateness, the code uses their sum.
	Settings
	// Watermark is the code that assigns timestamps and sets the watermark. Kafka Streams has no
	// watermark, so its code only assigns timestamps.
	Watermark string
	Windows   []PortedWindow
}

// PortedWindow is one of the job's window definitions, as code for the other system.
type PortedWindow struct {
	Window windowtypes.Definition
	// Code is empty if the system has no such window.
	Code string
	// Dropped is the number of recorded events that all of their windows would miss, and
	// PartlyDropped the number that only some would. These are upper bounds. docs/from-flink.md
	// says when they are exact.
	Dropped, PartlyDropped int64
}

// PortTo converts the advice that [Tune] gave for rec into settings for another stream processor,
// using that system's own rules for late events. The system is "flink", "kafka-streams", "spark" or
// "beam". The recording's sources are treated as the partitions of a topic.
//
// PortTo returns an error if the job was configured with a watermark for each key, which none of
// these systems has.
func PortTo[K comparable, V any](ctx context.Context, system string, rec *Recording[K, V], advice *Advice[K]) (*Port, error) {
	place := slices.IndexFunc(systems.All, func(s systems.System) bool { return s.Flag == system })
	switch {
	case place < 0:
		return nil, fmt.Errorf("%w: the system %q is not flink, kafka-streams, spark or beam", slicer.ErrConfig, system)
	case advice == nil || len(advice.Candidates) == 0:
		return nil, fmt.Errorf("%w: PortTo needs the result of Tune", ErrNoEvents)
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

// porter follows a recording as the other system would: in whole milliseconds, and under that
// system's watermark.
type porter struct {
	*systems.System
	play.Geometry
	definitions []windowtypes.Definition
	idle        time.Duration

	keys   int
	behind lateness.Spread
	// These describe the events with wrong timestamps, which the port leaves out. unwanted has
	// their lags behind the watermark, trailing counts those that lag too far to be kept, and lead
	// is the furthest that one was ahead of the stream.
	unwanted      lateness.Spread
	trailing      int64
	lead          time.Duration
	firstUnwanted int64 // a line number
}

// meet calls visit for each event that is not in unwanted, with the watermark that the other system
// would have when it arrives.
func meet[V any](s *play.Study[V], t *tape.Tape[V], p *porter, unwanted *tape.Set, visit func(*lateness.Event)) error {
	type origin struct{ source, key uint32 }
	bySource := p.Follows == systems.SlowestPartition || p.Follows == systems.OwnPartition
	newest, keys := slices.Repeat([]eventtime.Time{eventtime.MinTime}, len(t.Sources)), map[origin]uint32{}
	p.keys, p.unwanted = t.Keys, lateness.Spread{}
	marks := watermark.Config{Strategy: noDelay, SourceIdle: p.idle, MaxAhead: eventtime.Forever} // the other systems trust every timestamp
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
			// A key has separate sessions in each partition.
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

// counters returns one function for each window of setup, which adds an event to that window's
// drops if the window would miss it. If the system lacks the window, every event that lags by more
// than the delay plus the lateness counts as dropped.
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
