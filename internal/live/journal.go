package live

import (
	"errors"
	"io"
	"time"

	"github.com/tidemark/tidemark/internal/base/codec"
)

// Store is the disk of a durable service. The methods are as in statedir.Journal.
type Store interface {
	Load(read func(saved codec.Layers, hasLog bool) error) error
	Records() ([][]byte, error)
	Append(record []byte) error
	Due(overdue bool) bool
	Checkpoint(record []byte, write func(io.Writer, codec.Layer) error) error
	Wait() error
	Close() error
}

// checkpointEvery is the longest time between checkpoints. It bounds the time of a recovery even if
// a short log produces many results.
const checkpointEvery = time.Minute

// journal is the write-ahead log of a durable service. No acknowledgement or result leaves the
// service until the input that caused it is on disk. So a restart reproduces the same results, and
// a tick that causes none needs no sync.
type journal struct {
	store Store
	err   error
	// record has the entries that are not on disk yet, and receipts the pushes that are waiting for
	// that.
	record   codec.Encoder
	receipts []chan struct{}

	chain   Chain
	changed bool // since the last checkpoint
	savedAt time.Time
}

func (j *journal) entry(kind uint64) *codec.Encoder {
	j.changed = true
	j.record.Uint(kind)
	return &j.record
}

// drain empties an encoder, and returns its bytes, which are valid until its next use. It releases
// the buffer after a large push.
func drain(e *codec.Encoder) []byte {
	const mostKept = 1 << 20
	data, _ := e.Finish()
	if e.Reset(); len(data) > mostKept {
		*e = codec.Encoder{}
	}
	return data
}

// secure syncs all input so far to the journal, if there is one. A failure ends the run.
func (p *Pipeline[E, K, R]) secure() {
	if j := p.journal; j != nil && j.record.Size() > 0 {
		p.stopwatch.Pause()
		p.failJournal(j.store.Append(drain(&j.record)))
	}
}

func (p *Pipeline[E, K, R]) failJournal(err error) {
	if err != nil && p.journal.err == nil {
		p.journal.err = err
		p.outlet.err = errors.Join(p.outlet.err, err)
	}
}

// acknowledge syncs the log and lets the waiting pushes return. If the job has an OnDropped or
// OnDuplicate handler, it first processes their events. The log does not store whole events, so the
// handler could not get them after a restart.
func (p *Pipeline[E, K, R]) acknowledge() {
	j := p.journal
	if j == nil || len(j.receipts) == 0 {
		return
	}
	if p.secure(); p.job.reports() {
		p.pull(true, mostUndelivered)
	}
	if p.publish(); j.err == nil && (!p.job.reports() || !p.output.Pending()) {
		for _, receipt := range j.receipts {
			close(receipt)
		}
	}
	j.receipts = j.receipts[:0]
}

func (p *Pipeline[E, K, R]) checkpointIfDue() {
	if j := p.journal; j != nil && j.changed && j.store.Due(p.job.clock().Now().Sub(j.savedAt).Abs() >= checkpointEvery) && p.settle() {
		p.checkpoint()
		p.stopwatch.Resume()
	}
}

// checkpoint writes a checkpoint and starts a new log. Call it only after OnAdvance has followed
// every delivered result, because only then has the sink made them durable.
func (p *Pipeline[E, K, R]) checkpoint() {
	j := p.journal
	p.stopwatch.Pause()
	p.failJournal(j.store.Checkpoint(drain(&j.record), func(w io.Writer, layer codec.Layer) error {
		if err := p.heading().write(w); err != nil {
			return err
		}
		j.chain.Layer = layer
		_, err := p.save(w, &j.chain)
		return err
	}))
	j.changed, j.savedAt = false, p.job.clock().Now()
}

// checkpointAtEnd writes a last checkpoint after Stop or Finish, which leaves the log empty. After
// any other end, the next start replays the log.
func (p *Pipeline[E, K, R]) checkpointAtEnd() {
	delivered := p.outlet.undelivered.Spent() && !p.output.Pending()
	if j := p.journal; j != nil && j.changed && delivered && (p.finished || errors.Is(p.outlet.err, errAsked)) {
		p.checkpoint()
	}
}

// closeJournal closes the journal, if there is one. It returns the run's error, given as ending,
// combined with any error from closing.
func (p *Pipeline[E, K, R]) closeJournal(ending error) error {
	j := p.journal
	if j == nil {
		return ending
	}
	p.journal = nil
	p.input.logTo(nil)
	switch err := j.store.Close(); {
	case err == nil:
		return ending
	case ending == nil || errors.Is(ending, errAsked):
		return err
	case j.err == nil:
		return errors.Join(ending, err)
	}
	return ending
}

// mayReport reports whether handlers may be called. They may not during a replay, whose events were
// reported before the restart, or after the log has failed.
func (p *Pipeline[E, K, R]) mayReport() bool {
	return !p.replaying && (p.journal == nil || p.journal.err == nil)
}
