package prose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/watermark"
)

// Advice is a simulator.Advice, whose documentation holds for the fields of the same names.
type Advice struct {
	Job              Job
	Warnings         []string
	Target           float64
	Events, Rejected int64
	Ahead            Ahead
	// Fitted are the settings that are exact for the recording.
	Fitted     Settings
	Safe       Safe
	Candidates []Candidate
	Trades     []Trade
	Adaptive   Trade
	// These say whether the recording has sources, and the job a count window, or any that depends on order.
	Sourced, Counts, InOrder bool
}

// Safe is a simulator.Safe.
type Safe struct {
	Settings
	SourceIdle, Disorder time.Duration
	Late, OutOfOrder     int64
	Trade                Trade
	Outliers             *Outliers
	Trust                Trust
}

// Candidate converts from simulator.Candidate.
type Candidate struct {
	Strategy          watermark.Strategy
	BySource          bool
	SourceIdle        time.Duration
	Late              int64
	Lateness          time.Duration
	Wait, LongestWait time.Duration
	Recommended       bool
}

// Trade is a simulator.Trade.
type Trade struct {
	Strategy watermark.Strategy
	Settings
	Dropped, Revisions                 int64
	Wait                               Waits
	PeakSlices, PeakSlicesWithLateness int
}

// Outliers is a simulator.Outliers.
type Outliers struct {
	Lines   []int64
	Ahead   bool
	By      time.Duration
	Without Settings
}

// Document returns the safe advice and its grounds.
func (a *Advice) Document() report.Document {
	d := report.Document{
		Warnings: a.Warnings, Verdict: a.verdict(), Lead: []string{a.keepsSentence(), a.disorderSentence(), a.quickerSentence()},
		Sections: []report.Section{a.pasteSection(), a.candidateSection(), a.trustSection(true), a.tradeSection()},
	}
	if o := a.Safe.Outliers; o != nil {
		finding, remedy := a.outlierSentences(o)
		if o.Ahead {
			// Nobody should wait a year for one wrong date, so that comes first.
			d.Verdict, d.Lead = finding, []string{remedy, "For the recording as it stands: " + d.Verdict}
		} else {
			d.Lead = append(d.Lead, finding+" "+remedy)
		}
	}
	d.Lead = slices.DeleteFunc(slices.Concat(d.Lead, a.Ahead.sentences(a.Job), a.Job.evictionSentences(), a.caveats()), func(sentence string) bool { return sentence == "" })
	return d
}

// TargetText returns the target as a percentage.
func (a *Advice) TargetText() string { return plain.Percent(a.Target, 12) }

func (a *Advice) verdict() string {
	switch {
	case a.Safe.OutOfOrder == 0 && a.Safe.hold() == 0 && a.Job.PerKey:
		return "With a watermark for each key, no delay is needed for these events."
	case a.Safe.OutOfOrder == 0 && a.Safe.hold() == 0:
		return "No delay is needed for these events."
	case a.Sourced:
		return "Use " + a.Safe.words() + " for each source, and go on without one that is silent for " + exact(a.Safe.SourceIdle) + "."
	}
	return "Use " + a.Safe.words() + a.Job.forEachKey() + "."
}

func (a *Advice) keepsSentence() string {
	switch s := a.Safe; {
	case s.OutOfOrder == 0 && s.hold() == 0:
		return ""
	case s.Late == 0:
		return fmt.Sprintf("Wherever the window edges fall, that keeps all %s.", plain.Count(a.Events, "event"))
	default:
		return fmt.Sprintf("Wherever the window edges fall, %s of the %s are then on time, and the lateness keeps the other %s.",
			plain.Share(a.Events-s.Late, a.Events), plain.Count(a.Events, "event"), plain.Number(s.Late))
	}
}

func (a *Advice) disorderSentence() string {
	s, order := a.Safe, "out of order"
	if a.Job.PerKey {
		order += " within a key"
	}
	if s.OutOfOrder == 0 {
		return "Of " + plain.Count(a.Events, "event") + ", none came " + order + "."
	}
	return fmt.Sprintf("In all, %s (%s) came %s, by up to %s.", plain.Count(s.OutOfOrder, "event"), plain.Share(s.OutOfOrder, a.Events), order, length(s.Disorder))
}

