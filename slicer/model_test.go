package slicer_test

import (
	"flag"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	effort    = flag.Int("model.effort", 1, "multiply the number of random scripts by this")
	soakSteps = flag.Int64("model.steps", 0, "have TestSoak play at least so many events and other calls in scripts that mix all kinds of call")
	firstSeed = flag.Uint64("model.seed", 0, "start the random scripts at this seed")
)

func TestShortScriptsAgreeWithTheModel(t *testing.T) { playScripts(t, shortScript, 4000) }

func TestLongScriptsAgreeWithTheModel(t *testing.T) { playScripts(t, longScript, 96) }

func TestBusyScriptsAgreeWithTheModel(t *testing.T) {
	playScripts(t, func(seed uint64) script { return busyScript(seed, 8000) }, 42)
}

func playScripts(t *testing.T, write func(seed uint64) script, scripts int) {
	t.Parallel()
	if testing.Short() {
		scripts /= 12
	}
	for i := uint64(0); i < uint64(scripts**effort) && !t.Failed(); i++ {
		playScript(t, write, *firstSeed+i)
	}
}

// TestSoak takes the seeds in order, on all cores.
func TestSoak(t *testing.T) {
	if *soakSteps == 0 {
		t.Skip(".ci/soak runs this")
	}
	kinds := []struct {
		steps atomic.Int64
		name  string
		write func(seed uint64) script
		every uint64
		mixed bool // only these count, since a busy script is nearly all ordinary events
	}{
		{name: "short", write: shortScript, every: 1, mixed: true},
		{name: "long", write: longScript, every: 100, mixed: true},
		{name: "busy", write: func(seed uint64) script { return busyScript(seed, 100_000) }, every: 500},
	}
	var steps atomic.Int64
	var played atomic.Uint64
	var cores sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		cores.Go(func() {
			for steps.Load() < *soakSteps && !t.Failed() {
				seed := *firstSeed + played.Add(1) - 1
				for i := range kinds {
					if kind := &kinds[i]; seed%kind.every == 0 { // the quotient gives each kind every function
						n := playScript(t, kind.write, seed/kind.every)
						if kind.steps.Add(n); kind.mixed {
							steps.Add(n)
						}
					}
				}
			}
		})
	}
	cores.Wait()
	for i := range kinds {
		t.Logf("%d steps in %s scripts", kinds[i].steps.Load(), kinds[i].name)
	}
	t.Logf("the next seed is %d", *firstSeed+played.Load())
}

var players = sync.OnceValue(checkedFunctions)

// playScript plays a script with one function, which its seed picks, and counts its steps.
func playScript(t *testing.T, write func(seed uint64) script, seed uint64) int64 {
	s, fn := write(seed), players()[seed%uint64(len(players()))]
	steps, err := fn.play(s)
	if err != nil {
		s = s.shrink(func(s script) bool {
			_, err := fn.play(s)
			return err != nil
		})
		_, err = fn.play(s)
		t.Errorf("-model.seed=%d, function %v, shrunk to:\n%v\n%v", seed, fn, s, err)
	}
	return steps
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
