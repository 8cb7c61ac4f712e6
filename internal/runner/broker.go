// Package runner runs the partitions of a job, on whatever broker is behind a
// [Session]. It decides what is committed and when; the broker decides who
// owns a partition, and makes a commit atomic.
package runner

import (
	"context"
	"errors"
	"time"

	"github.com/benbjohnson/clock"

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

// Partition is a share of the input that this worker owns.
type Partition struct {
	Number int
	// Source names the input and how it is divided. It is part of every
	// checkpoint, since a position means nothing in another input.
	Source string
	// Open fences every earlier session of the partition, and only then reads
	// the last checkpoint, which is nil if there is none.
	Open func(ctx context.Context) (s Session, checkpoint []byte, err error)
}

// Session is one unbroken spell of owning a partition. The contexts that it is
// given have no deadline: it must time its requests out by itself.
type Session interface {
	// Seek sets the position of the next message. 0 is the oldest one kept.
	Seek(ctx context.Context, position int64) error
	// Poll waits about as long as wait for the next messages. It may be called
	// again after an error, and then skips and repeats nothing.
	Poll(ctx context.Context, wait time.Duration) (Batch, error)
	// Commit stores both or neither, unless a later session has been opened.
	// After an error either may be so, and the session is of no more use.
	Commit(ctx context.Context, outputs []Output, checkpoint []byte) error
	// MaxOutput is the most bytes that an output's key and value may have.
	MaxOutput() int
	Close()
}

// Batch is the answer to a poll.
type Batch struct {
	Messages []Message
	// Backlog counts the messages still to be read. The broker has vouched for
	// it, so that an outage is never mistaken for a quiet input.
	Backlog int64
}

// Message is a message of the input. Positions rise, perhaps with gaps.
type Message struct {
	Key, Value []byte
	Position   int64
}

// Output is a result, or a dead letter if it has headers.
type Output struct {
	Key, Value []byte
	Headers    []Header
}

// Header says something about a dead letter, in one line.
type Header struct{ Name, Value string }

// HeaderRoom is more than the headers of any message take, the broker's included.
const HeaderRoom = 2048

// Dead reports whether o is a dead letter.
func (o Output) Dead() bool { return len(o.Headers) > 0 }

// Size is the number of bytes in o's key and value.
func (o Output) Size() int { return len(o.Key) + len(o.Value) }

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
