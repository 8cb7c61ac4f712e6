// Package runner runs the partitions of a job, on whatever broker is behind a
// [Lease]. It decides what is committed and when; the broker decides who
// owns a partition, and makes a commit atomic.
package runner

import (
	"context"
	"errors"
	"time"

	"github.com/benbjohnson/clock"

	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

var (
	// ErrFenced means that the partition has another owner now.
	ErrFenced = errors.New("the partition has another owner")
	// ErrInputRewound means that a checkpoint lies beyond the end of the input.
	ErrInputRewound = errors.New("the input ends before the checkpoint's position")

	errUnsaved = errors.New("the state cannot be saved")
)

// Claim is a share of the input that this worker owns.
type Claim struct {
	Number int
	// Source names the input and how it is divided. It is part of every
	// checkpoint, since a position means nothing in another input.
	Source string
	// Open fences every earlier lease of the partition, and only then reads
	// the last checkpoint, which is nil if there is none.
	Open func(ctx context.Context) (s Lease, checkpoint []byte, err error)
}

// Lease is one unbroken spell of owning a partition. The contexts that it is
// given have no deadline: it must time its requests out by itself.
type Lease interface {
	// Seek sets the position of the next message. 0 is the oldest one kept.
	Seek(ctx context.Context, position int64) error
	// Poll waits about as long as wait for the next messages. It may be called
	// again after an error, and then skips and repeats nothing.
	Poll(ctx context.Context, wait time.Duration) (Batch, error)
	// Commit stores both or neither, unless a later lease has been opened.
	// After an error either may be so, and the lease is of no more use.
	Commit(ctx context.Context, outputs []partition.Output, checkpoint []byte) error
	// MaxOutput is the most bytes that an output's key and value may have.
	MaxOutput() int
	Close()
}

// Batch is the answer to a poll.
type Batch struct {
	Messages []partition.Message
	// Backlog counts the messages still to be read. The broker has vouched for
	// it, so that an outage is never mistaken for a quiet input.
	Backlog int64
}

// HeaderRoom is more than the headers of any message take, the broker's included.
const HeaderRoom = 2048

// Fatal reports whether trying again, here or on another worker, cannot help.
func Fatal(err error) bool {
	for _, fatal := range []error{
		slicer.ErrConfig, ErrInputRewound, errUnsaved, snapshot.ErrOtherJob, snapshot.ErrNewer,
		snapshot.ErrCorrupt, snapshot.ErrTruncated,
	} {
		if errors.Is(err, fatal) {
			return true
		}
	}
	return false
}

// Pause waits for d, and reports whether ctx is still alive.
func Pause(ctx context.Context, d time.Duration) bool {
	timer := clock.New().Timer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
	return ctx.Err() == nil
}

// Backoff spaces out attempts, from 50 ms to 2 s. The zero value is ready for use.
type Backoff struct{ last time.Duration }

// Wait pauses for longer than the last time, and reports whether ctx is still alive.
func (b *Backoff) Wait(ctx context.Context) bool {
	b.last = min(max(2*b.last, 50*time.Millisecond), 2*time.Second)
	return Pause(ctx, b.last)
}

// DefaultSessionTimeout is how long a silent worker keeps its partitions.
const DefaultSessionTimeout = 10 * time.Second

// Heartbeat is how often a worker shows that it is alive.
func Heartbeat(sessionTimeout time.Duration) time.Duration {
	return min(sessionTimeout/8, time.Second)
}
