package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// patience is how long a command may take to stop by itself after a signal.
const patience = 750 * time.Millisecond

const holdsRecording = "this command holds the open windows in memory, and the whole recording if that is not in order of --arrival; sort the recording, use a part of it, or shorten the delay or the lateness"

// watch exits the process if it is about to run out of memory, or does not stop soon after a signal. This needs
// its own goroutine, since one step such as a sort can run for long without checking either. A checkpoint survives
// such an exit as it survives a kill. saveMemory is the advice to print.
func (c *console) watch(ctx context.Context, saveMemory string) (stop func()) {
	watched, stop := context.WithCancel(context.Background())
	abandon := func(cause error) {
		if watched.Err() == nil {
			os.Exit(report(c, cause))
		}
	}
	go func() {
		if err := awaitShortage(watched, memoryLimit()); err != nil {
			abandon(fmt.Errorf("%w\n%s", err, saveMemory))
		}
	}()
	context.AfterFunc(ctx, func() {
		time.AfterFunc(patience, func() {
			c.finishing.Lock()
			defer c.finishing.Unlock()
			time.AfterFunc(patience/10, func() { abandon(interrupted(context.Canceled)) })
		})
	})
	return stop
}

// memoryLimit returns the memory of the container or the machine in bytes, and sets the garbage collector's limit
// below it.
func memoryLimit() uint64 {
	limit := uint64(math.MaxInt64)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem, dataLimit} {
		if own, err := provider(); err == nil {
			limit = min(limit, own)
		}
	}
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(limit/5*4)))
	return limit
}

// awaitShortage returns an error once the state leaves too little room to grow or be collected, and nil if ctx ends first.
func awaitShortage(ctx context.Context, limit uint64) error {
	ticks := time.NewTicker(20 * time.Millisecond)
	defer ticks.Stop()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for {
		if metrics.Read(live); live[0].Value.Uint64() > limit/3*2 {
			return fmt.Errorf("the job holds %d MB, and would outgrow the %d MB that this machine or container has room for", live[0].Value.Uint64()>>20, limit>>20)
		}
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return nil
		}
	}
}
