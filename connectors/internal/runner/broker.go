// Package runner runs the partitions of a job, on whatever broker is behind a
// [Lease]. It decides what is committed and when; the broker decides who
// owns a partition, and makes a commit atomic.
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
	// ErrStartOver is a poll's error if what has been read since the last commit may be gone from the input.
	ErrStartOver = errors.New("the input must be read again from the checkpoint")
	// ErrInputRewound means that the input is no longer the log that a checkpoint has read.
	ErrInputRewound = errors.New("the input is not the one that the checkpoint has read")
	// ErrInputLost means that the broker has deleted messages before they were read.
	ErrInputLost = errors.New("the broker has deleted input before it was read")
	// ErrStateLost means that a group has worked before, and a checkpoint of that work is gone.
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
	return fmt.Errorf("%w: %s; going on would publish results twice, so start a new group", ErrStateLost, fmt.Sprintf(format, args...))
}

// acceptLoss names the setting with which a worker goes on without deleted input.
const acceptLoss = "--accept-loss (in Go, Config.AcceptLoss)"

// Thinned returns the [ErrInputLost] for an input that is set to delete messages from the middle of its log, where a reader cannot tell.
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
	// Board has what the group's leases announce. All claims of a worker share it.
	Board *Board
}

// Lease is one unbroken spell of owning a partition. The contexts that it is
// given have no deadline: it must time its requests out by itself.
type Lease interface {
	// Locate returns the position of the first message with a timestamp of at least t, or else the end of the log.
	Locate(ctx context.Context, t eventtime.Time) (position int64, err error)
	// Seek goes to a bookmark, and returns it with what only the broker knows filled in.
	// One that has read nothing stands before the oldest message kept.
	Seek(ctx context.Context, at partition.Bookmark) (partition.Bookmark, error)
	// Poll waits about as long as wait for the next messages, whose slice holds until the next call.
	// It may be called again after an error other than [ErrStartOver], and then skips and repeats nothing.
	Poll(ctx context.Context, wait time.Duration) (Batch, error)
	// Commit stores all or nothing, unless a later lease has been opened.
	// After an error either may be so, and the lease is of no more use.
	Commit(ctx context.Context, c Commit) error
	// Announce follows each commit, and may come between them. Its note, if not empty, is for the group's [Board].
	Announce(ctx context.Context, note string) error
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
	// Lost counts those that were deleted unread, and Settled, unless it is 0, is the bookmark's once these are taken.
	Lost, Settled int64
	// Empty says that the broker confirms that the partition has never had a message.
	Empty bool
}

// Commit is the work since the last one.
type Commit struct {
	Outputs    []partition.Output
	Checkpoint []byte
	// Delta says that the checkpoint goes on from the lease's last one, so that Open must return both, joined.
	Delta bool
	// Position is the checkpoint's. The group's own log need not keep what lies before it.
	Position int64
}

// HeaderRoom is more than the headers of any message take, the broker's included.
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
