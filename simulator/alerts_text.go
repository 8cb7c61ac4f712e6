package simulator

import (
	"fmt"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/report"
)

func (s *Summary[K, R]) alertSentences() []string {
	switch after, n := exact(s.job.AlertAfter), int64(len(s.Alerts)); {
	case s.job.AlertAfter == 0:
		return nil
	case n == 0:
		return []string{"No key was silent for " + after + ", so there was no alert."}
	default:
		var lasting int64
		for _, a := range s.Alerts {
			if a.Until == 0 {
				lasting++
			}
		}
		end := "Every such key was heard again."
		if lasting > 0 {
			end = "At the end of the recording, " + plain.Count(lasting, "key") + plain.Choose(lasting, " was", " were") + " still silent."
		}
		return []string{fmt.Sprintf("There %s %s that a key had been silent for %s. %s", plain.Choose(n, "was", "were"), plain.Count(n, "alert"), after, end)}
	}
}

func (s *Summary[K, R]) alertSection() report.Section {
	const listed = 10
	section := report.Section{
		Title: "The keys that fell silent", Note: "These are times of arrival.",
		Table: &report.Table{Head: []string{"key", "last heard", "alert", "silent"}, Text: []int{0, 1, 2, 3}},
	}
	for _, a := range s.Alerts[:min(len(s.Alerts), listed)] {
		length := "to the end"
		if a.Until != 0 {
			length = plain.About(a.Until.Sub(a.Since))
		}
		section.Table.Add(keyCell(keyText(a.Key)), s.job.time(a.Since), s.job.time(a.At), length)
	}
	if len(s.Alerts) > listed {
		section.Note += fmt.Sprintf(" The table has the first %d alerts, and --output json has all.", listed)
	}
	return section
}
