package prose

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/simulator/internal/systems"
	"github.com/tidemark/tidemark/windowtypes"
)

// Port is a simulator.Port.
type Port struct {
	*systems.System
	All, Target Setup
}

// Setup is a simulator.Setup.
type Setup struct {
	systems.Settings
	Watermark string
	Windows   []PortedWindow
}

// PortedWindow converts from simulator.PortedWindow.
type PortedWindow struct {
	Window                 windowtypes.Definition
	Code                   string
	Dropped, PartlyDropped int64
}

// Document returns the settings to paste, and their grounds in the advice that they restate.
func (p *Port) Document(a *Advice) report.Document {
	d := report.Document{
		Warnings: a.Warnings,
		Verdict: fmt.Sprintf("In %s, use %s. That keeps all %s, wherever the window edges fall.",
			p.Name, p.Words(p.All.Settings), plain.Count(a.Events, "event")),
		Lead:     slices.Concat([]string{a.disorderSentence()}, a.caveats()),
		Sections: []report.Section{p.section("To keep every event", p.All)},
	}
	if o := a.Safe.Outliers; o != nil {
		finding, _ := a.outlierSentences(o)
		d.Lead = append(d.Lead, finding+" Tune without them to see what the rest need.")
	}
	if p.All.Lateness > 0 {
		d.Sections = append(d.Sections, p.section("To keep "+a.TargetText()+", with results that are final sooner", p.Target))
	}
	notes := p.Notes
	if a.Rejected+a.Ahead.Events > 0 {
		notes = slices.Concat([]string{p.Name + " has no guard against wild dates, so filter out the events that are rejected or far ahead before it reads their times."}, notes)
	}
	d.Sections = append(d.Sections, report.Section{Title: "How " + p.Name + " differs", Sentences: notes}, a.trustSection(false))
	return d
}

func (p *Port) section(title string, setup Setup) report.Section {
	section := report.Section{Title: title}
	if setup.Watermark != "" {
		section.Code = append(section.Code, setup.Watermark)
	}
	for _, w := range setup.Windows {
		if w.Code != "" {
			section.Code = append(section.Code, w.Code)
		} else {
			section.Sentences = append(section.Sentences, fmt.Sprintf("%s has no built-in window like %s as this job has it. Give yours %s.", p.Name, w.Window, p.Words(setup.Settings)))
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
