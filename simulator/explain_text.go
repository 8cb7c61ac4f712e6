package simulator

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/report"
)

// String formats the explanation for a terminal.
func (e *Explanation[K]) String() string { return e.document().String() }

func (e *Explanation[K]) document() report.Document {
	watermark := "the watermark"
	if e.job.Watermark.PerKey {
		watermark = "its key's watermark"
	}
	d := report.Document{Verdict: e.verdict(), Lead: e.job.evictionSentences(), Sections: []report.Section{
		{Title: "When it came", Sentences: []string{e.coming()}},
		{Title: "Where " + watermark + " stood", Sentences: []string{e.standing()}},
	}}
	if len(e.Fates) > 0 {
		windows := report.Section{Title: "Its windows"}
		for _, fate := range e.Fates {
			windows.Sentences = append(windows.Sentences, e.fateSentences(fate)...)
		}
		d.Sections = append(d.Sections, windows)
	}
	if e.Shortfall > 0 {
		d.Sections = append(d.Sections, report.Section{Title: "What would have kept it", Sentences: []string{e.remedy()}})
	}
	return d
}

func (e *Explanation[K]) verdict() string {
	return fmt.Sprintf("Line %d%s was ", e.Line, withKey(keyText(e.Key))) + [outcomes]string{
		"on time.", "late, but no window missed it.", "partly dropped: some of its windows had expired.",
		"dropped: it came after its windows had expired.", fmt.Sprintf("rejected: %v.", e.Err),
		"a duplicate: an earlier event had its key and id.",
	}[e.Outcome]
}

func (e *Explanation[K]) coming() string {
	text := "It happened at " + e.job.time(e.Time)
	if e.job.arrivals {
		text += fmt.Sprintf(" and arrived %s, at %s", relative(e.Arrival, e.Time, "later", "earlier", "at once"), e.job.time(e.Arrival))
	}
	return text + ". It was number " + plain.Number(int64(e.Position)) + " to arrive."
}

func relative(t, to eventtime.Time, after, before, same string) string {
	switch {
	case t > to:
		return exact(t.Sub(to)) + " " + after
	case t < to:
		return exact(to.Sub(t)) + " " + before
	}
	return same
}

func (e *Explanation[K]) standing() string {
	if e.Evicted && e.Met == eventtime.MinTime {
		return "It had been forgotten, as no event of the key had been taken for " + exact(e.job.Operator.EvictAfter) + " or more. The key started afresh, with empty windows."
	}
	if e.Met == eventtime.MinTime {
		return "It had not moved yet, so no event could be late."
	}
	text := fmt.Sprintf("At %s, %s the event's time. ", e.job.time(e.Met), relative(e.Met, e.Time, "past", "short of", "exactly"))
	if e.Mover == nil {
		return text + "The clock had moved it there."
	}
	text += fmt.Sprintf("Line %d%s had put it there: that event is dated %s", e.Mover.Line, withKey(keyText(e.Mover.Key)), e.job.time(e.Mover.Time))
	if e.job.arrivals {
		text += " and arrived " + relative(e.Mover.Arrival, e.Arrival, "after this one", "before this one", "just before this one")
	}
	if delay, ok := lateness.DelayOf(e.job.Watermark.Strategy); ok {
		return text + ", and the delay is " + exact(delay) + "."
	}
	return text + "."
}

func (e *Explanation[K]) fateSentences(f Fate) (sentences []string) {
	say := func(format string, args ...any) {
		sentences = append(sentences, f.Window.String()+" "+fmt.Sprintf(format, args...))
	}
	if f.Took.Windows > 0 {
		say("took it in %s.", e.spanText(f.Took))
	}
	switch kind := shape.Ref(f.Window).Shape().Kind; {
	case !f.Refused && f.Took.Windows == 0:
		say("has no window for it: it falls between two.")
	case !f.Refused:
	case kind == shape.Count:
		say("missed it: the ranks of all events before %s were settled.", e.job.time(e.Met.Add(-e.job.Operator.Lateness)))
	case e.geometry.InOrder(shape.Ref(f.Window).Shape()):
		say("missed it: the order of all events before %s was settled.", e.job.time(e.Met.Add(-e.job.Operator.Lateness)))
	case kind == shape.Session:
		say("missed it: its session had expired. It would have been in %s.", e.spanText(f.Missed))
	default:
		say("missed it in %s, which had expired.", e.spanText(f.Missed))
	}
	return sentences
}

func (e *Explanation[K]) spanText(s WindowRun) string {
	if s.Windows == 1 {
		return "the window " + e.job.interval(s.First)
	}
	return fmt.Sprintf("%s, from the one that ends at %s to the one that ends at %s", plain.Count(s.Windows, "window"), e.job.time(s.First.End), e.job.time(s.Last.End))
}

func (e *Explanation[K]) remedy() string {
	text := fmt.Sprintf("A lateness of %s instead of %s", exact(lateness.Sum(e.Shortfall, e.job.Operator.Lateness)), exact(e.job.Operator.Lateness))
	if delay, ok := lateness.DelayOf(e.job.Watermark.Strategy); ok {
		text += fmt.Sprintf(", or a delay of %s instead of %s", exact(lateness.Sum(delay, e.Shortfall)), exact(delay))
	}
	if e.geometry.Rules.IDs {
		return text + ". If it repeats an id that had been forgotten, it would then be a duplicate."
	}
	return text + ". One millisecond less would not."
}
