package simulator

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/report"
)

// WriteReport writes an HTML page with charts of a replay and of the advice. Both must be for the
// same recording and windows. The page needs no network, and stays under 5 MB. It starts with the
// advice if the replay used the recommended settings, and with the replay's verdict otherwise.
func WriteReport[K comparable, R any](w io.Writer, title string, replay *Summary[K, R], advice *Advice[K]) error {
	if replay == nil || replay.sketch == nil || replay.Total() == 0 || advice == nil || len(advice.curve) == 0 {
		return fmt.Errorf("%w: a report needs the results of Replay and Tune", ErrNoEvents)
	}
	told, advised := replay.document(), advice.document()
	var marks []report.Mark
	mark := func(label string, delay time.Duration, isAdvice bool) {
		if delay != eventtime.Forever {
			marks = append(marks, report.Mark{Delay: report.Milliseconds(delay), Label: label + ": " + exact(delay), Advice: isAdvice})
		}
	}
	mark("advice", advice.Delay, true)
	settings, bounded := replay.settings()
	first, second, aside := told, advised, "Advice for a target of "+advice.targetText()+": "+advice.Flags()+"."
	if bounded && flagsOf(replay.job.Watermark, settings.Lateness) == advice.Flags() {
		first, second, aside = advised, told, "This page replays that advice."
	} else if bounded {
		mark("delay + lateness here", settings.hold(), false)
	}
	if advice.Lateness > 0 {
		mark("keeps all", advice.hold(), true)
	}

	page := replay.sketch.Page(replay.job.Operator.Windows, replay.job.Zone, replay.Windows)
	if settings.Lateness != eventtime.Forever {
		page.Charts.AllowedLateness = report.Milliseconds(settings.Lateness)
	}
	page.Charts.Completeness = report.Completeness{Curve: advice.curve, Events: advice.Events, Target: advice.Target, Marks: marks}
	page.Charts.PerKey = replay.job.Watermark.PerKey
	page.Title, page.Tiles = title, replay.tiles()
	page.Document = report.Document{Paste: first.Paste, Warnings: advised.Warnings, Verdict: first.Verdict, Lead: first.Lead, Sections: slices.Concat(first.Sections, second.Sections)}
	page.AsideTitle, page.Aside = aside, append([]string{second.Verdict}, second.Lead...)
	return page.Write(w)
}
