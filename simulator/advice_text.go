package simulator

import (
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

// String formats the advice for a terminal: the flags to paste, what they cost, and the reasons for
// them.
func (a *Advice[K]) String() string { return a.document().String() }

// Flags returns the advice as flags of the tidemark command.
func (a *Advice[K]) Flags() string { return flagsOf(a.Watermark, a.Lateness) }

func flagsOf(marks watermark.Config, allowed time.Duration) string {
	flags := "--watermark " + marks.Strategy.String()
	if delay, ok := lateness.DelayOf(marks.Strategy); ok {
		flags = "--delay " + exact(delay)
	}
	if marks.PerKey {
		flags = "--per-key " + flags
	}
	if flags += " --lateness " + exact(allowed); marks.SourceIdle > 0 {
		flags += " --source-idle " + exact(marks.SourceIdle)
	}
	if marks.MaxAhead == eventtime.Forever {
		flags += " --max-ahead 0"
	} else if marks.MaxAhead > 0 {
		flags += " --max-ahead " + exact(marks.MaxAhead)
	}
	if marks.MaxAheadOfClock > 0 {
		flags += " --max-ahead-of-clock " + exact(marks.MaxAheadOfClock)
	}
	return flags
}

// advised returns the job with the advice applied.
func (a *Advice[K]) advised() setting {
	job := a.job
	job.Watermark, job.Operator.Lateness = a.Watermark, a.Lateness
	return job
}

func (a *Advice[K]) document() report.Document {
	if len(a.Candidates) == 0 {
		return report.Document{Verdict: "The recording has no events."}
	}
	lead := slices.Concat(
		a.perKeySentences(), a.clockSentences(), a.guardSentences(), []string{a.disorderSentence()}, a.outlierSentences(),
		a.advised().evictionSentences(), a.caveats(),
	)
	return report.Document{
		Paste: a.Flags(), Verdict: a.costSentence(), Warnings: a.doubts(), Lead: lead,
		Sections: []report.Section{a.candidateSection(), a.tradeSection(), a.trustSection(), a.goSection()},
	}
}

// doubts returns the texts of the warnings. It omits those about clocks, which the advice reports
// itself.
func (a *Advice[K]) doubts() (texts []string) {
	for _, w := range a.warnings {
		if w.Kind != "clock" {
			texts = append(texts, w.Text)
		}
	}
	return texts
}

func (a *Advice[K]) targetText() string { return plain.Percent(a.Target, 12) }

func (a *Advice[K]) recommended() Candidate {
	return a.Candidates[slices.IndexFunc(a.Candidates, func(c Candidate) bool { return c.Recommended })]
}

// holdsEvents reports whether the job has a window that depends on the order of events. The results
// of such a window wait for the lateness as well as the delay.
func (a *Advice[K]) holdsEvents() bool {
	return slices.ContainsFunc(a.geometry.Shapes, a.geometry.InOrder)
}

func (a *Advice[K]) costSentence() string {
	wait, total := a.Cost.Wait.Median, a.Events+a.SetAside
	if a.Cost.Wait.Results == 0 {
		wait = a.recommended().Wait
	}
	if wait = max(wait, 0); wait == eventtime.Forever {
		wait = a.Delay
	}
	if a.holdsEvents() {
		wait = lateness.Sum(wait, a.Lateness)
	}
	text := "With these flags, a result comes about " + rough(wait) + " after its window ends"
	switch wait {
	case eventtime.Forever:
		text = "With these flags, results come only when the input ends"
	case 0:
		text = "With these flags, a result comes as soon as its window ends"
	}
	if a.Late > 0 && !a.holdsEvents() {
		text += fmt.Sprintf(", %s (%s) may correct one later", plain.Count(a.Late, "late event"), plain.Share(a.Late, total))
	}
	if a.Lost > 0 {
		return fmt.Sprintf("%s, and %s of the %s (%s) %s lost to a wrong clock.", text, plain.Number(a.Lost), plain.Count(total, "event"), plain.Share(a.Lost, total), plain.Choose(a.Lost, "is", "are"))
	}
	return fmt.Sprintf("%s, and none of the %s is dropped.", text, plain.Count(total, "event"))
}

// perKeySentences explains why the advice switches to a watermark for each key.
func (a *Advice[K]) perKeySentences() []string {
	if !a.Watermark.PerKey || a.job.Watermark.PerKey {
		return nil
	}
	ours, theirs := a.recommended(), a.Candidates[0]
	if a.job.sourced {
		theirs = a.Candidates[slices.IndexFunc(a.Candidates, func(c Candidate) bool { return c.BySource })]
	}
	text := "--per-key gives each key a watermark of its own, so no key waits for the backlog or the clock of another. "
	if theirs.Wait > ours.Wait && theirs.Lost == 0 {
		text += fmt.Sprintf("That saves about %s on each result: the mean wait is %s, against %s without it.", rough(theirs.Wait-ours.Wait), rough(ours.Wait), rough(theirs.Wait))
	} else {
		text += fmt.Sprintf("Without it, up to %s would be lost to a wrong clock.", plain.Count(theirs.Lost, "event"))
	}
	if a.job.sourced {
		text += " Leave out --source, which cannot go with it."
	}
	return []string{text, "Only its own events then close a key's windows. For keys that go quiet, add --idle or --evict-after."}
}

func (a *Advice[K]) clockSentences() (sentences []string) {
	for _, c := range a.Clocks[:min(len(a.Clocks), listed)] {
		sentences = append(sentences, c.sentence())
	}
	n := int64(len(a.Clocks))
	if n > listed {
		sentences = append(sentences, fmt.Sprintf("The clocks of %s more seem wrong too, and --output json lists all.", plain.Number(n-listed)))
	}
	switch its := plain.Choose(n, "its", "their"); {
	case n == 0:
		return nil
	case a.Watermark.PerKey:
		return append(sentences, "That harms no other key, but "+its+" own windows are off by as much.")
	case a.SetAside == 0:
		return append(sentences, "The advice waits long enough to keep "+its+" events. With the "+plain.Choose(n, "clock", "clocks")+" mended, it could be shorter.")
	default:
		return append(sentences, fmt.Sprintf("The advice sets aside %s %s, and is for the other %s.", its, plain.Count(a.SetAside, "event"), plain.Number(a.Events)))
	}
}

func (c Clock[K]) sentence() string {
	name, how := "key "+keyCell(keyText(c.Key)), "fast"
	if c.OfSource {
		name = "source " + keyCell(keyText(c.Source))
	}
	if c.Offset < 0 {
		how = "slow, unless its events really take that much longer to arrive"
	}
	return fmt.Sprintf("The clock of %s seems to be %s %s.", name, rough(c.Offset.Abs()), how)
}

// guardSentences explains what happens to timestamps that are far ahead of the stream.
func (a *Advice[K]) guardSentences() []string {
	sentences := a.advised().aheadSentences(a.FarAhead, a.FirstAheadLine, len(a.Clocks) > 0)
	if a.FarAhead > 0 && len(a.Clocks) == 0 && a.hold() > plain.MostLateness {
		sentences = append(sentences, "Do not use flags this long: they wait for such a clock, since nothing tells its events from the others. "+
			"Give the device as --key or --source, or give --arrival, and tune can set them aside.")
	}
	if limit := a.Watermark.MaxAhead; limit != a.job.Watermark.MaxAhead {
		sentences = append(sentences, fmt.Sprintf("It takes --max-ahead %s to tell those from the rest. Without that flag they push the watermark on, and you would need %s.", exact(limit), a.Safe.words()))
	}
	if limit := a.Watermark.MaxAheadOfClock; limit != a.job.Watermark.MaxAheadOfClock {
		sentences = append(sentences, fmt.Sprintf("--max-ahead-of-clock rejects the events that are dated over %s after their arrival. "+
			"So many come in a row that the watermark would follow them, and drop all the others.", exact(limit)))
	}
	return sentences
}

func (a *Advice[K]) disorderSentence() string {
	order := "out of order"
	if a.Watermark.PerKey {
		order += " within a key"
	}
	if a.OutOfOrder == 0 {
		return "Of " + plain.Count(a.Events, "event") + ", none came " + order + "."
	}
	return fmt.Sprintf("In all, %s (%s) came %s, by up to %s.", plain.Count(a.OutOfOrder, "event"), plain.Share(a.OutOfOrder, a.Events), order, length(a.Disorder))
}

func (a *Advice[K]) outlierSentences() []string {
	o := a.Outliers
	if o == nil {
		return nil
	}
	n := int64(len(o.Events))
	lines := make([]string, n)
	for i, e := range o.Events {
		lines[i] = strconv.FormatInt(e.Line, 10)
	}
	where, them := plain.Choose(n, "line ", "lines ")+plain.List(lines), plain.Choose(n, "it", "them")
	drive := "Just " + plain.Choose(n, "one event drives", plain.Number(n)+" events drive") + " the advice: " + where
	switch followed := a.hold() <= o.Without.hold(); {
	case o.Ahead && followed:
		return nil // guardSentences has already described these events
	case o.Ahead:
		return []string{fmt.Sprintf("%s, dated over %s ahead of %s, which makes what follows late. With --max-ahead %s, %s would do.",
			drive, exact(o.By), a.job.stream(n), exact(o.By), o.Without.words())}
	case followed:
		return []string{fmt.Sprintf("The advice sets aside %s, dated %s or more behind the rest, since such a date must be wrong.", where, length(o.By))}
	}
	return []string{fmt.Sprintf("%s, far behind the rest. Without %s, %s would do.", drive, them, o.Without.words())}
}

func (a *Advice[K]) caveats() (sentences []string) {
	if a.Rejected > 0 {
		sentences = append(sentences, fmt.Sprintf("This leaves out %s that %s rejected, whatever the delay.",
			plain.Count(a.Rejected, "event"), plain.Choose(a.Rejected, "is", "are")))
	}
	if a.Trust.TooShort {
		sentences = append(sentences, "The recording is too short to be sure of this; see below.")
	}
	return sentences
}

// name returns the kind of watermark, for the table of candidates.
func (c Candidate) name() string {
	switch _, fixed := lateness.DelayOf(c.Strategy); {
	case c.PerKey:
		return "per-key"
	case c.BySource:
		return "per-source"
	case fixed:
		return "shared"
	}
	return "adaptive"
}

func (a *Advice[K]) candidateSection() report.Section {
	section := report.Section{
		Title: "The watermarks compared, each set so that " + a.targetText() + " of the events are on time",
		Table: &report.Table{Text: []int{0, 1}, Head: []string{"watermark", "delay", "lateness", "on time", "mean\nwait", "longest\nwait", "lost to\nclocks"}},
		Note:  "The wait is how far the watermark trails the clock." + a.job.clockNote(),
	}
	advised := a.recommended()
	for row, c := range a.Candidates {
		delay, lost := strings.TrimPrefix(c.Strategy.String(), "adaptive:"), ""
		if fixed, ok := lateness.DelayOf(c.Strategy); ok {
			delay = exact(fixed)
		}
		if c.BySource {
			delay += ", idle " + exact(c.SourceIdle)
		}
		if c.Lost > 0 {
			lost = plain.Number(c.Lost)
		}
		section.Table.Add(c.name(), delay, exact(c.Lateness), plain.Share(c.Events-c.Late, c.Events), rough(c.Wait), rough(c.LongestWait), lost)
		if c.Recommended {
			section.Table.Marked = []int{row}
		} else if c.Lost <= advised.Lost && c.Wait < advised.Wait-advised.Wait.Abs()/5 {
			section.Note += fmt.Sprintf(" The %s watermark waits less on this recording. To try it, give %s", c.name(), c.flags)
			if a.job.sourced && !c.BySource {
				section.Note += " and no --source"
			}
			section.Note += "."
		}
	}
	if section.Table.DropEmptyColumns(); !a.job.sourced && !a.Watermark.PerKey {
		section.Note += " With --source, a watermark for each partition is tried too."
	}
	return section
}

func (a *Advice[K]) tradeSection() report.Section {
	section := report.Section{
		Title:     "A shorter delay or a longer one",
		Sentences: []string{"The delay holds every result back. The lateness lets a result out, and corrects it when a late event comes. Each row keeps the same events."},
		Table:     &report.Table{Text: []int{0}, Head: []string{"delay", "lateness", "on time", "late events", "mean wait"}},
		Note: fmt.Sprintf("On this recording the advice gives %s, and holds up to %s. With no lateness it would drop %s.",
			plain.Count(a.Cost.Revisions, "revised result"), plain.Count(int64(a.Cost.PeakSlicesWithLateness), "slice"), plain.Count(a.Cost.Dropped, "event")),
	}
	if a.holdsEvents() {
		section.Note += " A window that depends on the order of its events, such as a count window, is never corrected: it waits out the lateness as well."
	}
	for row, t := range a.Trades {
		if section.Table.Add(exact(t.Delay), exact(t.Lateness), plain.Share(a.Events-t.Late, a.Events), plain.Number(t.Late), rough(t.Wait)); t.Delay == a.Delay {
			section.Table.Marked = []int{row}
		}
	}
	return section
}

func (a *Advice[K]) goSection() report.Section {
	fields := "Strategy: watermark.Bounded(" + goDuration(a.Delay) + ")"
	if a.Watermark.PerKey {
		fields += ", PerKey: true"
	}
	add := func(name string, d time.Duration) {
		if d > 0 {
			fields += ", " + name + ": " + goDuration(lateness.CeilMillis(d))
		}
	}
	add("SourceIdle", a.Watermark.SourceIdle)
	add("MaxAhead", a.Watermark.MaxAhead)
	add("MaxAheadOfClock", a.Watermark.MaxAheadOfClock)
	return report.Section{
		Title: "The same advice in a tidemark.Config",
		Code:  []string{fmt.Sprintf("Watermark: watermark.Config{%s},\nLateness:  %s,", fields, goDuration(a.Lateness))},
	}
}
