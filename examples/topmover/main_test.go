package main

import (
	"testing"
	"time"

	"github.com/tidemark/tidemark/simulator/simtest"
)

func TestTopMoverOfTheLastTwoDays(t *testing.T) {
	p, err := topMover()
	if err != nil {
		t.Fatal(err)
	}
	s := simtest.Pipeline(t, p)
	s.Send(
		trade{noon, "AAA", 100},
		trade{noon.Add(10 * time.Second), "AAA", 110},
		trade{noon.Add(time.Hour), "BBB", 20},
		trade{noon.Add(2*time.Hour + time.Second), "BBB", 19},
		trade{noon.Add(2*time.Hour - time.Second), "AAA", 80}, // out of order
		trade{noon.Add(period + 2*time.Minute), "BBB", 19},    // it takes three trades to prove a jump in time
		trade{noon.Add(period + 2*time.Minute), "AAA", 80},
		trade{noon.Add(period + 2*time.Minute), "CCC", 50},
	)
	tops := s.Results()
	if len(tops) != 48*60+1 {
		t.Fatalf("%d reports, want one for each of two days' minutes, and one more", len(tops))
	}
	for _, want := range []struct {
		minute  int
		symbol  string
		percent float64
	}{
		{1, "AAA", 10},
		{119, "AAA", 10},
		{120, "AAA", -20}, // a fall counts as a rise does
		{48 * 60, "AAA", -20},
		{48*60 + 1, "BBB", -5}, // AAA's first trades have left the window
	} {
		got := tops[want.minute-1]
		if got.Key != want.symbol || got.Value != want.percent || !got.End.Time().Equal(noon.Add(time.Duration(want.minute)*every)) {
			t.Errorf("the top mover is %v, want %v", got, want)
		}
	}
}
