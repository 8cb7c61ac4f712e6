package slicer_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

func eventsAt(times ...eventtime.Time) step {
	s := step{call: callAdd}
	for i, t := range times {
		s.events = append(s.events, scriptEvent{t, int64(i + 1)})
	}
	return s
}

func advanceTo(t eventtime.Time) step { return step{call: callAdvance, at: t} }

func scriptOf(config slicer.Config, windows []windowtypes.Definition, steps ...step) script {
	config.Windows = windows
	return script{config: config, steps: steps}
}

// These are the shrunk forms of random scripts that once failed.
func TestScriptsThatOnceFailed(t *testing.T) {
	type windows = []windowtypes.Definition
	for name, s := range map[string]script{
		"an added definition does not move the first cut of an endless band": scriptOf(
			slicer.Config{}, windows{windowtypes.Band(eventtime.MinTime, 100)},
			eventsAt(7, 8), step{call: callAddWindow, window: windowtypes.Tumbling(10)}, eventsAt(2),
		),
		"a key outlives its only session definition alike in both layouts": scriptOf(
			slicer.Config{}, windows{windowtypes.Session(45)},
			eventsAt(7), step{call: callAddWindow, window: windowtypes.Session(15)}, step{call: callRemoveWindow},
		),
		"the cuts of the last fixed definition go with it": scriptOf(
			slicer.Config{Lateness: 70}, windows{windowtypes.Session(7), windowtypes.Tumbling(1)},
			eventsAt(0, 1), step{call: callRestore}, step{call: callRemoveWindow, nth: 1}, advanceTo(50), advanceTo(73),
		),
		"an added session retains no time before it came": scriptOf(
			slicer.Config{}, windows{windowtypes.Tumbling(2)},
			eventsAt(3), advanceTo(3), step{call: callAddWindow, window: windowtypes.Session(1)}, step{call: callRemoveWindow},
			step{call: callQuery, to: 10},
		),
		"a slice that no window has any more keeps its start": scriptOf(
			slicer.Config{}, windows{windowtypes.Band(-20, -10), windowtypes.Sliding(8, 3)},
			advanceTo(3), eventsAt(7, -2), step{call: callRemoveWindow, nth: 1}, step{call: callAddWindow, window: windowtypes.Session(2)},
			eventsAt(34), step{call: callQuery, at: 33, to: 57},
		),
		"a removal merges the same slices after a restore": scriptOf(
			slicer.Config{MergeSlices: true}, windows{windowtypes.Count(2, 2), windowtypes.Count(3, 3), windowtypes.Tumbling(10), windowtypes.Tumbling(2000)},
			eventsAt(-500), advanceTo(-100), eventsAt(-900), step{call: callRestore}, step{call: callRemoveWindow},
		),
		"a view takes the events that wait in a batch, when one of them joins two sessions": scriptOf(
			slicer.Config{}, windows{windowtypes.Session(36)},
			eventsAt(0, 36), step{call: callEarly}, eventsAt(90, 63, 27),
		),
		"a merged slice of an endless band expires beside windows with gaps": scriptOf(
			slicer.Config{MergeSlices: true}, windows{windowtypes.Sliding(6, 17), windowtypes.Band(eventtime.MinTime, 43)},
			eventsAt(-4), advanceTo(30), advanceTo(2041),
		),
		"a value holds into a window that is closed on the right and ends as it lapses": scriptOf(
			slicer.Config{ClosedRight: true, EvictAfter: 12}, windows{windowtypes.Tumbling(1)},
			eventsAt(5, 17), advanceTo(17),
		),
		"a query does not reach back to a slice that only a removed definition had": scriptOf(
			slicer.Config{}, windows{windowtypes.Tumbling(2), windowtypes.Band(3, eventtime.MaxTime)},
			eventsAt(-9), step{call: callRemoveWindow}, step{call: callAdd, key: 1, events: []scriptEvent{{50, 1}}}, step{call: callQuery, at: 30, to: 60},
		),
		"a value holds into a session whose first event is filtered out, though it lapses before the next": {
			config: slicer.Config{Windows: windows{windowtypes.Session(12)}, EvictAfter: 5}, rules: rules{until: true},
			steps: []step{{call: callAdd, events: []scriptEvent{{1, 85}, {2, -12}, {11, -3}}}, advanceTo(9)},
		},
		"a key stays for an id that only an added definition could still repeat": {
			config: slicer.Config{Windows: windows{windowtypes.Session(1)}}, rules: rules{ids: 5},
			steps: []step{eventsAt(23), {call: callAddWindow, window: windowtypes.Trailing(4)}, {call: callRemoveWindow}, advanceTo(23), advanceTo(24)},
		},
		"a line from a huge value reaches a small one": {
			config: slicer.Config{Windows: windows{windowtypes.Cumulative(6, 2)}, EmptyWindows: 2}, rules: rules{fill: fillLinear},
			steps: []step{{call: callAdd, events: []scriptEvent{{1, 99}}}, advanceTo(10), {call: callAdd, events: []scriptEvent{{7, -19}}}},
		},
		"an event in a gap does not reach the slice that has taken its expired slice's place": scriptOf(
			slicer.Config{}, windows{windowtypes.Session(8), windowtypes.Sliding(6, 16)},
			eventsAt(10), advanceTo(15), eventsAt(16, 15),
		),
		"an added trailing window does not reach back past the start of time": scriptOf(
			slicer.Config{}, windows{windowtypes.Count(2, 1)},
			eventsAt(eventtime.MinTime+50, eventtime.MinTime+5), step{call: callAddWindow, window: windowtypes.Trailing(8)},
		),
		"a marker window is discarded with its definition": scriptOf(
			slicer.Config{}, windows{windowtypes.Marker(), windowtypes.Count(16, 3)},
			step{call: callMark, at: 106}, advanceTo(108), step{call: callRemoveWindow}, step{call: callAddWindow, window: windowtypes.Marker()}, eventsAt(109),
		),
		"a session that grows backwards does not move its slice in among the merged ones": scriptOf(
			slicer.Config{Lateness: 4, MergeSlices: true}, windows{windowtypes.Tumbling(1000), windowtypes.Session(6), windowtypes.Tumbling(1)},
			eventsAt(101), advanceTo(104), step{call: callRemoveWindow, nth: 2}, eventsAt(98), step{call: callQuery, to: 101},
		),
		"a snapshot does not show whether a key's armed set has spilled": scriptOf(
			slicer.Config{}, slices.Repeat(windows{windowtypes.Tumbling(5)}, 70),
			eventsAt(3), step{call: callRestore},
		),
	} {
		for _, fn := range checkedFunctions() {
			_, err := fn.play(s)
			require.NoError(t, err, "%s, with %v", name, fn)
		}
	}
}
