// Package runner is the part of a worker that is the same for all brokers. It reads a partition through a [Lease],
// and decides what to commit and when. The connector that implements Lease decides who owns a partition, and makes
// each commit atomic.
//
// To fence an earlier owner means to make the broker refuse its further commits.
package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/benbjohnson/clock"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

var (
	// ErrFenced means that the partition has another owner now.
	ErrFenced = errors.New("the partition has another owner")
	// ErrStartOver is returned by Poll if messages read since the last commit may be gone from the input.
	ErrStartOver = errors.New("the input must be read again from the checkpoint")
	// ErrInputRewound means that the input is no longer the log that a checkpoint has read.
	ErrInputRewound = errors.New("the input is not the one that the checkpoint has read")
	// ErrInputLost means that the broker has deleted messages before they were read.
	ErrInputLost = errors.New("the broker has deleted input before it was read")
	// ErrStateLost means that a group has run before, but one of its checkpoints is gone.
	ErrStateLost = errors.New("the group's state is lost")

	errUnsaved     = errors.New("the state cannot be saved")
	errUnprocessed = errors.New("the job cannot go on")
)

// Rewound returns an [ErrInputRewound] with its cause and its remedy.
func Rewound(format string, args ...any) error {
	return fmt.Errorf("%w: %s; the open windows cannot be completed from it, so start a new group", ErrInputRewound, fmt.Sprintf(format, args...))
}

// StateLost returns an [ErrStateLost] with its evidence and its remedy.
func StateLost(format string, args ...any) error {
	return fmt.Errorf("%w: %s; continuing would publish results twice, so start a new group", ErrStateLost, fmt.Sprintf(format, args...))
}

// acceptLoss names, for error messages, the setting that lets a worker continue after lost input.
const acceptLoss = "--accept-loss (in Go, Config.AcceptLoss)"

// Thinned returns an [ErrInputLost] for an input that is configured to delete messages from the middle of its log,
// which a reader cannot detect.
func Thinned(cause, remedy string) error {
	return fmt.Errorf("%w: %w, or may do so unnoticed: %s; %s, or give %s", slicer.ErrConfig, ErrInputLost, cause, remedy, acceptLoss)
}

// Claim is a task that this worker owns.
type Claim struct {
	partition.Task
	// Source names the input and how it is divided. It is part of every
	// checkpoint, since a position means nothing in another input.
	Source string
	// Open fences every earlier lease of the partition, and only then reads
	// the last checkpoint, which is nil if there has never been one.
	Open func(ctx context.Context) (s Lease, checkpoint []byte, err error)
	// Occupied returns how many partitions of the input hold messages.
	Occupied func(ctx context.Context) (int, error)
	// Board shows the progress of the group's other tasks. All claims of a worker share it.
	Board *Board
}

// Lease is one uninterrupted period of owning a partition. The contexts passed to its methods have no deadline, so
// it must apply its own timeouts.
type Lease interface {
	// Locate returns the position of the first message with a timestamp of at least t, or else the end of the log.
	Locate(ctx context.Context, t eventtime.Time) (position int64, err error)
	// Seek moves to a bookmark, and returns it with the broker's fields filled in. A bookmark that has read
	// nothing means the oldest message that the broker has.
	Seek(ctx context.Context, at partition.Bookmark) (partition.Bookmark, error)
	// Poll returns the next messages, and waits up to about wait for them. Their slice is valid until the next
	// call. After an error other than [ErrStartOver], Poll may be called again, and skips and repeats nothing.
	Poll(ctx context.Context, wait time.Duration) (Batch, error)
	// Commit stores c atomically, and fails if a later lease has been opened. After an error it is unknown whether
	// c was stored, and the lease must not be used again.
	Commit(ctx context.Context, c Commit) error
	// Announce is called after each commit, and sometimes between commits. It publishes note, unless that is
	// empty, for the [Board] of every worker.
	Announce(ctx context.Context, note string) error
	// MaxOutput is the most bytes that an output's key and value may have.
	MaxOutput() int
	Close()
}

// Batch is the answer to a poll.
type Batch struct {
	Messages []partition.Message
	// Backlog counts the messages still to be read. It must come from the broker, so that an outage is never
	// mistaken for a quiet input.
	Backlog int64
	// Lost counts the messages that were deleted before they were read. Settled, unless it is 0, becomes the
	// bookmark's Settled once Messages are processed.
	Lost, Settled int64
	// Empty says that the broker confirms that the partition has never had a message.
	Empty bool
}

// Commit is the work since the last one.
type Commit struct {
	Outputs    []partition.Output
	Checkpoint []byte
	// Delta says that Checkpoint holds only the changes since the lease's last commit. Open must then return the
	// earlier layers and this one, concatenated.
	Delta bool
	// Position is the checkpoint's position in the input. The repartition log may delete the messages before it.
	Position int64
}

// HeaderRoom is the space to reserve in each message for headers, including the broker's own.
const HeaderRoom = 2048

// Fatal reports whether trying again, here or on another worker, cannot help.
func Fatal(err error) bool {
	for _, fatal := range []error{
		slicer.ErrConfig, ErrInputRewound, ErrInputLost, ErrStateLost, errUnsaved, errUnprocessed, snapshot.ErrOtherJob, snapshot.ErrNewer,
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
