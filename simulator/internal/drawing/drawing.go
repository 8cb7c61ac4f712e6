package drawing

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/windowtypes"
)

// drawing converts a Sketch to the data for the charts.
type drawing struct {
	sketch   *Sketch
	charts   report.Charts
	offset   time.Duration
	zoneNote string
	keys     map[uint32]int
	keyBytes int
}

// Page returns a report page that has only the charts and their captions. windows is the number of
// true windows in the replay.
func (s *Sketch) Page(definitions []windowtypes.Definition, zone *time.Location, windows int64) report.Page {
	d := newDrawing(s, definitions, zone)
	d.charts.ByLine = !s.arrivals
	return report.Page{Charts: d.charts, Zone: d.zoneNote, SharedDots: s.sharedDots(), WindowSampling: s.windows.sampling(windows)}
}

func newDrawing(s *Sketch, definitions []windowtypes.Definition, zone *time.Location) *drawing {
	d := &drawing{sketch: s, keys: map[uint32]int{}}
	d.charts.Keys, d.charts.Columns, d.charts.Watermark = []string{"…"}, append([]string{}, s.windows.columns...), []report.Dot{}
	// One UTC offset for the whole page keeps the axes linear across a daylight saving change.
	var first eventtime.Time
	if len(s.behind.dots) > 0 {
		first = s.behind.dots[0].Clock
	}
	local := first.Time().In(zone)
	_, seconds := local.Zone()
	d.offset, d.zoneNote = time.Duration(seconds)*time.Second, "The charts show times in UTC."
	if seconds != 0 {
		d.zoneNote = "The charts show times in UTC" + local.Format("-07:00") + "."
	}
	for _, window := range definitions[:min(len(definitions), mostDefinitionsDrawn)] {
		d.charts.Definitions = append(d.charts.Definitions, plain.Clip(window.String(), 80))
	}
	d.drawWindows()
	d.charts.Origin = d.time(first)
	d.charts.Behind, d.charts.Transit = d.drawDots(s.behind.dots, first), d.drawDots(s.transit.dots, first)
	for _, p := range s.watermark.points {
		d.charts.Watermark = append(d.charts.Watermark, placed(p, first))
	}
	d.drawLateness()
	return d
}

func (d *drawing) time(t eventtime.Time) float64 {
	return report.Milliseconds(time.Duration(t.Add(d.offset)))
}

// key returns the index of a key's name in Charts.Keys. Once the names fill their budget, further
// keys get index 0, an ellipsis.
func (d *drawing) key(key uint32) int {
	const room = 100_000 // bytes, which escaping may multiply by six
	if _, known := d.keys[key]; !known && d.keyBytes < room {
		text := d.sketch.keyText(key)
		d.keys[key], d.charts.Keys = len(d.charts.Keys), append(d.charts.Keys, text)
		d.keyBytes += len(text) + 1
	}
	return d.keys[key]
}

func (d *drawing) drawWindows() {
	d.charts.Windows = make([]report.Window, len(d.sketch.windows.windows))
	for i, w := range d.sketch.windows.windows {
		w.Definition, w.Key, w.Start, w.End = int(w.id.Index), d.key(w.id.Key), d.time(w.id.Start), d.time(w.id.End)
		d.charts.Windows[i] = w.Window
	}
	slices.SortStableFunc(d.charts.Windows, func(a, b report.Window) int { return cmp.Compare(a.End, b.End) })
}

func placed(p dot, origin eventtime.Time) report.Dot {
	return report.Dot{
		report.Clock: report.Milliseconds(p.Clock.Sub(origin)), report.Age: report.Milliseconds(p.Clock.Sub(p.Time)), report.Height: report.Milliseconds(p.height),
		report.Line: float64(p.Line), report.Events: float64(p.events),
	}
}

func (d *drawing) drawDots(dots []dot, origin eventtime.Time) [][]report.Dot {
	byOutcome := make([][]report.Dot, outcomes)
	for outcome := outcomes - 1; outcome >= 0; outcome-- { // the rare outcomes come first, so that their keys get names
		byOutcome[outcome] = []report.Dot{}
		for _, p := range dots {
			if int(p.outcome) == outcome {
				drawn := placed(p, origin)
				drawn[report.Key] = float64(d.key(p.Key))
				byOutcome[outcome] = append(byOutcome[outcome], drawn)
			}
		}
	}
	return byOutcome
}

func (d *drawing) drawLateness() {
	bins := d.sketch.lateness[:]
	empty := func(bin int) bool { return bins[bin] == [outcomes]int64{} }
	first, last := 1, len(bins)-1
	for last > 0 && empty(last) {
		last--
	}
	for first < last && empty(first) {
		first++
	}
	d.charts.Lateness = []report.Bin{{Label: "in order", About: "not behind any earlier event", Counts: bins[0][:]}}
	for i := first; i <= last; i++ {
		bin := report.Bin{Label: eventtime.FormatDuration(latenessBins[i]), Counts: bins[i][:]}
		bin.About = "behind by over " + eventtime.FormatDuration(latenessBins[i-1]) + ", up to " + bin.Label
		if latenessBins[i] == eventtime.Forever {
			bin.Label, bin.About = "more", "behind by over "+eventtime.FormatDuration(latenessBins[i-1])
		}
		d.charts.Lateness = append(d.charts.Lateness, bin)
	}
}
