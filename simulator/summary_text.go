package simulator

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

const outcomes = int(slicer.Duplicate) + 1

var outcomeNames = [outcomes]string{"on time", "late, but kept", "partly dropped", "dropped", "rejected", "duplicate"}

func byOutcome(o slicer.Outcomes) [outcomes]int64 {
	return [outcomes]int64{o.OnTime, o.Late, o.PartlyDropped, o.Dropped, o.Rejected, o.Duplicate}
}

// String formats the summary for a terminal: the verdict, and then the figures behind it.
func (s *Summary[K, R]) String() string { return s.document().String() }

func (s *Summary[K, R]) dropped() int64 { return s.PartlyDropped + s.Dropped }

func (s *Summary[K, R]) document() report.Document {
	if s.Total() == 0 {
		return report.Document{Verdict: "The recording has no events."}
	}
	d := report.Document{Verdict: s.verdict(), Lead: s.lead(), Sections: []report.Section{s.eventsSection(), s.resultsSection()}}
	if s.Ranking != nil && len(s.Ranking.Wrong) > 0 {
		d.Sections = append(d.Sections, s.Ranking.section(s.job))
	}
	if len(s.Alerts) > 0 {
		d.Sections = append(d.Sections, s.alertSection())
	}
	if len(s.Worst) > 0 {
		d.Sections = append(d.Sections, s.worstSection())
	}
	if len(s.Latest) > 0 && s.keys > 1 {
		d.Sections = append(d.Sections, s.latestSection())
	}
	return d
}

// unit returns the noun for what Windows counts.
func (s *Summary[K, R]) unit() string {
	if s.Ranking != nil {
		return "ranked row"
	}
	return "window"
}

func (s *Summary[K, R]) verdict() string {
	settings := s.job.words()
	if s.job.Watermark.Strategy == watermark.Punctuated() && !s.sketch.HasWatermark() {
		settings = "a watermark that waits for the end of the input"
	}
	events := "no event was dropped"
	if n := s.dropped(); n > 0 {
		fate := "dropped"
		if s.Dropped == 0 {
			fate = "partly dropped"
		} else if s.PartlyDropped > 0 {
			fate = "dropped or partly dropped"
		}
		events = fmt.Sprintf("%s of %s (%s) %s %s,", plain.Number(n), plain.Count(s.Total(), "event"), plain.Share(n, s.Total()), plain.Choose(n, "was", "were"), fate)
	}
	windows := "no " + s.unit() + " ended wrong"
	if s.Extra > 0 {
		windows = fmt.Sprintf("%s ended wrong: %s of the %s in the truth, and %s that it does not have",
			plain.Count(s.Final.Wrong+s.Extra, s.unit()), plain.Number(s.Final.Wrong), plain.Number(s.Windows), plain.Number(s.Extra))
	} else if s.Final.Wrong > 0 {
		windows = fmt.Sprintf("%s of %s ended wrong", plain.Number(s.Final.Wrong), plain.Count(s.Windows, s.unit()))
	}
	return fmt.Sprintf("With %s, %s and %s.", settings, events, windows)
}

func (s *Summary[K, R]) lead() (sentences []string) {
	if n := s.dropped(); n > 0 {
		if top := s.Latest[0]; s.keys > 2 && n > 1 && top.Dropped*10 >= n*8 && top.Events*2 < s.Total() {
			most := "All"
			if top.Dropped < n {
				most = plain.Number(top.Dropped)
			}
			sentences = append(sentences, fmt.Sprintf("%s of those events have the key %s.", most, keyCell(keyText(top.Key))))
		}
		if c := s.culprit; c != nil {
			sentences = append(sentences, fmt.Sprintf("Line %d%s, dated %s, set the watermark that %s of them met. If that date is wrong, a shorter --max-ahead or --max-ahead-of-clock guards against it.",
				c.Line, withKey(keyText(c.Key)), s.job.time(c.Time), plain.Number(c.dropped)))
		}
		if s.LatenessNeeded <= plain.MostLateness {
			sentences = append(sentences, fmt.Sprintf("A lateness of %s would have kept every event.", exact(s.LatenessNeeded)))
		} else {
			sentences = append(sentences, fmt.Sprintf("Some were more than %s behind the watermark, so a clock may be wrong.", exact(plain.MostLateness)))
		}
	}
	if s.Returns > 0 {
		sentences = append(sentences, fmt.Sprintf("%s came after --evict-after had ended %s. The key then starts afresh, so a window with events from before and after is split, and ends wrong.",
			plain.Count(s.Returns, "event"), plain.Choose(s.Returns, "its key", "their keys")))
	}
	sentences = slices.Concat(sentences, s.job.evictionSentences(), s.job.aheadSentences(s.FarAhead, s.FirstAheadLine, false), s.alertSentences())
	if s.Rejected > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s rejected, the first on line %d: %v.",
			plain.Count(s.Rejected, "event"), plain.Choose(s.Rejected, "was", "were"), s.rejected.line, s.rejected.cause))
	}
	if s.Ranking != nil {
		sentences = append(sentences, s.Ranking.verdict())
	}
	return sentences
}

