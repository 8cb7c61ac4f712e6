package simulator

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/prose"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/simulator/internal/systems"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// Port is safe advice for another system. Its String method says it in words.
type Port struct {
	// All keeps every event. Target has no lateness, and keeps the target share.
	All, Target Setup

	document report.Document
}

// Setup is a choice of settings, as code for another system.
type Setup struct {
	// Where the system has one setting for both, the code gives their sum.
	Settings
	// Watermark is empty for Kafka Streams, which has none.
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
// It refuses advice for a watermark for each key, which none of them has.
func PortTo[K comparable, V any](ctx context.Context, system string, rec *Recording[K, V], advice *Advice[K]) (*Port, error) {
	place := slices.IndexFunc(systems.All, func(s systems.System) bool { return s.Flag == system })
	switch {
	case place < 0:
		return nil, fmt.Errorf("%w: the system %q is not flink, kafka-streams, spark or beam", slicer.ErrConfig, system)
	case advice == nil || len(advice.Candidates) == 0:
		return nil, fmt.Errorf("%w: a port needs the result of Tune", ErrNoEvents)
	case advice.cfg.Watermark.PerKey:
		return nil, fmt.Errorf("%w: %s has no watermark for each key, so advice for one would not hold there", slicer.ErrConfig, systems.All[place].Name)
	}
	p := porter{System: &systems.All[place], Geometry: advice.geometry, definitions: advice.cfg.Operator.Windows}
	if p.Follows == systems.SlowestPartition {
		p.idle = lateness.CeilMillis(advice.Safe.SourceIdle)
	}
	if err := meet(ctx, &p, &rec.tape, advice.unwanted); err != nil {
		return nil, err
	}
	safe := safeSettings(&p.behind, advice.Target)
	if safe.hold() == eventtime.Forever || p.idle == eventtime.Forever {
		return nil, fmt.Errorf("%w: the recording's times are centuries apart, which no setting of %s covers", slicer.ErrTimeRange, p.Name)
	}
	port := &Port{All: p.setup(safe), Target: p.setup(Settings{Delay: safe.Delay})}
	port.document = (&prose.Port{System: p.System, All: port.All.told(&p), Target: port.Target.told(&p)}).Document(advice.told())
	return port, nil
}

// porter holds a recording as another system sees it: in whole milliseconds, and with its own watermark.
type porter struct {
	*systems.System
	play.Geometry
	definitions []windowtypes.Definition
	idle        time.Duration

	events []lateness.Event
	keys   int
	behind lateness.Spread
}

func meet[V any](ctx context.Context, p *porter, t *tape.Tape[V], rejected map[int]bool) error {
	bySource := p.Follows == systems.SlowestPartition || p.Follows == systems.OwnPartition
	newest, keys := map[string]*eventtime.Time{}, map[tape.Origin]uint32{}
	p.events, p.keys = make([]lateness.Event, 0, t.Len), t.Keys
	marks := watermark.Config{Strategy: watermark.Bounded(0), SourceIdle: p.idle, MaxAhead: eventtime.Forever} // it believes every time
	return play.Follow(ctx, nil, t, rejected, marks, 0, bySource, func(s *play.Passage[V]) bool {
		e := lateness.Event{Time: wholeMillis(s.Time), Met: wholeMillis(s.Met), Key: s.Key}
		switch {
		case p.Follows == systems.Clock && t.Arrivals:
			e.Met = wholeMillis(s.Arrival)
		case p.Follows == systems.OwnPartition:
			own := newest[s.Source]
			if own == nil {
				own = new(eventtime.MinTime)
				newest[s.Source] = own
			}
			// A key has other sessions in each partition.
			number, known := keys[tape.Origin{Source: s.Source, Key: s.Key}]
			if !known {
				number = uint32(len(keys))
				keys[tape.Origin{Source: s.Source, Key: s.Key}], p.keys = number, len(keys)+1
			}
			e.Met, e.Key, *own = *own, number, max(*own, e.Time)
		}
		p.events = append(p.events, e)
		p.behind.Add(e.Met.Sub(e.Time))
		return true
	})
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
		w.Dropped, w.PartlyDropped = p.drops(form, w.Code != "", s.hold())
		setup.Windows = append(setup.Windows, w)
	}
	return setup
}

// drops counts every event behind the horizon for a window that the system lacks.
func (p *porter) drops(form *shape.Shape, builtIn bool, hold time.Duration) (dropped, partly int64) {
	var sessions *lateness.Sessions
	if builtIn && form.Kind == shape.Session {
		sessions = lateness.NewSessions(p.Sessions, form.Size, p.keys)
	}
	alone := play.Geometry{Shapes: []*shape.Shape{form}}
	for i := range p.events {
		e := &p.events[i]
		switch horizon := e.Horizon(hold); {
		case sessions != nil:
			if !sessions.Take(e, horizon) {
				dropped++
			}
		case e.Time >= horizon:
		case !builtIn:
			dropped++
		case alone.Need(e.Time, horizon) > 0:
			if last, _ := form.Latest(e.Time); last.End > horizon {
				partly++
			} else {
				dropped++
			}
		}
	}
	return dropped, partly
}
