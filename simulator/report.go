package simulator

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/plain"
	"github.com/tidemark/tidemark/internal/report"
)

// WriteReport writes an HTML page that draws a replay beside the advice for the
// same recording and windows. The page needs no network, and stays under 5 MB
// by drawing a sample. It opens with the advice if the replay followed that,
// and otherwise with the replay's verdict.
func WriteReport[K comparable, R any](w io.Writer, title string, replay *Summary[K, R], advice *Advice[K]) error {
	if replay == nil || replay.sketch == nil || replay.Total() == 0 || advice == nil || len(advice.curve) == 0 {
		return fmt.Errorf("%w: a report needs the results of Replay and Tune", ErrNoEvents)
	}
	told, advised := replay.document(), advice.document()
	marks := []report.Mark{{Delay: milliseconds(advice.Delay), Label: "advice: " + exact(advice.Delay), Advice: true}}
	settings, bounded := replay.settings()
	first, second := told, advised
	if bounded && settings == advice.Settings {
		first, second = advised, told
		second.Verdict = "This page replays that advice. " + second.Verdict
	} else {
		second.Verdict = "The advice, for a target of " + advice.targetText() + ": " + second.Verdict
		if bounded && settings.hold() != eventtime.Forever {
			marks = append(marks, report.Mark{Delay: milliseconds(settings.hold()), Label: "delay + lateness here: " + exact(settings.hold())})
		}
	}
	if advice.Lateness > 0 {
		marks = append(marks, report.Mark{Delay: milliseconds(advice.hold()), Label: "keeps all: " + exact(advice.hold()), Advice: true})
	}

	d := newDrawing(replay.sketch, replay.cfg)
	d.charts.ByLine = !replay.arrivals
	if settings.Lateness != eventtime.Forever {
		d.charts.AllowedLateness = milliseconds(settings.Lateness)
	}
	d.charts.Completeness = report.Completeness{Curve: advice.curve, Events: advice.Events, Target: advice.Target, Marks: marks}
	return report.Page{
		Title: title, Tiles: replay.tiles(), Charts: d.charts, Zone: d.zoneNote,
		EventSampling: replay.sketch.eventSampling(), WindowSampling: replay.sketch.windows.sampling(replay.Windows),
		Document: report.Document{
			Verdict:  first.Verdict,
			Lead:     slices.Concat(first.Lead, []string{second.Verdict}, second.Lead),
			Sections: slices.Concat(first.Sections, second.Sections),
		},
	}.Write(w)
}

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
		d.charts.Definitions = append(d.charts.Definitions, report.Clip(window.String(), 80))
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
		d.charts.Lateness = append(d.charts.Lateness, bin)
	}
}

func (s *sketch) eventSampling() string {
	var parts []string
	sampled := false
	for outcome, events := range s.events {
		share := "all " + plain.Number(int64(events.seen))
		if events.stride() > 1 {
			share, sampled = "one in every "+plain.Number(int64(events.stride())), true
		}
		if events.seen > 0 {
			parts = append(parts, fmt.Sprintf("%s (%s)", outcomeNames[outcome], share))
		}
	}
	if !sampled {
		return "Both charts show every event."
	}
	return "Both charts show a sample, taken evenly in order of arrival: " + report.List(parts) +
		", with the events furthest behind and ahead added. Every other figure counts all events."
}

func (s *windowSample) sampling(all int64) string {
	if int64(len(s.windows)) == all {
		return "Every window can be shown."
	}
	text := fmt.Sprintf("A sample of %s of the %s can be shown, from the %s furthest out of order",
		plain.Number(int64(len(s.windows))), report.Count(all, "window"), report.Count(int64(len(s.rank)), "key"))
	if s.stride[true]+s.stride[false] > 2 {
		text += fmt.Sprintf(": one in every %s that were right at once, and one in every %s of the others", plain.Number(int64(s.stride[false])), plain.Number(int64(s.stride[true])))
	}
	return text + "."
}
