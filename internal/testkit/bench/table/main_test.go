package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/testkit/bench"
)

func TestOnlyPicksRowsAndTheirBaselines(t *testing.T) {
	s := settings{Options: bench.Options{Shrink: 1000}, only: regexp.MustCompile("^W2/Add$"), runs: 2}
	var out strings.Builder
	require.NoError(t, s.print(&out))
	assert.Equal(t, []string{"W2/floor", "W2/Add"}, regexp.MustCompile(`W\d+/\w+`).FindAllString(out.String(), -1))

	s.only = regexp.MustCompile("nothing")
	assert.ErrorContains(t, s.print(&out), "no row matches")
}

func TestARowJudgesEachTarget(t *testing.T) {
	floor := &row{Trial: bench.Trial{Name: "floor"}, sample: bench.Sample{Units: 10}, watch: bench.Watch{Elapsed: 20}}
	r := &row{
		Trial:  bench.Trial{Per: "event", Against: "floor", Target: 4, MemoryPer: "key", MemoryTarget: 250},
		title:  "W/Add",
		sample: bench.Sample{Units: 100, Memory: 120, Tally: bench.Tally{Results: 3, Sum: 7}},
		watch:  bench.Watch{Elapsed: 900, Allocations: 1},
	}
	assert.Equal(t, "| W/Add | 9 ns per event | 4.5 × floor | ≤ 4 ×: **missed**; ≤ 250 B: met | 120 B per key | 0.010 | 3 / 7 |", r.markdown([]*row{floor}))
}
