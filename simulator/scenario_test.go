package simulator_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	spec "github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/internal/spec/scenario"
	"github.com/tidemark/tidemark/simulator"
)

// failuresOf plays a scenario that has one check.
func failuresOf(t *rapid.T, text string) []string {
	s, err := scenario.Read(strings.NewReader(text), scenario.Limits{})
	require.NoError(t, err, text)
	report, err := s.Play(t.Context(), func(int, spec.Result) {})
	require.NoError(t, err, text)
	require.Equal(t, 1, report.Checks)
	return report.Failures
}

func TestAScenarioDropsItsEventAndNeedsEveryStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, j := drawEvents(t), drawWindows(t)
		cfg, key := config(j, simulator.Settings{Lateness: rapid.SampledFrom([]time.Duration{0, 2 * ms}).Draw(t, "lateness")}), "a: \"b\"\n#\x1b"
		cfg.Watermark.PerKey = rapid.Bool().Draw(t, "per key")
		for i := range events {
			events[i].key = strings.Replace(events[i].key, "a", key, 1)
		}
		story, err := simulator.ExplainFunction(t.Context(), record(t, events), j.function(), cfg, rapid.SampledFrom(events).Draw(t, "subject").Line)
		require.NoError(t, err)
		text, err := story.Scenario()
		if !missed(story.Outcome) {
			require.ErrorIs(t, err, simulator.ErrNotDropped)
			return
		}
		require.NoError(t, err)
		require.Empty(t, failuresOf(t, text), text)
		require.Contains(t, text, "outcome: "+story.Outcome.String())
		lines := strings.SplitAfter(text, "\n")
		for i := slices.Index(lines, "steps:\n") + 1; i < len(lines)-2; i++ {
			require.NotEmpty(t, failuresOf(t, strings.Join(slices.Concat(lines[:i], lines[i+1:]), "")), "line %d is not needed in\n%s", i+1, text)
		}
	})
}

func TestAScenarioKeepsTheEventOfTheSessionThatHadExpired(t *testing.T) {
	events := []event{at(1, 1), at(20, 2), at(21, 3), at(28, 4), at(29, 5), at(25, 6)}
	events[3].key, events[4].key = "b", "b"
	story, err := simulator.Explain(t.Context(), record(t, events), config(windows(t, "session:5s"), simulator.Settings{}), 6)
	require.NoError(t, err)
	text, err := story.Scenario()
	require.NoError(t, err)
	assert.Contains(t, text, `windows: ["session:5s"]
steps:
  - {at: "1970-01-01T00:00:21Z", key: "a"}
  - watermark: 1970-01-01T00:00:29Z
  - {at: "1970-01-01T00:00:25Z", key: "a", outcome: dropped}
`)
}
