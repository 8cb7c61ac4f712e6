// Package demo tells the story of an outage on one screen. Every figure in it
// comes from replaying a generated stream.
package demo

import (
	"slices"
	"time"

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

// Replayer counts events by key under some settings. The command supplies it, because
// a call of the generic simulator from this package would compile a whole engine once more.
type Replayer func(events []generate.Event, cfg simulator.Config, emit func(Count)) (*Replay, error)

// Count is a result of a replay.
type Count struct {
	eventtime.Interval
	Key   string
	Kind  slicer.Kind
	Value int64
}

// Replay is what the story needs of a simulator.Summary.
type Replay struct {
	slicer.Outcomes
	LatenessNeeded time.Duration
	// Wrong counts the windows that stay wrong, and Worst has the true counts of the worst few.
	Wrong int64
	Worst []Count
	// OutcomeOf returns the outcome of the event with an ID.
	OutcomeOf func(id int64) (slicer.Outcome, error)
}

// story is what the replays found.
type story struct {
	replay Replayer
	start  eventtime.Time
	device string // that went offline
	// backlog is in order of arrival.
	backlog []generate.Event
	// outcomes has, for each step of the timeline, that of the device's first event in it.
	outcomes map[int]slicer.Outcome

	minutes            *Replay
	first, final, true map[eventtime.Time]int64 // by the minute's start
	delayNeeded        time.Duration

	// The device's sessions, as they end if the backlog never comes and as they do end.
	split, merged          []eventtime.Interval
	emittedAt, retractedAt eventtime.Time
}

// Tell returns the screen for a stream in which one device goes offline.
func Tell(replay Replayer, stream generate.Config, color bool) (string, error) {
	generated, err := generate.Stream(stream)
	if err != nil {
		return "", err
	}
	events := slices.Collect(generated)
	s := &story{replay: replay, start: stream.Start, backlog: slices.DeleteFunc(slices.Clone(events), isPrompt)}
	s.device = s.backlog[0].Key
	if err := s.countMinutes(events); err != nil {
		return "", err
	}
	if err := s.followSessions(events); err != nil {
		return "", err
	}
	return screen{s, color}.String(), nil
}

func isPrompt(e generate.Event) bool { return e.Arrival.Sub(e.Time) < heldUp }

func configFor(window windowtypes.Definition) simulator.Config {
	return simulator.Config{
		Operator:  slicer.Config{Windows: []windowtypes.Definition{window}, Lateness: lateness},
		Watermark: watermark.Config{Strategy: watermark.Bounded(delay)},
	}
}

func (s *story) countMinutes(events []generate.Event) (err error) {
	keyless := slices.Clone(events)
	for i := range keyless {
		keyless[i].Key = ""
	}
	cfg := configFor(windowtypes.Tumbling(time.Minute))
	s.first, s.final, s.true = map[eventtime.Time]int64{}, map[eventtime.Time]int64{}, map[eventtime.Time]int64{}
	s.minutes, err = s.replay(keyless, cfg, func(r Count) {
		if s.final[r.Start], s.true[r.Start] = r.Value, r.Value; r.Kind == slicer.Complete {
			s.first[r.Start] = r.Value
		}
	})
	if err != nil {
		return err
	}
	for _, wrong := range s.minutes.Worst {
		s.true[wrong.Start] = wrong.Value
	}
	s.delayNeeded, s.outcomes = delay+s.minutes.LatenessNeeded, map[int]slicer.Outcome{}
	for _, e := range events {
		if _, known := s.outcomes[s.step(e.Time)]; e.Key == s.device && !known {
			if s.outcomes[s.step(e.Time)], err = s.minutes.OutcomeOf(e.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *story) followSessions(events []generate.Event) (err error) {
	prompt := slices.DeleteFunc(slices.Clone(events), func(e generate.Event) bool { return !isPrompt(e) })
	if s.split, err = s.sessions(prompt, func(Count, eventtime.Time) {}); err != nil {
		return err
	}
	s.merged, err = s.sessions(events, func(r Count, now eventtime.Time) {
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
func (s *story) sessions(events []generate.Event, watch func(Count, eventtime.Time)) (standing []eventtime.Interval, err error) {
	var now eventtime.Time
	cfg := configFor(windowtypes.Session(gap))
	cfg.Pace = func(t eventtime.Time) { now = t }
	_, err = s.replay(events, cfg, func(r Count) {
		if r.Key != s.device {
			return
		}
		if standing = slices.DeleteFunc(standing, func(other eventtime.Interval) bool { return other == r.Interval }); r.Kind != slicer.Retract {
			standing = append(standing, r.Interval)
		}
		watch(r, now)
	})
	return standing, err
}
