package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/report"
)

func (a *Advice[K]) trustSection() report.Section {
	t := a.Trust
	section := report.Section{Title: "Will the advice hold?"}
	say := func(format string, figures ...any) {
		section.Sentences = append(section.Sentences, fmt.Sprintf(format, figures...))
	}
	if a.Events < t.EventsNeeded {
		say("The recording is too short for a target of %s, which takes at least %s.", a.targetText(), plain.Count(t.EventsNeeded, "event"))
	} else if t.EventsNeeded == 0 {
		say("No recording can promise 100%%: about 1 in %s of the events to come will be further behind than all of these.", plain.Number(a.Events+1))
	}
	if t.Span < t.SpanNeeded {
		say("The recording covers only %s, and an event was up to %s behind. To see how late events can be, record ten times that, or about %s.",
			length(t.Span), length(t.SpanNeeded/margin), rough(t.SpanNeeded))
	} else {
		say("The recording covers %s, so it says nothing of trouble that is rarer than that.", length(t.Span))
	}
	if len(t.Parts) < 2 || a.hold() == 0 {
		return section
	}
	section.Table = &report.Table{Text: []int{0}, Head: []string{"tuned on\nquarter", "delay", "lateness", "on time in\nthe others", "too late in\nthe others"}}
	var misses, beyond int64
	for i, p := range t.Parts {
		section.Table.Add(strconv.Itoa(i+1), exact(p.Delay), exact(p.Lateness), plain.Share(p.Rest-p.Late, p.Rest), plain.Number(p.Beyond))
		if beyond += p.Beyond; p.Late > lateness.Allowance(p.Rest, a.Target) {
			misses++
		}
	}
	say("As a test, the recording was cut into quarters. Each quarter was tuned alone, and its advice was tried on the other quarters.")
	if worst := slices.MaxFunc(t.Parts, func(a, b Part) int { return cmp.Compare(a.Late*b.Rest, b.Late*a.Rest) }); misses == 0 {
		say("The delay met the target every time, so the disorder is steady.")
	} else {
		say("The delay missed the target in %d of the %d tests. In the worst, %s of the events were on time.", misses, len(t.Parts), plain.Share(worst.Rest-worst.Late, worst.Rest))
	}
	if beyond > 0 {
		say("Some events were too late for another quarter's lateness. New data may be later still, so add a margin to the lateness if you must keep every event.")
	}
	return section
}
