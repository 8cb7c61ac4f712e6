// Package benchmarks holds the workloads by which tidemark's speed is judged. Run
// them as Go benchmarks, or print their table with the command in ./table.
//
// Machines are noisy, so a target is a ratio to a baseline timed in the same
// run. Every run's results are checked against an independent computation.
package benchmarks

import (
	"fmt"
	"slices"
	"time"
)

// Group is a set of trials that are compared with each other.
type Group struct {
	Name   string
	Trials []Trial
}

// Trial is one timed piece of work.
type Trial struct {
	Name string
	// Per is what the time is divided by, such as "event".
	Per string
	// Against names the trial of the same group that is the baseline, if any.
	Against string
	// Target is the greatest ratio to the baseline that will do, or 0.
	Target float64
	// MemoryPer is what Sample.Memory is counted for, such as "key".
	// MemoryTarget is the most bytes that will do, or 0.
	MemoryPer    string
	MemoryTarget float64

	// Prepare makes the input, and returns what may be run any number of times.
	Prepare func() (Run, error)
}

// Run does the work once. Wrong results are an error.
type Run func(*Watch) (Sample, error)

// Sample is what one run did.
type Sample struct {
	Units  int64 // of Trial.Per
	Tally  Tally
	Memory float64 // bytes for each Trial.MemoryPer
}

// Tally sums up results.
type Tally struct{ Results, Sum int64 }

func (t *Tally) add(value int64) { t.Results, t.Sum = t.Results+1, t.Sum+value }

func (t Tally) check(want Tally) error {
	if t != want {
		return fmt.Errorf("%d results that sum to %d, want %d that sum to %d", t.Results, t.Sum, want.Results, want.Sum)
	}
	return nil
}

// Options vary the workloads. The zero value gives the published ones.
type Options struct {
	// Shrink divides the size of every workload.
	Shrink int
	// Reseed is added to the seed of the events.
	Reseed uint64
	// Scratch is a directory for the command and its files. Without one the
	// command is not measured.
	Scratch string
}

func (o Options) size(n int) int { return max(n/max(o.Shrink, 1), 1) }

func (o Options) length(d time.Duration) time.Duration { return d / time.Duration(max(o.Shrink, 1)) }

func (o Options) published() bool { return o.Shrink <= 1 && o.Reseed == 0 }

// Groups returns all the workloads. It does none of their work.
func Groups(o Options) []Group {
	// The command comes first: on Linux a child's peak memory starts at its parent's.
	return slices.Concat(commandGroups(o), jobGroups(o), crossedGroups(o), perKeyGroups(o), []Group{zoneGroup(o)}, joinGroups(o), durableGroups(o), orderedGroups(o), stageGroups(o), eventGroups(o), growthGroups(o), []Group{rollingGroup(o)}, cliffGroups(o))
}

func (t Trial) named(name string) Trial {
	t.Name = name
	return t
}

func (t Trial) against(baseline string, target float64) Trial {
	t.Against, t.Target = baseline, target
	return t
}
