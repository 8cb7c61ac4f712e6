package simulator

import (
	"fmt"
	"io"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/report"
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
	first, second, aside := told, advised, "Advice for a target of "+advice.targetText()+"."
	if bounded && settings == advice.Settings {
		first, second, aside = advised, told, "This page replays that advice."
	} else if bounded && settings.hold() != eventtime.Forever {
		marks = append(marks, report.Mark{Delay: milliseconds(settings.hold()), Label: "delay + lateness here: " + exact(settings.hold())})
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
		Document:   report.Document{Verdict: first.Verdict, Lead: first.Lead, Sections: slices.Concat(first.Sections, second.Sections)},
		AsideTitle: aside, Aside: append([]string{second.Verdict}, second.Lead...),
	}.Write(w)
}

func oneIn(stride int) string {
	if stride == 1 {
		return "all"
	}
	return "1 in " + plain.Number(int64(stride))
}

func (s *sketch) eventSampling() string {
	var parts []string
	sampled := false
	for outcome, events := range s.events {
		sampled = sampled || events.stride() > 1
		if events.seen > 0 {
			parts = append(parts, oneIn(events.stride())+" of the "+[outcomes]string{"on-time", "late", "partly dropped", "dropped", "rejected", "duplicate"}[outcome]+" events")
		}
	}
	if !sampled {
		return "Both charts show every event."
	}
	return "Both charts show a sample, taken evenly in order of arrival: " + plain.List(parts) +
		". So the rarer outcomes look more common than they are. Those furthest behind and ahead are always shown. Every figure in words counts all events."
}

func (s *windowSample) sampling(all int64) string {
	if int64(len(s.windows)) == all {
		return ""
	}
	text := fmt.Sprintf("A sample of %s of the %s is here, from the %s furthest out of order",
		plain.Number(int64(len(s.windows))), plain.Count(all, "window"), plain.Count(int64(len(s.rank)), "key"))
	if s.stride[true]+s.stride[false] > 2 {
		text += fmt.Sprintf(": %s of those that were right at once, and %s of the others", oneIn(s.stride[false]), oneIn(s.stride[true]))
	}
	return text + "."
}