// candidateNames go with Advice.Candidates.
var candidateNames = [...]struct{ short, long string }{
	{"fixed", "One fixed delay"}, {"adaptive", "An adaptive delay"}, {"by source", "A watermark for each source"},
}

// quickerSentence speaks up if a strategy waits less than that of the safe advice.
func (a *Advice) quickerSentence() string {
	place := slices.IndexFunc(a.Candidates, func(c Candidate) bool { return c.Recommended })
	if place < 0 {
		return ""
	}
	advised := a.Candidates[0]
	if a.Sourced {
		advised = a.Candidates[len(a.Candidates)-1]
	}
	if a.Candidates[place].Wait >= advised.Wait {
		return ""
	}
	return fmt.Sprintf("%s would wait less, %s against %s: see the strategies below.",
		candidateNames[place].long, plain.About(a.Candidates[place].Wait), plain.About(advised.Wait))
}

func (a *Advice) caveats() (sentences []string) {
	if a.Rejected > 0 {
		sentences = append(sentences, fmt.Sprintf("This leaves out %s that %s rejected, whatever the delay.",
			plain.Count(a.Rejected, "event"), plain.Choose(a.Rejected, "is", "are")))
	}
	if a.Safe.Trust.TooShort {
		sentences = append(sentences, "The recording is too short to be sure of this; see below.")
	}
	return sentences
}

// flags returns a strategy and a lateness as flags, beside the guard that was given.
func (a *Advice) flags(c Candidate) string {
	flags := "--watermark " + c.Strategy.String()
	if delay, ok := lateness.DelayOf(c.Strategy); ok {
		flags = "--delay " + exact(delay)
	}
	if a.Job.PerKey {
		flags = "--per-key " + flags
	}
	if flags += " --lateness " + exact(c.Lateness); c.SourceIdle > 0 {
		flags += " --source-idle " + exact(c.SourceIdle)
	}
	if limit := lateness.CeilMillis(a.Job.MaxAhead); limit > 0 {
		flags += " --max-ahead " + exact(limit)
	}
	if limit := lateness.CeilMillis(a.Job.MaxAheadOfClock); limit > 0 {
		flags += " --max-ahead-of-clock " + exact(limit)
	}
	return flags
}

func (a *Advice) pasteSection() report.Section {
	s := a.Safe
	fields := "Strategy: watermark.Bounded(" + goDuration(s.Delay) + ")"
	if a.Job.PerKey {
		fields += ", PerKey: true"
	}
	if s.SourceIdle > 0 {
		fields += ", SourceIdle: " + goDuration(lateness.CeilMillis(s.SourceIdle))
	}
	if a.Job.MaxAhead > 0 {
		fields += ", MaxAhead: " + goDuration(lateness.CeilMillis(a.Job.MaxAhead))
	}
	if a.Job.MaxAheadOfClock > 0 {
		fields += ", MaxAheadOfClock: " + goDuration(lateness.CeilMillis(a.Job.MaxAheadOfClock))
	}
	section := report.Section{Title: "To paste, as flags or into a tidemark.Config", Code: []string{
		a.flags(Candidate{Strategy: watermark.Bounded(s.Delay), Lateness: s.Lateness, SourceIdle: s.SourceIdle}),
		fmt.Sprintf("Watermark: watermark.Config{%s},\nLateness:  %s,", fields, goDuration(s.Lateness)),
	}}
	switch {
	case s.hold() == 0:
	case s.Outliers != nil && s.Outliers.Ahead:
		section.Note = "This is for the recording as it stands, with its wild dates."
	case a.Counts:
		section.Note = "A count window is never corrected: it waits out the lateness as well."
	case a.InOrder:
		section.Note = "A window that depends on the order of its events is never corrected: it waits out the lateness as well."
	case s.Delay > 0 && s.hold() != eventtime.Forever:
		section.Note = "Any delay and lateness that add up to " + exact(s.hold()) + " keep every event. A shorter delay gives results sooner, and revises them more often."
	}
	if a.Sourced {
		section.Note += " Keep --source."
	}
	return section
}

