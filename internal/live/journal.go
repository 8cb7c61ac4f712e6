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

// checkpointEvery bounds the work of a recovery, where a short log makes many results.
const checkpointEvery = time.Minute

// journal logs the input of a durable service. Its rule is that nothing leaves the service, be it an acknowledgement or a
// result, before the input that caused it is on the disk. So a restart makes the same results, and a tick without any needs no sync.
type journal struct {
	store Store
	err   error
	// record has the entries that are not on the disk yet, and receipts the pushes that wait.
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

// drain empties an encoder, and returns bytes that hold until its next use. It gives back the memory of a large push.
func drain(e *codec.Encoder) []byte {
	const mostKept = 1 << 20
	data, _ := e.Finish()
	if e.Reset(); len(data) > mostKept {
		*e = codec.Encoder{}
	}
	return data
}

// secure puts all input so far on the disk, if there is a journal. If that fails, the run ends.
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

// acknowledge lets the pushes that were taken return. The log has no whole events, so a restart could not give a handler those
// that it has missed. With a handler, the pushes therefore wait for that too.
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

// checkpoint comes only when OnAdvance has followed all results that were delivered. So the sink has made them durable.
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

// checkpointAtEnd leaves an empty log after Stop or Finish. After any other end, the next start replays the log.
func (p *Pipeline[E, K, R]) checkpointAtEnd() {
	delivered := p.outlet.undelivered.Spent() && !p.output.Pending()
	if j := p.journal; j != nil && j.changed && delivered && (p.finished || errors.Is(p.outlet.err, errAsked)) {
		p.checkpoint()
	}
}

// closeJournal returns the error of a run that has ended with one, or with none.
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

// mayReport is false for events that were reported in an earlier life, and for those that the log has failed to take.
func (p *Pipeline[E, K, R]) mayReport() bool {
	return !p.replaying && (p.journal == nil || p.journal.err == nil)
}
