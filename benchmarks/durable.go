package benchmarks

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/statedir"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// durableGroups measure checkpoint.Serve, on the disk of the directory for temporary files.
func durableGroups(o Options) []Group {
	window := geometry{size: 10_000, slide: 10_000}
	job := userJob[summary]{source: o.users(among(10_000)), windows: []windowtypes.Definition{window.window()}, function: summarize, weigh: summary.weight}
	trial := (&trialMaker{generate: job.purchases}).checkedBy(window.byHand)
	return []Group{
		{"durable-batches", []Trial{
			trial("plain", job.byPush), trial("less-its-fsyncs", job.durably(false)).against("plain", 2), trial("whole", job.durably(true)).against("plain", 0),
		}},
		{"durable-64-pushers", []Trial{o.singlePushes("fsync"), o.singlePushes("event").against("fsync", 1.0/20)}},
		{"durable-checkpoint", []Trial{o.durablePause(100, 20).named("1%-changed"), o.durablePause(1, 3).named("all-changed")}},
	}
}

// disk is a temporary directory that counts the syncs of its files, and may leave them out.
type disk struct {
	statedir.Folder
	path  string
	real  bool
	syncs atomic.Int64
}

type diskFile struct {
	statedir.File
	disk *disk
}

func (d *disk) Open(name string, flag int) (statedir.File, error) {
	file, err := d.Folder.Open(name, flag)
	return diskFile{file, d}, err
}

func (d *disk) Close() error { return errors.Join(d.Folder.Close(), os.RemoveAll(d.path)) }

func (f diskFile) Sync() error {
	if f.disk.syncs.Add(1); f.disk.real {
		return f.File.Sync()
	}
	return nil
}

// timedStore is a journal whose checkpoints come on demand, and are timed.
type timedStore struct {
	*statedir.Journal
	demands chan *Watch
	watch   *Watch // of the demand that is being met
	met     chan struct{}
}

func (s *timedStore) Due(bool) bool {
	if len(s.demands) > 0 {
		s.watch = <-s.demands
	}
	return s.watch != nil
}

func (s *timedStore) Checkpoint(record []byte, write func(io.Writer, codec.Layer) error) (err error) {
	if s.watch == nil {
		return s.Journal.Checkpoint(record, write)
	}
	s.watch.measure(func() { err = s.Journal.Checkpoint(record, write) })
	s.watch, err = nil, errors.Join(err, s.Wait())
	s.met <- struct{}{}
	return err
}

// serveOnDisk is checkpoint.Serve on a disk, with a timed store unless that is nil.
func serveOnDisk[E any, K comparable, R any](
	d *disk, timed *timedStore, p *tidemark.Pipeline[E, K, R], emit func(slicer.Result[K, R]) error,
) (_ *live.Service[E, K, R], err error) {
	if d.path, err = os.MkdirTemp("", "durable"); err == nil {
		d.Folder, err = statedir.Lock(d.path)
	}
	if err != nil {
		return nil, err
	}
	journal := statedir.NewJournal(d)
	store := live.Store(journal)
	if timed != nil {
		timed.Journal, store = journal, timed
	}
	return (*live.Pipeline[E, K, R])(p).ServeDurably(context.Background(), store, live.Durability{}, emit)
}

// durably is byPush to a durable service.
func (j userJob[R]) durably(syncs bool) way {
	return func(events []purchase, into *Tally) func() error {
		return func() error {
			p, err := j.newPipeline(1)
			if err != nil {
				return err
			}
			svc, err := serveOnDisk(&disk{real: syncs}, nil, p, j.sink(into))
			if err != nil {
				return err
			}
			for batch := range slices.Chunk(events, 1024) {
				err = errors.Join(err, svc.Push(context.Background(), batch))
			}
			return errors.Join(err, svc.Finish(context.Background()))
		}
	}
}

// durableSums is a durable service of hourlySums, whose results go to a tally.
func durableSums(d *disk, store *timedStore, into *Tally) (*live.Service[reading, int32, int64], error) {
	p, err := hourlySums()
	if err != nil {
		return nil, err
	}
	return serveOnDisk(d, store, p, func(r slicer.Result[int32, int64]) error { into.add(r.Value); return nil })
}

// singlePushes has 64 goroutines push one event at a time. It gives the time for each event, or for each fsync.
func (o Options) singlePushes(per string) Trial {
	const pushers = 64
	each := o.size(1000)
	run := func(watch *Watch) (sample Sample, err error) {
		d := &disk{real: true}
		svc, err := durableSums(d, nil, &sample.Tally)
		if err != nil {
			return sample, err
		}
		watch.measure(func() {
			var pushing sync.WaitGroup
			for key := range int32(pushers) {
				pushing.Go(func() {
					for range each {
						_ = svc.Push(context.Background(), []reading{{value: 1, key: key}}) // the tally shows any loss
					}
				})
			}
			pushing.Wait()
		})
		if sample.Units = int64(pushers * each); per == "fsync" {
			sample.Units = d.syncs.Load()
		}
		err = svc.Finish(context.Background())
		return sample, errors.Join(err, sample.Tally.check(Tally{pushers, int64(pushers * each)}))
	}
	return Trial{Name: per, Per: per, Prepare: func() (Run, error) { return run, nil }}
}

// durablePause times the checkpoints of a million keys, of which one in stride has changed each time. For one in 100 the target is 10 ms.
func (o Options) durablePause(stride, rounds int) Trial {
	keys := max(o.size(1_000_000), stride) / stride * stride
	run := func(watch *Watch) (sample Sample, err error) {
		store := &timedStore{demands: make(chan *Watch, 1), met: make(chan struct{})}
		svc, err := durableSums(&disk{real: true}, store, &sample.Tally)
		if err != nil {
			return sample, err
		}
		round := func(first, step int, timer *Watch) error {
			var events []reading
			for key := first; key < keys; key += step {
				events = append(events, reading{value: 1, key: int32(key)})
			}
			store.demands <- timer
			if err := svc.Push(context.Background(), events); err != nil {
				return err
			}
			<-store.met
			return nil
		}
		// The first of these is a large delta, which makes the second a base.
		err = errors.Join(round(0, 1, new(Watch)), round(0, stride, new(Watch)))
		for ; sample.Units < int64(rounds) && err == nil; sample.Units++ {
			err = round(int(sample.Units)%stride, stride, watch)
		}
		err = errors.Join(err, svc.Finish(context.Background()))
		return sample, errors.Join(err, sample.Tally.check(Tally{int64(keys), int64(keys + (1+rounds)*keys/stride)}))
	}
	return Trial{Per: "checkpoint's pause", Prepare: func() (Run, error) { return run, nil }}
}
