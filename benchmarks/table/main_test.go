package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/benchmarks"
)

func TestOnlyPicksRowsAndTheirBaselines(t *testing.T) {
	s := settings{Options: benchmarks.Options{Shrink: 1000}, only: regexp.MustCompile("^20-definitions/Add$"), runs: 2}
	var out strings.Builder
	require.NoError(t, s.print(&out))
	assert.Equal(t, []string{"20-definitions/floor", "20-definitions/Add"}, regexp.MustCompile(`[\w-]+/[fA]\w+`).FindAllString(out.String(), -1))

	s.only = regexp.MustCompile("nothing")
	assert.ErrorContains(t, s.print(&out), "no row matches")
}

func TestARowJudgesEachTarget(t *testing.T) {
	floor := &row{Trial: benchmarks.Trial{Name: "floor"}, sample: benchmarks.Sample{Units: 10}, runs: []benchmarks.Watch{{Elapsed: 20, CPU: 20}, {Elapsed: 40, CPU: 20}, {Elapsed: 20, CPU: 20}}}
	r := &row{
		Trial:  benchmarks.Trial{Per: "event", Against: "floor", Target: 4, MemoryPer: "key", MemoryTarget: 250},
		title:  "W/Add",
		sample: benchmarks.Sample{Units: 100, Memory: 120, Tally: benchmarks.Tally{Results: 3, Sum: 7}},
		runs:   []benchmarks.Watch{{Elapsed: 900, CPU: 1000, Allocations: 1}, {Elapsed: 800, CPU: 1000, Allocations: 1}, {Elapsed: 2000, CPU: 1000}},
	}
	assert.Equal(t, "| W/Add | 9 ns per event | 10 ns | 4.5 × floor (2 to 10) | 5 | ≤ 4 ×: **missed**; ≤ 250 B: met | 120 B per key | 0.010 | 3 / 7 |", r.markdown([]*row{floor}))
}
