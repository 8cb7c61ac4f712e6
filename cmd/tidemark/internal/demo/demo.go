// Package demo tells the story of an outage on one screen. Every figure in it
// comes from replaying a generated stream.
package demo

import (
	"context"
	"slices"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

const (
	delay    = 5 * time.Second
	lateness = 2 * time.Minute
	gap      = 2 * time.Minute
	// heldUp tells the backlog from events with an ordinary delay.
	heldUp = 15 * time.Second
)

type result = slicer.Result[string, int64]

// story is what the replays found.
type story struct {
	start  eventtime.Time
	device string // that went offline
	// backlog is in order of arrival.
	backlog []generate.Event
	// outcomes has, for each step of the timeline, that of the device's first event in it.
	outcomes map[int]slicer.Outcome

	minutes            *simulator.Summary[string, int64]
	first, final, true map[eventtime.Time]int64 // by the minute's start
	delayNeeded        time.Duration

	// The device's sessions, as they end if the backlog never comes and as they do end.
	split, merged          []eventtime.Interval
	emittedAt, retractedAt eventtime.Time
}

// Tell returns the screen for a stream in which one device goes offline.
func Tell(ctx context.Context, stream generate.Config, color bool) (string, error) {
	generated, err := generate.Stream(stream)
	if err != nil {
		return "", err
	}
	events := slices.Collect(generated)
	s := &story{start: stream.Start, backlog: slices.DeleteFunc(slices.Clone(events), isPrompt)}
	s.device = s.backlog[0].Key
	if err := s.countMinutes(ctx, events); err != nil {
		return "", err
	}
	if err := s.followSessions(ctx, events); err != nil {
		return "", err
	}
	return screen{s, color}.String(), nil
}

func isPrompt(e generate.Event) bool { return e.Arrival.Sub(e.Time) < heldUp }

func record(events []generate.Event, key func(generate.Event) string) (*simulator.Recording[string, int64], error) {
	return simulator.Record(slices.Values(events), func(e generate.Event) (string, int64, simulator.Stamp) {
		return key(e), e.Value, simulator.Stamp{Time: e.Time, Arrival: e.Arrival, Line: e.ID}
	})
}

func configFor(window windowtypes.Definition) simulator.Config {
	return simulator.Config{
		Operator:  slicer.Config{Windows: []windowtypes.Definition{window}, Lateness: lateness},
		Watermark: watermark.Config{Strategy: watermark.Bounded(delay)},
	}
}

func (s *story) countMinutes(ctx context.Context, events []generate.Event) error {
	rec, err := record(events, func(generate.Event) string { return "" })
	if err != nil {
		return err
	}
	cfg := configFor(windowtypes.Tumbling(time.Minute))
	s.first, s.final, s.true = map[eventtime.Time]int64{}, map[eventtime.Time]int64{}, map[eventtime.Time]int64{}
	s.minutes, err = simulator.Replay(ctx, rec, aggregate.Count[int64](), cfg, func(r result) {
		if s.final[r.Start], s.true[r.Start] = r.Value, r.Value; r.Kind == slicer.Complete {
			s.first[r.Start] = r.Value
		}
	})
	if err != nil {
		return err
	}
	for _, wrong := range s.minutes.Worst {
		s.true[wrong.Start] = wrong.True
	}
	s.delayNeeded, s.outcomes = delay+s.minutes.LatenessNeeded, map[int]slicer.Outcome{}
	for _, e := range events {
		if _, known := s.outcomes[s.step(e.Time)]; e.Key == s.device && !known {
			told, err := simulator.Explain(ctx, rec, cfg, e.ID)
			if err != nil {
				return err
			}
			s.outcomes[s.step(e.Time)] = told.Outcome
		}
	}
	return nil
}

func (s *story) followSessions(ctx context.Context, events []generate.Event) (err error) {
	prompt := slices.DeleteFunc(slices.Clone(events), func(e generate.Event) bool { return !isPrompt(e) })
	if s.split, err = s.sessions(ctx, prompt, func(result, eventtime.Time) {}); err != nil {
		return err
	}
	s.merged, err = s.sessions(ctx, events, func(r result, now eventtime.Time) {
		switch {
		case r.End != s.split[0].End:
		case r.Kind == slicer.Retract:
			s.retractedAt = now
		default:
			s.emittedAt = now
		}
	})
	return err
}

// sessions returns those of the device that stand at the end.
func (s *story) sessions(ctx context.Context, events []generate.Event, watch func(result, eventtime.Time)) (standing []eventtime.Interval, err error) {
	rec, err := record(events, func(e generate.Event) string { return e.Key })
	if err != nil {
		return nil, err
	}
	var now eventtime.Time
	cfg := configFor(windowtypes.Session(gap))
	cfg.Pace = func(t eventtime.Time) { now = t }
	_, err = simulator.Replay(ctx, rec, aggregate.Count[int64](), cfg, func(r result) {
		if r.Key != s.device {
			return
		}
		session := eventtime.Interval{Start: r.Start, End: r.End}
		if standing = slices.DeleteFunc(standing, func(other eventtime.Interval) bool { return other == session }); r.Kind != slicer.Retract {
			standing = append(standing, session)
		}
		watch(r, now)
	})
	return standing, err
}
