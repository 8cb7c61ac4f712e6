package simulator

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/report"
)

// drawing turns a sketch into the data of the charts.
type drawing struct {
	sketch   *sketch
	charts   report.Charts
	offset   time.Duration
	zoneNote string
	keys     map[uint32]int
	keyBytes int
}

func newDrawing(s *sketch, cfg Config) *drawing {
	d := &drawing{sketch: s, keys: map[uint32]int{}}
	d.charts.Keys, d.charts.Columns = []string{"…"}, append([]string{}, s.windows.columns...)
	// One offset for the whole page keeps the axes even across a change of clocks.
	local := s.furthestAhead.items[0].clock.Time().In(cfg.Zone)
	_, seconds := local.Zone()
	d.offset, d.zoneNote = time.Duration(seconds)*time.Second, "The charts show times in UTC."
	if seconds != 0 {
		d.zoneNote = "The charts show times in UTC" + local.Format("-07:00") + "."
	}
	for _, window := range cfg.Operator.Windows[:min(len(cfg.Operator.Windows), mostDefinitionsDrawn)] {
		d.charts.Definitions = append(d.charts.Definitions, plain.Clip(window.String(), 80))
	}
	d.drawWindows()
	d.drawEvents()
	d.drawLateness()
	return d
}

func (d *drawing) time(t eventtime.Time) float64 {
	return milliseconds(time.Duration(t.Add(d.offset)))
}

// key returns a key's place in the list. Past a bound on its size, keys go unnamed.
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
		w.Definition, w.Key, w.Start, w.End = int(w.id.index), d.key(w.id.key), d.time(w.id.start), d.time(w.id.end)
		d.charts.Windows[i] = w.Window
	}
	slices.SortStableFunc(d.charts.Windows, func(a, b report.Window) int { return cmp.Compare(a.End, b.End) })
}

func (d *drawing) drawEvents() {
	s := d.sketch
	d.charts.Events = make([][]report.Point, outcomes)
	for outcome := outcomes - 1; outcome >= 0; outcome-- { // the rare ones name their keys first
		points := slices.Clone(s.events[outcome].points)
		for _, extreme := range slices.Concat(s.furthestBehind.items, s.furthestAhead.items) {
			if int(extreme.outcome) == outcome && !slices.Contains(points, extreme) {
				points = append(points, extreme)
			}
		}
		d.charts.Events[outcome] = []report.Point{}
		for _, p := range points {
			// A time out of range has no place on an axis.
			if p.time != eventtime.MinTime && p.time != eventtime.MaxTime && p.clock != eventtime.MinTime {
				d.charts.Events[outcome] = append(d.charts.Events[outcome], report.Point{Clock: d.time(p.clock), Time: d.time(p.time), Line: p.line, Key: d.key(p.key)})
			}
		}
	}
	d.charts.Watermark = []report.Point{}
	for _, p := range s.watermark.points {
		d.charts.Watermark = append(d.charts.Watermark, report.Point{Clock: d.time(p.clock), Time: d.time(p.time), Line: p.line})
	}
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
		bin := report.Bin{Label: exact(latenessBins[i]), Counts: bins[i][:]}
		bin.About = "behind by over " + exact(latenessBins[i-1]) + ", up to " + bin.Label
		if latenessBins[i] == eventtime.Forever {
			bin.Label, bin.About = "more", "behind by over "+exact(latenessBins[i-1])
		}
		d.charts.Lateness = append(d.charts.Lateness, bin)
	}
}
