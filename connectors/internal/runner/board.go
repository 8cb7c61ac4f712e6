package runner

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
)

// activity says whether a task has anything to read. Workers exchange these numbers, so they must not change.
type activity int

const (
	busy     activity = iota // it has a backlog, or its state is unknown
	caughtUp                 // it has committed all of its input
	empty                    // its partition has never had a message
)

// progress is what a task tells its peers. The watermark is a committed one.
type progress struct {
	activity  activity
	watermark eventtime.Time
	// limit is how far the peers' watermarks may go while this task is busy.
	limit eventtime.Time
}

// unknown is the progress of a task that has no owner. Its peers wait for it.
var unknown = progress{busy, eventtime.MinTime, eventtime.MinTime}

const noteFormat = "tidemark %d %d %d"

func (p progress) note() string {
	return fmt.Sprintf(noteFormat, p.activity, int64(p.watermark), int64(p.limit))
}

func parseNote(note string) progress {
	var p progress
	if _, err := fmt.Sscanf(note, noteFormat, &p.activity, (*int64)(&p.watermark), (*int64)(&p.limit)); err != nil {
		return unknown
	}
	return p
}

// Board is a worker's cached view of the progress of all tasks in its group. Each task announces its progress
// through the broker, as a short text called a note.
type Board struct {
	// Read returns the last note of each task that has one, by the task's number.
	Read func(ctx context.Context) (map[int]string, error)
	// Repeat is how often a lease announces a note that has not changed, since a stale owner may have overwritten it.
	Repeat time.Duration

	mu    sync.Mutex
	tasks map[int]progress
	// readAt is when the last Read ended, and took is how long it ran.
	readAt time.Time
	took   time.Duration
}

// peers returns the progress of the other tasks in task's step. It uses cached notes that are younger than stale.
func (b *Board) peers(ctx context.Context, clock eventtime.Clock, task partition.Task, stale time.Duration) (peers []progress, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// A large group, or a slow broker, is asked less often.
	if began := clock.Now(); began.Sub(b.readAt) >= max(stale, 4*b.took) {
		notes, err := b.Read(ctx)
		if err != nil {
			return nil, fmt.Errorf("asking how far the other partitions are: %w", err)
		}
		b.tasks, b.readAt = map[int]progress{}, clock.Now()
		b.took = min(b.readAt.Sub(began), time.Second)
		for number, note := range notes {
			b.tasks[number] = parseNote(note)
		}
	}
	for i := range task.Peers {
		p, ok := b.tasks[task.Number-task.Index+i]
		if !ok {
			p = unknown
		}
		if i != task.Index {
			peers = append(peers, p)
		}
	}
	return peers, nil
}
