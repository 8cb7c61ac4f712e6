package main

import (
	"maps"
	"testing"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
)

func minute(n int64) eventtime.Time { return eventtime.Unix(60 * n) }

func TestLateClickJoinsTwoSessions(t *testing.T) {
	p, err := newPipeline()
	if err != nil {
		t.Fatal(err)
	}
	s := simtest.Pipeline(t, p)
	sessions := table{}
	expectTable := func(want table) {
		t.Helper()
		for _, r := range s.Results() {
			if err := sessions.apply(r); err != nil {
				t.Fatal(err)
			}
		}
		if !maps.Equal(sessions, want) {
			t.Fatalf("the table is %v, want %v\n%v", sessions, want, s)
		}
	}

	s.Send(click{minute(0).Time(), "a", "/home"}, click{minute(50).Time(), "a", "/checkout"})
	s.Wait(time.Hour)
	expectTable(table{
		{"a", minute(0), minute(30)}:  {1, "/home", "/home"},
		{"a", minute(50), minute(80)}: {1, "/checkout", "/checkout"},
	})

	s.Send(click{minute(25).Time(), "a", "/cart"})
	expectTable(table{
		{"a", minute(0), minute(80)}: {3, "/home", "/checkout"},
	})
}
