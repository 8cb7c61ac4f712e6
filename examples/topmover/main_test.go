package main

import (
	"testing"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

func TestTopMoverOfTheLastTwoDays(t *testing.T) {
	r, err := newRanking()
	if err != nil {
		t.Fatal(err)
	}
	var tops []move // one for each minute
	for _, next := range []trade{
		{noon, "AAA", 100},
		{noon.Add(10 * time.Second), "AAA", 110},
		{noon.Add(time.Hour), "BBB", 20},
		{noon.Add(2*time.Hour + time.Second), "BBB", 19},
		{noon.Add(2*time.Hour - time.Second), "AAA", 80}, // out of order
		{noon.Add(period + 2*time.Minute), "BBB", 19},
	} {
		err := r.add(next, func(end eventtime.Time, top move) {
			tops = append(tops, top)
			if want := noon.Add(time.Duration(len(tops)) * every); end != want {
				t.Fatalf("a report for %v, want one for %v", end, want)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}

	if len(tops) != 48*60+1 {
		t.Fatalf("%d reports, want one for each of two days' minutes, and one more", len(tops))
	}
	for minute, want := range map[int]move{
		1:         {"AAA", 10},
		119:       {"AAA", 10},
		120:       {"AAA", -20}, // a fall counts as a rise does
		48 * 60:   {"AAA", -20},
		48*60 + 1: {"BBB", -5}, // AAA's first trades have left the window
	} {
		if got := tops[minute-1]; got != want {
			t.Errorf("after %d minutes the top mover is %v, want %v", minute, got, want)
		}
	}
}
