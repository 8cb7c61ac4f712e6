package main

import (
	"errors"
	"log"
	"time"

	"github.com/benbjohnson/clock"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
)

// meter stands in for a device, which takes a reading of 10 Wh every ten minutes.
type meter struct {
	name string
	skew time.Duration // of its clock
	// It keeps its readings while it is offline, between these times of the morning, and uploads them when it is back.
	offline, back time.Duration
}

const (
	every   = 10 * time.Minute
	morning = 3 * time.Hour
	never   = eventtime.Forever
)

var (
	dawn        = time.Date(2024, time.May, 1, 6, 0, 0, 0, time.UTC)
	sampleFleet = []meter{
		{name: "kitchen"},
		{name: "cellar", offline: 30 * time.Minute, back: 150 * time.Minute},
		{name: "garage", skew: -2 * time.Hour},
		{name: "attic", skew: 365 * 24 * time.Hour},
		{name: "shed", offline: 80 * time.Minute, back: never},
	}
)

// play runs the pipeline through a morning, on the clock of the test kit.
func play(fleet []meter) ([]slicer.Result[string, int64], error) {
	start := clock.NewMock()
	start.Set(dawn)
	p, err := newPipeline(start)
	if err != nil {
		return nil, err
	}
	script, unsent := simtest.Pipeline(fatal{}, p), map[string][]reading{}
	for now := time.Duration(0); now < morning; now += every {
		for _, m := range fleet {
			unsent[m.name] = append(unsent[m.name], reading{m.name, dawn.Add(now + m.skew), 10})
			if now < m.offline || now >= m.back {
				script.Send(unsent[m.name]...)
				unsent[m.name] = nil
			}
		}
		script.Wait(every)
	}
	if script.Flush(); len(script.Dropped()) > 0 {
		return nil, errors.New("readings were dropped")
	}
	return script.Results(), nil
}

// fatal stands for the *testing.T that a script reports to.
type fatal struct{}

func (fatal) Helper()                           {}
func (fatal) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }
