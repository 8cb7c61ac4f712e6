package simulator_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/simulator/internal/report"
)

func page[R any](t *testing.T, summary *simulator.Summary[string, R], advice *simulator.Advice[string]) (html string, charts report.Charts) {
	var out strings.Builder
	require.NoError(t, simulator.WriteReport(&out, "<i>title", summary, advice))
	_, data, _ := strings.Cut(out.String(), `id="data">`)
	require.NoError(t, json.NewDecoder(strings.NewReader(data)).Decode(&charts))
	return out.String(), charts
}

func TestASmallReportShowsEverything(t *testing.T) {
	events, definitions := []event{at(1, 1), at(12, 2), at(2, 3), at(25, 4), at(3, 5), at(math.MaxInt64, 6)}, windows(t, "10s")
	advice := tune(t, events, definitions, 0.8)
	html, charts := page(t, replaySum(t, events, config(definitions, simulator.Settings{Lateness: 5 * time.Second})), advice)
	assert.Contains(t, html, "<h1>With no delay and a lateness of 5s, 1 of 6 events")
	assert.Contains(t, html, "Permission is hereby granted")
	assert.Equal(t, 1000.0, charts.Origin)
	assert.Equal(t, []report.Dot{{report.Clock: 4000, report.Age: 2000, report.Height: 22_000, report.Line: 5, report.Key: 1, report.Events: 1}}, charts.Behind[3])
	assert.Contains(t, charts.Completeness.Curve, report.Loss{Delay: 10_000, Lost: 1})
	assert.Equal(t, report.Window{Key: 1, End: 10_000, First: []*float64{new(1.0)}, Final: []*float64{new(2.0)}, True: []*float64{new(3.0)}, Wrong: true}, charts.Windows[0])

	html, _ = page(t, replaySum(t, events, config(definitions, advice.Settings)), advice)
	assert.Regexp(t, `(?s)>--delay 10s --lateness 12s</pre>.*<b>This page replays that advice`, html)
	assert.ErrorIs(t, simulator.WriteReport(new(strings.Builder), "", replaySum(t, nil, config(definitions, advice.Settings)), advice), simulator.ErrNoEvents)
}

func TestKeysStayText(t *testing.T) {
	events, definitions := []event{at(20, 1), at(1, 2)}, windows(t, "10s")
	events[1].key = "</script><i>\x1b[2J"
	summary := replaySum(t, events, config(definitions, simulator.Settings{}))
	html, charts := page(t, summary, tune(t, events, definitions, 1))
	assert.NotContains(t, html, "<i>")
	assert.Contains(t, charts.Keys, `</script><i>\x1b[2J`)
	assert.Contains(t, summary.String(), `</script><i>\x1b[2J`)
}

// Long keys that need escapes, many columns and long numbers fill every part of the page.
func TestALargeReportStaysSmallAndCountsEveryEvent(t *testing.T) {
	events := generated(t, generate.Config{Events: 60_000, Rate: 1000, Keys: 4000, Skew: 1, Start: eventtime.Unix(17e8), Delays: generate.Exponential(time.Second)})
	for i := range events {
		events[i].key += strings.Repeat("<", 100)
	}
	fn := aggregate.Map(aggregate.Sum[int64](), func(n int64) (columns [10]float64) {
		for i := range columns {
			columns[i] = -math.Sqrt(float64(n)+0.5) * 1e-100
		}
		return columns
	})
	definitions := windows(t, "sliding:400ms/200ms")
	summary, err := simulator.Replay(t.Context(), record(t, events), fn, config(definitions, simulator.Settings{Delay: 500 * ms, Lateness: 300 * ms}), nil)
	require.NoError(t, err)
	html, charts := page(t, summary, tune(t, events[:100], definitions, 1))
	assert.Less(t, len(html), 5_000_000)
	assert.Contains(t, html, "A sample of")
	assert.Greater(t, len(charts.Windows), 500)
	var furthest float64
	for outcome, events := range []int64{summary.OnTime, summary.Late, summary.PartlyDropped, summary.Dropped} {
		for _, dots := range [][]report.Dot{charts.Transit[outcome], charts.Behind[outcome]} {
			var drawn int64
			for _, dot := range dots {
				drawn += int64(dot[report.Events])
			}
			assert.Equal(t, events, drawn)
			assert.Greater(t, len(dots), 500)
		}
		for _, dot := range charts.Behind[outcome] {
			furthest = max(furthest, dot[report.Height])
		}
	}
	assert.InDelta(t, tune(t, events, definitions, 1).Disorder.Seconds()*1000, furthest, 0.001)
}

func TestTheVerdictCountsSpuriousWindows(t *testing.T) {
	// The last event would have bridged the first two sessions.
	events, definitions := []event{at(1, 1), at(5, 2), at(30, 3), at(3, 4)}, windows(t, "session:3s")
	summary := replaySum(t, events, config(definitions, simulator.Settings{}))
	assert.Equal(t, []int64{2, 1, 2}, []int64{summary.Windows, summary.Final.Wrong, summary.Extra})
	assert.Contains(t, sentences(summary.String()), "3 windows ended wrong: 1 of the 2 in the truth, and 2 that it does not have")
}
