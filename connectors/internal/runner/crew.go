package runner

import (
	"context"
	"maps"
	"sync"
)

// Crew keeps one goroutine for each partition that a worker is to run.
type Crew struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	running map[int]task
	err     error
}

type task struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// NewCrew returns a crew, and a context that ends with ctx or with the first
// partition that fails.
func NewCrew(ctx context.Context) (*Crew, context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	return &Crew{ctx: ctx, cancel: cancel, running: map[int]task{}}, ctx
}

// Start calls run in a goroutine, unless the partition has one.
func (c *Crew) Start(partition int, run func(context.Context) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.running[partition]; ok || c.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(c.ctx)
	t := task{cancel, make(chan struct{})}
	c.running[partition] = t
	go func() {
		defer close(t.done)
		if err := run(ctx); err != nil {
			c.fail(err)
		}
	}()
}

func (c *Crew) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
	}
	c.cancel()
}

// Stop ends the partitions that leave picks, all at once, and waits for them.
func (c *Crew) Stop(leave func(partition int) bool) {
	c.mu.Lock()
	leaving := maps.Clone(c.running)
	c.mu.Unlock()
	maps.DeleteFunc(leaving, func(partition int, _ task) bool { return !leave(partition) })
	for _, t := range leaving {
		t.cancel()
	}
	for partition, t := range leaving {
		<-t.done
		c.mu.Lock()
		delete(c.running, partition)
		c.mu.Unlock()
	}
}

// Close stops every partition, and returns the first failure.
func (c *Crew) Close() error {
	c.cancel()
	c.Stop(func(int) bool { return true })
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}