func (s *Summary[K, R]) eventsSection() report.Section {
	meanings := [outcomes]string{
		"not behind the watermark", "behind it, but no window had expired", "some of their windows had expired",
		"all of their windows had expired", "by the clock, a limit or the time range", "an earlier event had their key and id",
	}
	table := &report.Table{Text: []int{0, 3}}
	for outcome, n := range byOutcome(s.Outcomes) {
		if n > 0 || slicer.Outcome(outcome) == slicer.Dropped {
			table.Add(outcomeNames[outcome], plain.Number(n), plain.Share(n, s.Total()), meanings[outcome])
		}
	}
	return report.Section{Title: "What became of the events", Table: table}
}

func (s *Summary[K, R]) resultsSection() report.Section {
	table := &report.Table{
		Head: []string{"", "windows\nwrong", "median\nerror", "greatest\nerror", "median\nwait", "p99\nwait", "longest\nwait"},
		Text: []int{0},
	}
	for i, a := range []Accuracy{s.First, s.Final} {
		row := []string{[]string{"first result", "final result"}[i], plain.Number(a.Wrong), "-", "-"}
		if a.MaxError > 0 {
			row[2], row[3] = plain.Percent(a.MedianError, 3), plain.Percent(a.MaxError, 3)
		}
		table.Add(append(row, waitCells(a.Wait)...)...)
	}
	truth := "The truth, which is the same job with nothing dropped, has " + plain.Count(s.Windows, s.unit()) + "."
	if s.Missing > 0 {
		truth += fmt.Sprintf(" Of those, %s %s missing from the replay.", plain.Number(s.Missing), plain.Choose(s.Missing, "is", "are"))
	}
	if cause := "a drop moved their bounds"; s.Extra > 0 {
		if s.Ranking != nil {
			cause = "a drop held other keys back"
		} else if s.Returns > 0 {
			cause = "a drop or an eviction moved their bounds"
		}
		truth += fmt.Sprintf(" The replay has %s that the truth does not, as %s. The table is of the true ones.", plain.Count(s.Extra, s.unit()), cause)
	}
	note := fmt.Sprintf("Errors are of the wrong windows that are not missing. Waits count from a window's end.%s There %s %s and %s. At its peak the operator held %s and %s.",
		s.job.clockNote(), plain.Choose(s.Corrections, "was", "were"),
		plain.Count(s.Corrections, "correction"), plain.Count(s.Retractions, "retraction"),
		plain.Count(int64(s.PeakSlices), "slice"), plain.Count(int64(s.PeakKeys), "key"))
	if s.Early > 0 {
		note += " Quiet keys also gave " + plain.Count(s.Early, "early result") + ", which the table leaves out."
	}
	return report.Section{Title: "How right and how prompt the results were", Sentences: []string{truth}, Table: table, Note: note}
}

func (s *Summary[K, R]) worstSection() report.Section {
	table := &report.Table{Head: []string{"window", "key", "start", "value", "final", "true"}, Text: []int{0, 1, 2, 3}}
	for _, w := range s.Worst {
		figure, final, truth := furthestOff(figuresOf(w.Final), figuresOf(w.True), w.Missing)
		table.Add(w.Window.String(), keyText(w.Key), s.job.time(w.Start), plain.Clip(figure, 30), final, truth)
	}
	table.DropEmptyColumns()
	return report.Section{Title: "The windows that are furthest off", Table: table}
}

func (s *Summary[K, R]) latestSection() report.Section {
	table := &report.Table{Head: []string{"key", "events", "late, but kept", "dropped", "furthest behind"}, Text: []int{0}}
	for _, key := range s.Latest {
		table.Add(keyCell(keyText(key.Key)), plain.Number(key.Events), plain.Number(key.Late), plain.Number(key.Dropped), plain.About(key.Behind))
	}
	section := report.Section{Title: "The latest keys", Table: table}
	if s.job.Watermark.PerKey {
		section.Note = "Each event is compared with the newest of its own key."
	}
	return section
}

// tiles returns the headline figures of a report.
func (s *Summary[K, R]) tiles() []report.Tile {
	wait := "-"
	if s.First.Wait.Results > 0 {
		wait = plain.About(s.First.Wait.Median)
	}
	spurious := ""
	if s.Extra > 0 {
		spurious = " or spurious"
	}
	tiles := []report.Tile{
		{Value: plain.Share(s.OnTime+s.Late, s.Total()-s.Duplicate), Label: "of " + plain.Count(s.Total()-s.Duplicate, "event") + " kept"},
		{Value: plain.Number(s.Final.Wrong + s.Extra), Label: "of " + plain.Count(s.Windows+s.Extra, s.unit()) + " wrong" + spurious},
		{Value: wait, Label: "median wait for a result"},
		{Value: plain.Number(s.Corrections + s.Retractions), Label: "revisions of results"},
		{Value: plain.Number(int64(s.PeakSlices)), Label: "slices held at the peak"},
	}
	if n := int64(len(s.Alerts)); s.job.AlertAfter > 0 {
		tiles = append(tiles, report.Tile{Value: plain.Number(n), Label: plain.Choose(n, "alert", "alerts") + " of silence"})
	}
	return tiles
}
