package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidemark/tidemark/internal/testkit/bench"
)

const heading = `| Work | Time | Ratio | Target | Memory | Allocations | Results / their sum |
|---|---|---|---|---|---|---|
`

// row is a trial and its best run.
type row struct {
	bench.Trial
	title  string
	run    bench.Run
	sample bench.Sample
	watch  bench.Watch
}

func (r *row) perUnit(total float64) float64 { return total / float64(r.sample.Units) }

func (r *row) nanoseconds() float64 { return r.perUnit(float64(r.watch.Elapsed)) }

func (r *row) markdown(group []*row) string {
	var ratio, memory, allocations, tally string
	var targets []string
	for _, baseline := range group {
		if baseline.Name == r.Against {
			times := r.nanoseconds() / baseline.nanoseconds()
			ratio = figure(times) + " × " + baseline.Name
			if r.Target > 0 {
				targets = append(targets, verdict(figure(r.Target)+" ×", times <= r.Target))
			}
		}
	}
	if r.MemoryPer != "" && r.sample.Memory > 0 {
		memory = scaled(r.sample.Memory, "B", "kB", "MB") + " per " + r.MemoryPer
		if r.MemoryTarget > 0 {
			targets = append(targets, verdict(scaled(r.MemoryTarget, "B", "kB", "MB"), r.sample.Memory <= r.MemoryTarget))
		}
	}
	if r.sample.Units > 1 {
		allocations = fmt.Sprintf("%.3f", r.perUnit(float64(r.watch.Allocations)))
	}
	if t := r.sample.Tally; t.Results > 0 {
		tally = fmt.Sprintf("%d / %d", t.Results, t.Sum)
	}
	elapsed := scaled(r.nanoseconds(), "ns", "µs", "ms", "s") + " per " + r.Per
	return "| " + strings.Join([]string{r.title, elapsed, ratio, strings.Join(targets, "; "), memory, allocations, tally}, " | ") + " |"
}

func verdict(limit string, met bool) string {
	if met {
		return "≤ " + limit + ": met"
	}
	return "≤ " + limit + ": **missed**"
}

// scaled writes x in the largest of the units, each a thousand times the last, that it fills.
func scaled(x float64, units ...string) string {
	for len(units) > 1 && x >= 1000 {
		x, units = x/1000, units[1:]
	}
	return figure(x) + " " + units[0]
}

// figure writes x with three significant digits, or as a whole number.
func figure(x float64) string {
	if x >= 100 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}
