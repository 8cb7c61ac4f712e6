package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark/tidemark/benchmarks"
)

const heading = `| Work | Time | CPU time | Ratio | Ratio of CPU time | Target | Memory | Allocations | Results / their sum |
|---|---|---|---|---|---|---|---|---|
`

// row is a trial and its runs.
type row struct {
	benchmarks.Trial
	title  string
	run    benchmarks.Run
	sample benchmarks.Sample
	runs   []benchmarks.Watch
}

// A measure is one of the things that a run uses.
type measure func(benchmarks.Watch) float64

func wall(w benchmarks.Watch) float64      { return float64(w.Elapsed) }
func cpu(w benchmarks.Watch) float64       { return float64(w.CPU) }
func allocated(w benchmarks.Watch) float64 { return float64(w.Allocations) }

// perUnit returns a measure of each run, in order.
func (r *row) perUnit(of measure) (values []float64) {
	for _, run := range r.runs {
		values = append(values, of(run)/float64(r.sample.Units))
	}
	return values
}

// ratios compares each run with the baseline's of the same round, which had the same noise. They are sorted.
func (r *row) ratios(baseline *row, of measure) []float64 {
	values := r.perUnit(of)
	for i, base := range baseline.perUnit(of) {
		values[i] /= base
	}
	slices.Sort(values)
	return values
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (r *row) time(of measure) string { return scaled(median(r.perUnit(of)), "ns", "µs", "ms", "s") }

func (r *row) markdown(group []*row) string {
	var ratio, cpuRatio, memory, allocations, tally string
	var targets []string
	for _, baseline := range group {
		if baseline.Name == r.Against {
			times := r.ratios(baseline, wall)
			ratio = fmt.Sprintf("%s × %s (%s to %s)", figure(median(times)), baseline.Name, figure(times[0]), figure(times[len(times)-1]))
			cpuRatio = figure(median(r.ratios(baseline, cpu)))
			if r.Target > 0 {
				targets = append(targets, verdict(figure(r.Target)+" ×", median(times) <= r.Target))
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
		allocations = fmt.Sprintf("%.3f", median(r.perUnit(allocated)))
	}
	if t := r.sample.Tally; t.Results > 0 {
		tally = fmt.Sprintf("%d / %d", t.Results, t.Sum)
	}
	return "| " + strings.Join([]string{r.title, r.time(wall) + " per " + r.Per, r.time(cpu), ratio, cpuRatio, strings.Join(targets, "; "), memory, allocations, tally}, " | ") + " |"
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