func (a *Advice) candidateSection() report.Section {
	section := report.Section{
		Title: "Strategies under which " + a.TargetText() + " of the events are on time",
		Table: &report.Table{Text: []int{0, 1}, Head: []string{"", "watermark", "on time", "mean\nwait", "longest\nwait", "lateness\nfor all"}},
		Note:  "The wait is how far the watermark trails the clock." + a.Job.clockNote(),
	}
	for row, c := range a.Candidates {
		name, text := candidateNames[row].short, strings.TrimPrefix(c.Strategy.String(), "adaptive:")
		if delay, ok := lateness.DelayOf(c.Strategy); ok {
			text = "delay " + exact(delay)
		}
		if c.BySource {
			text += ", idle " + exact(c.SourceIdle)
		}
		section.Table.Add(name, text, plain.Share(a.Events-c.Late, a.Events), plain.About(c.Wait), plain.About(c.LongestWait), exact(c.Lateness))
		if c.Recommended {
			section.Table.Marked, section.Code = []int{row}, []string{a.flags(c)}
			section.Sentences = []string{candidateNames[row].long + " waits least."}
			if slices.ContainsFunc(a.Candidates, func(other Candidate) bool { return other.Wait < c.Wait }) {
				section.Sentences[0] = candidateNames[row].long + " waits least, but for a gain of under a tenth."
			}
			if a.Sourced && !c.BySource {
				section.Sentences[0] += " Leave out --source for it."
			}
		}
	}
	if !a.Sourced && !a.Job.PerKey {
		section.Note += " With --source, a watermark for each partition or device is tried too."
	}
	return section
}

func (a *Advice) tradeSection() report.Section {
	table := &report.Table{Text: []int{0}, Head: []string{
		"delay", "events\nkept", "dropped", "median\nwait", "peak\nslices", report.Bar, "lateness\nfor all", "revisions", "peak\nslices",
	}}
	add := func(name string, t Trade) {
		table.Add(name, plain.Share(a.Events-t.Dropped, a.Events), plain.Number(t.Dropped), waitCells(t.Wait)[0], plain.Number(int64(t.PeakSlices)),
			report.Bar, exact(t.Lateness), plain.Number(t.Revisions), plain.Number(int64(t.PeakSlicesWithLateness)))
	}
	trades := append([]Trade{a.Safe.Trade}, a.Trades...)
	slices.SortStableFunc(trades, func(a, b Trade) int { return cmp.Compare(a.Delay, b.Delay) })
	for row, t := range slices.CompactFunc(trades, func(a, b Trade) bool { return a.Delay == b.Delay }) {
		if add(exact(t.Delay), t); t.Delay == a.Safe.Delay {
			table.Marked = []int{row}
		}
	}
	add("adaptive", a.Adaptive)
	section := report.Section{
		Title: "The trade, with the window edges where they fall in this recording", Table: table,
		Note: fmt.Sprintf("Left of the bar is the delay alone; right of it, the same delay with a lateness that keeps all. Dropped includes partly dropped. "+
			"Waits count from a window's end. The last row is --watermark %s, with no bounds.", a.Adaptive.Strategy),
	}
	if a.Fitted != a.Safe.Settings {
		section.Sentences = []string{fmt.Sprintf("Here %s would do. That is fitted to these very events and edges, and leaves no room for others.", a.Fitted.words())}
	}
	return section
}

func (a *Advice) outlierSentences(o *Outliers) (finding, remedy string) {
	n := int64(len(o.Lines))
	var lines []string
	for _, line := range o.Lines {
		lines = append(lines, strconv.FormatInt(line, 10))
	}
	finding = fmt.Sprintf("Just %s the advice: %s %s", plain.Choose(n, "one event drives", plain.Number(n)+" events drive"), plain.Choose(n, "line", "lines"), plain.List(lines))
	if o.Ahead {
		finding += fmt.Sprintf(", dated %s%s ahead of %s, which makes what follows late.", plain.Choose(n, "", "at least "), plain.About(o.By), a.Job.stream(n))
	} else {
		finding += ", far behind the rest."
	}
	remedy = fmt.Sprintf("Without %s, %s would do.", plain.Choose(n, "it", "them"), o.Without.words())
	if o.Ahead {
		remedy += fmt.Sprintf(" To keep such events from moving the watermark, set --max-ahead %s and tune again.", exact(max(lateness.Roundish(min(o.By/2, max(time.Hour, o.Without.hold()))), time.Millisecond)))
	}
	return finding, remedy
}
