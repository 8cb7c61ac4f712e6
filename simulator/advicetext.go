package simulator

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/simulator/internal/report"
)

// String returns the advice and its grounds, laid out for a terminal.
func (a *Advice[K]) String() string { return a.document().String() }

func (a *Advice[K]) document() report.Document {
	d := report.Document{Verdict: a.verdict(), Sections: []report.Section{a.pasteSection(), a.tradeSection()}}
	if a.Outliers != nil {
		finding, remedy := a.outlierSentences()
		if d.Lead = []string{finding + " " + remedy}; a.Outliers.Ahead {
			// Nobody should wait a year for one wrong date, so that comes first.
			d.Verdict, d.Lead = finding, []string{remedy, "For the recording as it stands: " + d.Verdict}
		}
	}
	if a.Rejected > 0 {
		d.Lead = append(d.Lead, fmt.Sprintf("This leaves out %s that %s rejected, whatever the delay.",
			plain.Count(a.Rejected, "event"), plain.Choose(a.Rejected, "is", "are")))
	}
	if a.Holdout != nil {
		d.Sections = append(d.Sections, report.Section{Title: "Will the advice hold?", Sentences: []string{a.holdoutSentences()}})
	}
	return d
}

func (a *Advice[K]) targetText() string { return plain.Percent(a.Target, 12) }

func (a *Advice[K]) verdict() string {
	events, kept := plain.Count(a.Events, "event"), plain.Share(a.Events-a.Dropped, a.Events)
	switch {
	case a.hold() == 0:
		return "No delay is needed: no window misses any of the " + events + "."
	case a.Dropped == 0:
		return fmt.Sprintf("Use a delay of %s: it keeps all %s, and needs no lateness.", exact(a.Delay), events)
	case a.Delay == 0:
		return fmt.Sprintf("No delay is needed to keep %s of the %s, and a lateness of %s keeps the other %s.", kept, events, exact(a.Lateness), plain.Number(a.Dropped))
	}
	return fmt.Sprintf("Use %s to keep %s of the %s, and a lateness of %s to keep the other %s.",
		amount("delay", a.Delay), kept, events, exact(a.Lateness), plain.Number(a.Dropped))
}

func (a *Advice[K]) pasteSection() report.Section {
	flags := fmt.Sprintf("--delay %s --lateness %s", exact(a.Delay), exact(a.Lateness))
	fields := "Strategy: watermark.Bounded(" + goDuration(a.Delay) + ")"
	if limit := roundUp(a.cfg.Watermark.MaxAhead); limit > 0 {
		flags, fields = flags+" --max-ahead "+exact(limit), fields+", MaxAhead: "+goDuration(limit)
	}
	section := report.Section{Title: "To paste, as flags or into a tidemark.Config", Code: []string{
		flags,
		fmt.Sprintf("Watermark: watermark.Config{%s},\nLateness:  %s,", fields, goDuration(a.Lateness)),
	}}
	switch {
	case a.hold() == 0:
	case a.Outliers != nil && a.Outliers.Ahead:
		section.Note = "This is for the recording as it stands, with its wild dates."
	case slices.ContainsFunc(a.geometry.shapes, func(s *shape.Shape) bool { return s.Kind == shape.Count }):
		section.Note = "A count window is never corrected: it waits out the lateness as well."
	case slices.ContainsFunc(a.geometry.shapes, a.geometry.inOrder):
		section.Note = "A window that depends on the order of its events is never corrected: it waits out the lateness as well."
	case a.Delay > 0 && a.hold() != eventtime.Forever:
		section.Note = "Any delay and lateness that add up to " + exact(a.hold()) + " keep every event. A shorter delay gives results sooner, and revises them more often."
	}
	return section
}

func (a *Advice[K]) tradeSection() report.Section {
	table := &report.Table{Text: []int{0}, Head: []string{
		"delay", "events\nkept", "dropped", "median\nwait", "peak\nslices", report.Bar, "lateness\nfor all", "revisions", "peak\nslices",
	}}
	add := func(name string, t Trade) {
		table.Add(name, plain.Share(a.Events-t.Dropped, a.Events), plain.Number(t.Dropped), waitCells(t.Wait)[0], plain.Number(int64(t.PeakSlices)),
			report.Bar, exact(t.Lateness), plain.Number(t.Revisions), plain.Number(int64(t.PeakSlicesWithLateness)))
	}
	for row, t := range a.Trades {
		if add(exact(t.Delay), t); t.Delay == a.Delay {
			table.Marked = []int{row}
		}
	}
	add("adaptive", a.Adaptive)
	return report.Section{
		Title: "The trade, for a target of " + a.targetText(), Table: table,
		Note: fmt.Sprintf("Left of the bar is the delay alone; right of it, the same delay with the lateness that keeps all. Dropped includes partly dropped. "+
			"Waits count from a window's end.%s The last row is --watermark %s, whose delay follows the recent disorder.", clockNote(a.arrivals), a.Adaptive.Strategy),
	}
}

func (a *Advice[K]) outlierSentences() (finding, remedy string) {
	o := a.Outliers
	n := int64(len(o.Events))
	var lines []string
	for _, e := range o.Events {
		lines = append(lines, strconv.FormatInt(e.Line, 10))
	}
	finding = fmt.Sprintf("Just %s the advice: %s %s", plain.Choose(n, "one event drives", plain.Number(n)+" events drive"), plain.Choose(n, "line", "lines"), plain.List(lines))
	if o.Ahead {
		finding += fmt.Sprintf(", dated %s%s ahead of the stream, which makes what follows late.", plain.Choose(n, "", "at least "), plain.About(o.By))
	} else {
		finding += ", far behind the rest."
	}
	remedy = fmt.Sprintf("Without %s, %s would do.", plain.Choose(n, "it", "them"), o.Without.words())
	if o.Ahead {
		remedy += fmt.Sprintf(" To reject such events, add --max-ahead %s and tune again.", exact(max(roundish(min(o.By/2, max(time.Hour, o.Without.hold()))), time.Millisecond)))
	}
	return finding, remedy
}

func (a *Advice[K]) holdoutSentences() string {
	h := a.Holdout
	verdict := "which meets the target"
	if h.Dropped > allowance(h.Events, a.Target) {
		verdict = "short of the target"
	}
	text := fmt.Sprintf("The first half of the recording alone gives %s. On the second half, that delay keeps %s of the events, %s",
		h.words(), plain.Share(h.Events-h.Dropped, h.Events), verdict)
	switch {
	case h.Dropped == 0 || h.Lateness == 0:
		text += "."
	case h.DroppedWithLateness == 0:
		text += ", and that lateness keeps the rest."
	default:
		text += fmt.Sprintf(", and with that lateness %s still dropped.", plain.Count(h.DroppedWithLateness, "event")+plain.Choose(h.DroppedWithLateness, " is", " are"))
	}
	if h.DroppedWithLateness > 0 {
		text += " The next recording may be worse again, so leave a margin."
	}
	return text
}
