package simulator

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/report"
)

// String formats the verdict on the rankings for a terminal.
func (r *Ranking[K]) String() string { return report.Document{Verdict: r.verdict()}.String() }

func (r *Ranking[K]) verdict() string {
	of := plain.Count(r.Windows, "window")
	switch {
	case r.FinalWrong == 0 && r.FirstWrong == 0:
		return fmt.Sprintf("Late data did not change the ranking: the top %d was right at once in each of %s.", r.N, of)
	case r.FinalWrong == 0:
		return fmt.Sprintf("Late data changed the ranking in %s of %s, and corrections put each top %d right.", plain.Number(r.FirstWrong), of, r.N)
	}
	return fmt.Sprintf("Late data changed the ranking: the top %d ended wrong in %s of %s, and was wrong at first in %s.",
		r.N, plain.Number(r.FinalWrong), of, plain.Number(r.FirstWrong))
}

func (r *Ranking[K]) section(job setting) report.Section {
	list := func(keys []K) string {
		texts := make([]string, min(len(keys), 20))
		for i := range texts {
			texts[i] = keyCell(keyText(keys[i]))
		}
		return cmp.Or(strings.Join(texts, " > "), "missing")
	}
	table := &report.Table{Head: []string{"window", "start", "from rank", "final", "true"}, Text: []int{0, 1, 3, 4}}
	for _, w := range r.Wrong {
		same := 0
		for same < min(len(w.Final), len(w.True)) && w.Final[same] == w.True[same] {
			same++
		}
		table.Add(w.Window.String(), job.time(w.Start), plain.Number(int64(same+1)), plain.Clip(list(w.Final[same:]), 28), plain.Clip(list(w.True[same:]), 28))
	}
	return report.Section{Title: "The first rankings that ended wrong", Table: table}
}
