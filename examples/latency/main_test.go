package main

import (
	"testing"
	"time"

	"github.com/tidemark/tidemark/simulator/simtest"
)

func search(second, ms int64) request {
	return request{time.Unix(second, 0), "/search", time.Duration(ms) * time.Millisecond}
}

func TestLateRequestCorrectsItsWindows(t *testing.T) {
	p, err := newPipeline()
	if err != nil {
		t.Fatal(err)
	}
	s := simtest.Pipeline(t, p)

	s.Send(search(1, 100), search(11, 200))
	s.Expect() // the watermark is two seconds behind, at 9s
	s.Send(search(22, 100))
	s.Expect(
		"sliding:5m/10s /search [-4m50s, 10s) on_time 100ms",
		"sliding:5m/10s /search [-4m40s, 20s) on_time 199ms",
	)

	s.Send(search(7, 900))
	s.Expect(
		"sliding:5m/10s /search [-4m50s, 10s) late 892ms",
		"sliding:5m/10s /search [-4m40s, 20s) late 886ms",
	)

	s.Wait(15 * time.Second) // no traffic
	s.Expect("sliding:5m/10s /search [-4m30s, 30s) on_time 879ms")
}

func TestOrderOfArrivalDoesNotMatter(t *testing.T) {
	p, err := newPipeline()
	if err != nil {
		t.Fatal(err)
	}
	simtest.CheckOrders(t, p, sample, simtest.OrderConfig{Disorder: time.Minute})
}
