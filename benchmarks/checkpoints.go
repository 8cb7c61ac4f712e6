package benchmarks

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// checkpoints measures the pause and the bytes of a whole checkpoint, and of one after 1% of the keys have changed.
func (o Options) checkpoints() []Trial {
	keys := o.size(1_000_000)
	return []Trial{
		checkpointed(keys, 0).named("whole"),
		checkpointed(keys, max(keys/100, 1)).named("1%-changed").against("whole", 0.05),
	}
}

// checkpointed times the first base if no key changes. Otherwise it times all saves up to and with the next base.
func checkpointed(keys, changed int) Trial {
	run := func(watch *Watch) (sample Sample, err error) {
		c, err := newCheckpointing()
		if err != nil {
			return sample, err
		}
		defer func() { err = errors.Join(err, c.close()) }()
		touched, written := keys, int64(0)
		c.touch(0, keys, 1)
		if changed > 0 {
			c.save(new(Watch))
		}
		for isBase := false; !isBase && c.err == nil; sample.Units++ {
			c.touch(int(sample.Units), changed, 100)
			var size int64
			size, isBase = c.save(watch)
			touched, written = touched+changed, written+size
		}
		sample.Memory = float64(written) / float64(sample.Units)
		sample.Tally = c.restored()
		if sample.Tally.Sum != int64(touched) {
			return sample, errors.Join(c.err, errors.New("the checkpoint does not hold all events"))
		}
		return sample, c.err
	}
	return Trial{Per: "checkpoint's pause", MemoryPer: "checkpoint, written", Prepare: func() (Run, error) { return run, nil }}
}

// checkpointing is a service with a directory. It keeps its errors.
type checkpointing struct {
	path    string
	dir     *checkpoint.Dir[reading, int32, int64]
	service *tidemark.Service[reading, int32, int64]
	deltas  int64 // their bytes
	err     error
}

func hourlySums() (*tidemark.Pipeline[reading, int32, int64], error) {
	return newReadings(aggregate.Sum[int64](), tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Hour)}})
}

func newCheckpointing() (*checkpointing, error) {
	c := new(checkpointing)
	p, err := hourlySums()
	if err == nil {
		c.path, err = os.MkdirTemp("", "checkpoints")
	}
	if err == nil {
		c.dir, _, err = checkpoint.Open(c.path, p)
	}
	if err == nil {
		c.service, err = p.Serve(context.Background(), func(slicer.Result[int32, int64]) error { return nil })
	}
	return c, err
}

func (c *checkpointing) note(err error) { c.err = errors.Join(c.err, err) }

// touch gives n keys an event each, and waits until they have it.
func (c *checkpointing) touch(first, n, stride int) {
	events := make([]reading, n)
	for i := range events {
		events[i] = reading{value: 1, key: int32(first%stride + i*stride)}
	}
	c.note(c.service.Push(context.Background(), events...))
	_, err := c.service.Peek(context.Background(), 0)
	c.note(err)
}

// save times how long the service stands still, which is until the position is asked for.
func (c *checkpointing) save(watch *Watch) (written int64, isBase bool) {
	var saving sync.WaitGroup
	watch.measure(func() {
		goesOn := make(chan struct{}, 2)
		saving.Go(func() {
			_, err := c.dir.SaveLive(context.Background(), c.service, func(int64) []byte { goesOn <- struct{}{}; return nil })
			c.note(err)
			goesOn <- struct{}{}
		})
		<-goesOn
	})
	saving.Wait()
	var base int64
	before := c.deltas
	c.deltas = 0
	c.note(fs.WalkDir(os.DirFS(c.path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil && name == "checkpoint" {
			base = info.Size()
		} else if err == nil {
			c.deltas += info.Size()
		}
		return err
	}))
	if c.deltas == 0 {
		return base, true
	}
	return c.deltas - before, false
}

func (c *checkpointing) restored() (tally Tally) {
	c.note(c.dir.Close())
	p, err := hourlySums()
	if c.note(err); c.err != nil {
		return tally
	}
	dir, _, err := checkpoint.Open(c.path, p)
	if c.note(err); err == nil {
		c.note(errors.Join(dir.Close(), p.Run(context.Background(), tidemark.FromSeq(func(func(reading) bool) {}), func(r slicer.Result[int32, int64]) error {
			tally.add(r.Value)
			return nil
		})))
	}
	return tally
}

func (c *checkpointing) close() error {
	return errors.Join(c.service.Stop(context.Background()), c.dir.Close(), os.RemoveAll(c.path))
}
