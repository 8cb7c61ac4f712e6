package slicer_test

import (
	"flag"
	"fmt"
	"testing"
)

var (
	effort    = flag.Int("model.effort", 1, "multiply the number of random scripts by this")
	firstSeed = flag.Uint64("model.seed", 0, "start the random scripts at this seed")
)

func TestShortScriptsAgreeWithTheModel(t *testing.T) { playScripts(t, shortScript, 4000) }

func TestLongScriptsAgreeWithTheModel(t *testing.T) { playScripts(t, longScript, 96) }

// playScripts plays each script with one function, which its seed picks.
func playScripts(t *testing.T, write func(seed uint64) script, scripts int) {
	t.Parallel()
	if testing.Short() {
		scripts /= 12
	}
	functions, failures := checkedFunctions(), 0
	for i := range uint64(scripts * *effort) {
		seed := *firstSeed + i
		s, fn := write(seed), functions[seed%uint64(len(functions))]
		if fn.play(s) != nil {
			s = s.shrink(func(s script) bool { return fn.play(s) != nil })
			t.Errorf("-model.seed=%d, function %v, shrunk to:\n%v\n%v", seed, fn, s, fn.play(s))
			if failures++; failures == 5 {
				return
			}
		}
	}
}

func TestAFailingScriptIsShrunk(t *testing.T) {
	adds := func(s script) (events int) {
		for _, step := range s.steps {
			events += len(step.events)
		}
		return events
	}
	small := longScript(1).shrink(func(s script) bool { return adds(s) >= 2 })
	if got := fmt.Sprint(adds(small), len(small.config.Windows)); got != "2 1" || len(small.steps) > 2 {
		t.Errorf("want two events and one window, got:\n%v", small)
	}
}
