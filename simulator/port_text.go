package simulator

import (
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/simulator/internal/systems"
)

// String formats the port for a terminal: the code to paste, and the reasons for it.
func (p *Port) String() string { return p.document.String() }

// portDocument lays out the port's code, with the reasons from the advice.
func (a *Advice[K]) portDocument(p *porter, port *Port) report.Document {
	d := report.Document{
		Warnings: a.doubts(),
		Verdict: fmt.Sprintf("In %s, use %s. That keeps all %s, wherever the window edges fall.",
			p.Name, p.Words(p.settings(port.All.Settings)), plain.Count(p.behind.Total, "event")),
		Lead:     slices.Concat(a.wrongTimeSentences(p), a.caveats()),
		Sections: []report.Section{p.section("To keep every event", port.All)},
	}
	if o := a.Outliers; o != nil && !o.Ahead && !a.Watermark.PerKey {
		d.Lead = append(d.Lead, a.outlierSentences()...)
	}
	if port.All.Lateness > 0 {
		d.Sections = append(d.Sections, p.section("To keep "+a.targetText()+", with results that are final sooner", port.Target))
	}
	notes := slices.Concat([]string{p.Timestamps}, p.Notes)
	if a.Watermark.PerKey {
		notes = append(notes, p.Name+" has no watermark for each key. With one, tidemark would need only "+a.words()+".")
	}
	trust := a.trustSection()
	trust.Table = nil // the table has tidemark's settings, which a reader would mistake for the other system's
	d.Sections = append(d.Sections, report.Section{Title: "How " + p.Name + " differs", Sentences: notes}, trust)
	return d
}

// wrongTimeSentences explains what the events with wrong timestamps would do to the other system.
func (a *Advice[K]) wrongTimeSentences(p *porter) (sentences []string) {
	for _, c := range a.Clocks[:min(len(a.Clocks), listed)] {
		sentences = append(sentences, c.sentence())
	}
	if n := int64(a.unwanted.Len); n > 0 {
		sentences = append(sentences, fmt.Sprintf("These settings leave out %s with a wrong clock or date, the first on line %d.", plain.Count(n, "event"), p.firstUnwanted))
	}
	if len(a.Clocks) > 0 && a.Clocks[0].OfSource && p.Follows == systems.OwnPartition {
		return append(sentences, "Each partition has its own time in "+p.Name+", so that harms no other, but its own windows are off by as much.")
	}
	if len(a.Clocks) > 0 && a.Clocks[0].OfSource && p.Follows == systems.SlowestPartition {
		return append(sentences, "Filter them out before "+p.Name+" reads their times. It follows the slowest partition, so a slow clock holds back every result. "+
			"And if all the others go idle, it follows a fast clock, and drops the events that come next.")
	}
	if p.lead > time.Second && p.Follows != systems.Clock {
		sentences = append(sentences, fmt.Sprintf("Filter them out before %[1]s reads their times. Unlike tidemark, %[1]s believes a time that is far ahead. "+
			"Here that could move its watermark up to %[2]s ahead, and it would drop the events that follow until real time has caught up.", p.Name, rough(p.lead)))
	}
	if p.trailing > 0 {
		sentences = append(sentences, fmt.Sprintf("%s would drop up to %s of them as late.", p.Name, plain.Number(p.trailing)))
	}
	return sentences
}

func (p *porter) section(title string, setup Setup) report.Section {
	section := report.Section{Title: title, Code: []string{setup.Watermark}}
	for _, w := range setup.Windows {
		if w.Code != "" {
			section.Code = append(section.Code, w.Code)
		} else {
			section.Sentences = append(section.Sentences, fmt.Sprintf("%s has no built-in window like %s as this job has it. Give yours %s.", p.Name, w.Window, p.Words(p.settings(setup.Settings))))
		}
		if missed := w.Dropped + w.PartlyDropped; missed > 0 {
			section.Note += fmt.Sprintf("On this recording, %s misses at most %s. ", w.Window, plain.Count(missed, "event"))
		}
	}
	if section.Note == "" {
		section.Note = "On this recording, no event is missed."
	}
	return section
}
