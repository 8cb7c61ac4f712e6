package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
)

// The step after a repartition follows the slowest watermark of the tasks that feed it, and keeps everything that
// they send beyond that watermark in memory. To bound that memory, those tasks, which are each other's peers,
// share their progress through a [Board], and one that is too far ahead pauses.

// pauseStep is how long a paused task waits before it looks at its peers again.
const pauseStep = 20 * time.Millisecond

// worryingQuiet is how long a quiet partition may hold back the results without a warning.
const worryingQuiet = 10 * time.Second

// worryingFailures is how many announcements must fail in a row before a warning. A few fail during any rebalance.
const worryingFailures = 5

// alignment is the part of a tenure that concerns its peers.
type alignment struct {
	progress progress
	paused   bool

	// The last announcement. It is repeated at repeatAt, unless that is zero.
	announced   progress
	announcedAt partition.Bookmark
	repeatAt    time.Time
	failures    int // in a row

	quiet       time.Duration
	quietWarned time.Time
}

func (t *tenure) hasPeers() bool { return t.claim.Peers > 1 }

func (t *tenure) peers(ctx context.Context, stale time.Duration) ([]progress, error) {
	return t.claim.Board.peers(ctx, t.Clock(), t.claim.Task, stale)
}

// noteCommitted updates the task's progress after a commit or a restore. It lets the peers run ahead by twice the
// event time that the commit covered. So the limit adapts to the rate of events, and tasks that are level do not
// wait for each other.
func (t *tenure) noteCommitted() {
	if !t.hasPeers() {
		return
	}
	before, w := t.progress.watermark, t.Watermark()
	if t.progress.watermark, t.progress.limit = w, w; before != eventtime.MinTime {
		t.progress.limit = w.Add(w.Sub(before)).Add(w.Sub(before))
	}
}

// align reports whether the task has passed the limit of a peer that has a backlog, and must pause.
// Otherwise it makes the processor halt at that limit. The slowest task is within all limits, so it never pauses.
func (t *tenure) align(ctx context.Context) (pause bool, err error) {
	if !t.hasPeers() {
		return false, nil
	}
	stale := t.pollWait()
	if t.Halted() || t.paused {
		stale = pauseStep
	}
	peers, err := t.peers(ctx, stale)
	if err != nil {
		return false, err
	}
	limit := eventtime.MaxTime
	for _, p := range peers {
		if p.activity == busy {
			limit = min(limit, p.limit)
		}
	}
	t.HaltBeyond(limit)
	t.paused = t.progress.watermark > limit
	return t.paused, nil
}

// othersReached returns the slowest watermark of the peers that have had messages, or MinTime. An empty partition
// may move its own watermark there. Call it before the poll that confirms that the partition is empty, so that the
// partition's first event is known to come after the peers passed that time.
func (t *tenure) othersReached(ctx context.Context) (eventtime.Time, error) {
	if !t.hasPeers() || !t.batch.Empty {
		return eventtime.MinTime, nil
	}
	peers, err := t.peers(ctx, t.pollWait()/2)
	peers = slices.DeleteFunc(peers, func(p progress) bool { return p.activity == empty })
	if len(peers) == 0 {
		return eventtime.MinTime, err
	}
	return slices.MinFunc(peers, func(a, b progress) int { return cmp.Compare(a.watermark, b.watermark) }).watermark, nil
}

// noteQuiet is called after each poll. It warns if this input partition is quiet and holds back the results while
// a peer has moved on.
func (t *tenure) noteQuiet(ctx context.Context, waited time.Duration) {
	if t.quiet += waited; len(t.batch.Messages) > 0 || t.batch.Empty || t.claim.Own {
		t.quiet = 0
	}
	t.gauges.ShowQuiet(t.quiet)
	now := t.Clock().Now()
	if t.quiet < worryingQuiet || !t.hasPeers() || t.Idles() || now.Sub(t.quietWarned) < time.Minute {
		return
	}
	peers, _ := t.peers(ctx, worryingQuiet/2) // the next poll tries again
	if slices.ContainsFunc(peers, func(p progress) bool { return p.watermark > t.progress.watermark }) {
		t.quietWarned = now
		t.log.Warn("the partition is quiet, and all results wait for its watermark; if its producer is not down, "+
			"--idle (in Go, Watermark.Idle) lets the others go on without it", "quiet", t.quiet.Round(time.Second))
	}
}

// updateActivity counts a task as caught up only once it has committed what it has read.
func (t *tenure) updateActivity() {
	switch {
	case t.batch.Backlog > 0 || t.Halted():
		t.progress.activity = busy
	case t.Bookmark().Next != t.saved.Next: // unchanged until the next commit
	case t.batch.Empty:
		t.progress.activity = empty
	default:
		t.progress.activity = caughtUp
	}
}

// announce publishes the task's position and progress if they have changed, or are due to be repeated. A failure
// only delays the peers.
func (t *tenure) announce(ctx context.Context) {
	now, note := t.Clock().Now(), ""
	news := t.saved != t.announcedAt
	if t.hasPeers() {
		news, note = news || t.progress != t.announced, t.progress.note()
	}
	if !news && (t.repeatAt.IsZero() || now.Before(t.repeatAt)) {
		return
	}
	err := t.lease.Announce(ctx, note)
	if t.announced, t.announcedAt, t.repeatAt = t.progress, t.saved, (time.Time{}); err != nil || t.hasPeers() {
		t.repeatAt = now.Add(t.claim.Board.Repeat)
	}
	if t.failures++; err == nil {
		t.failures = 0
	} else if t.failures == worryingFailures {
		t.log.Warn("could not announce the partition's progress, so others may wait for it", "error", err)
	}
}
