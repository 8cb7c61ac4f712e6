package prose

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// Explanation is a simulator.Explanation, whose documentation holds for the fields of the same names.
type Explanation struct {
	Job Job
	Event
	Position  int
	Outcome   slicer.Outcome
	Err       error
	Met       eventtime.Time
	Mover     *Event
	Evicted   bool
	Fates     []Fate
	Shortfall time.Duration
	// Dedupes says that the job drops repeated ids.
	Dedupes bool
}

// Fate is a simulator.Fate.
type Fate struct {
	Window       windowtypes.Definition
	Took, Missed WindowRun
	Refused      bool
	// InOrder says that the definition refuses all that comes after its order is settled.
	InOrder bool
}

// WindowRun converts from simulator.WindowRun.
type WindowRun struct {
	Windows     int64
	First, Last eventtime.Interval
}

// Document tells the story.
func (e *Explanation) Document() report.Document {
	watermark := "the watermark"
	if e.Job.PerKey {
		watermark = "its key's watermark"
	}
	d := report.Document{Verdict: e.verdict(), Lead: e.Job.evictionSentences(), Sections: []report.Section{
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

func (e *Explanation) verdict() string {
	return fmt.Sprintf("Line %d%s was ", e.Line, withKey(e.Key)) + [outcomes]string{
		"on time.", "late, but no window missed it.", "partly dropped: some of its windows had expired.",
		"dropped: it came after its windows had expired.", fmt.Sprintf("rejected: %v.", e.Err),
		"a duplicate: an earlier event had its key and id.",
	}[e.Outcome]
}

func (e *Explanation) coming() string {
	text := "It happened at " + e.Job.time(e.Time)
	if e.Job.Arrivals {
		text += fmt.Sprintf(" and arrived %s, at %s", relative(e.Arrival, e.Time, "later", "earlier", "at once"), e.Job.time(e.Arrival))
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

func (e *Explanation) standing() string {
	if e.Evicted && e.Met == eventtime.MinTime {
		return "It had been forgotten, as no event of the key had been taken for " + exact(e.Job.EvictAfter) + " or more. The key started afresh, with empty windows."
	}
	if e.Met == eventtime.MinTime {
		return "It had not moved yet, so no event could be late."
	}
	text := fmt.Sprintf("At %s, %s the event's time. ", e.Job.time(e.Met), relative(e.Met, e.Time, "past", "short of", "exactly"))
	if e.Mover == nil {
		return text + "The clock had moved it there."
	}
	text += fmt.Sprintf("Line %d%s had put it there: that event is dated %s", e.Mover.Line, withKey(e.Mover.Key), e.Job.time(e.Mover.Time))
	if e.Job.Arrivals {
		text += " and arrived " + relative(e.Mover.Arrival, e.Arrival, "after this one", "before this one", "just before this one")
	}
	if delay, ok := lateness.DelayOf(e.Job.Strategy); ok {
		return text + ", and the delay is " + exact(delay) + "."
	}
	return text + "."
}

func (e *Explanation) fateSentences(f Fate) (sentences []string) {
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
		say("missed it: the ranks of all events before %s were settled.", e.Job.time(e.Met.Add(-e.Job.Lateness)))
	case f.InOrder:
		say("missed it: the order of all events before %s was settled.", e.Job.time(e.Met.Add(-e.Job.Lateness)))
	case kind == shape.Session:
		say("missed it: its session had expired. It would have been in %s.", e.spanText(f.Missed))
	default:
		say("missed it in %s, which had expired.", e.spanText(f.Missed))
	}
	return sentences
}

func (e *Explanation) spanText(s WindowRun) string {
	if s.Windows == 1 {
		return "the window " + e.Job.interval(s.First)
	}
	return fmt.Sprintf("%s, from the one that ends at %s to the one that ends at %s", plain.Count(s.Windows, "window"), e.Job.time(s.First.End), e.Job.time(s.Last.End))
}

func (e *Explanation) remedy() string {
	text := fmt.Sprintf("A lateness of %s instead of %s", exact(lateness.Sum(e.Shortfall, e.Job.Lateness)), exact(e.Job.Lateness))
	if delay, ok := lateness.DelayOf(e.Job.Strategy); ok {
		text += fmt.Sprintf(", or a delay of %s instead of %s", exact(lateness.Sum(delay, e.Shortfall)), exact(delay))
	}
	if e.Dedupes {
		return text + ". If it repeats an id that had been forgotten, it would then be a duplicate."
	}
	return text + ". One millisecond less would not."
}
