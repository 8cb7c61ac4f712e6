package natsjs

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

const (
	chunkBytes = 512 << 10
	batchBytes = 4 << 20
)

// ledger commits a partition's outputs and checkpoints.
//
// It first stores the checkpoint in chunks, which have no effect until a head lists them. Then one atomic batch
// publishes the outputs and that head, on the condition that the previous head is still this ledger's. Outputs
// that do not fit in one batch are stored in chunks too, and are published in several batches. The head of each
// batch counts the outputs so far, so that the next owner can publish the rest.
type ledger struct {
	w        *worker
	task     partition.Task
	head     head
	sequence uint64 // of head
	// position is the last checkpoint's position in the input. The task's packs before purged have been deleted.
	position, purged int64
}

func (l *ledger) subject(part string) string { return l.w.cfg.checkpointSubject(l.task.Number, part) }

func (l *ledger) MaxOutput() int { return l.w.maxOutput }

// claim fences earlier owners by writing the head again, publishes what the last
// of them left in the outbox, and returns its checkpoint.
func (l *ledger) claim(ctx context.Context) ([]byte, error) {
	if err := l.readHead(ctx); err != nil {
		return nil, err
	}
	if l.sequence == 0 {
		return nil, l.w.headLost(l.task)
	}
	claimed := l.head
	claimed.lease = rand.Text()
	if err := l.advance(ctx, nil, claimed); err != nil {
		return nil, err
	}
	b, err := l.load(ctx)
	if err != nil {
		return nil, err
	}
	return b.checkpoint, l.drain(ctx, b.outbox, claimed, claimed.chunks)
}

func (l *ledger) readHead(ctx context.Context) error {
	last, err := l.lastHead(ctx)
	if err == nil && last.Sequence > 0 {
		l.sequence = last.Sequence
		l.head, err = decodeHead(last.Data)
	}
	return err
}

func (l *ledger) Commit(ctx context.Context, c runner.Commit) error {
	chunks, err := l.store(ctx, "body", body{checkpoint: c.Checkpoint})
	if err != nil {
		return err
	}
	next := head{lease: l.head.lease, chunks: chunks}
	if c.Delta {
		next.chunks = slices.Concat(l.head.chunks, chunks)
	}
	if l.fitting(c.Outputs) == len(c.Outputs) {
		err = l.advance(ctx, c.Outputs, next)
	} else {
		err = l.commitInParts(ctx, c.Outputs, next)
	}
	if err != nil {
		return err
	}
	if !c.Delta {
		l.purge(ctx, l.subject("*"), chunks[0])
	}
	l.position = c.Position
	return nil
}

// Announce publishes the note, and deletes the packs that the task has read and committed.
func (l *ledger) Announce(ctx context.Context, note string) (err error) {
	if l.task.Own && l.purged < l.position {
		packs := l.w.cfg.ownSubject(l.task.Reads)
		if err = l.w.output.Purge(ctx, jetstream.WithPurgeSubject(packs), jetstream.WithPurgeSequence(uint64(l.position))); err == nil {
			l.purged = l.position
		}
	}
	if note == "" {
		return err
	}
	_, noteErr := l.w.js.Publish(ctx, l.w.cfg.noteSubject(l.task.Number), []byte(note))
	return errors.Join(err, noteErr)
}

func (l *ledger) commitInParts(ctx context.Context, outputs []partition.Output, next head) error {
	outbox, err := l.store(ctx, "outbox", body{outbox: outputs})
	if err != nil {
		return err
	}
	state := next.chunks
	next.chunks = slices.Concat(state, outbox)
	if err := l.drain(ctx, outputs, next, state); err != nil {
		return err
	}
	l.purge(ctx, l.subject("outbox"), outbox[len(outbox)-1]+1)
	return nil
}

// purge is safe even for a stale owner, since whatever a successor commits comes later in the stream.
func (l *ledger) purge(ctx context.Context, subject string, before uint64) {
	if err := l.w.output.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(before)); err != nil {
		l.w.log.Warn("could not delete old checkpoint chunks; a later commit will delete them", "subject", subject, "error", err)
	}
}

// fitting returns how many of the outputs go into one batch, beside its head.
func (l *ledger) fitting(outputs []partition.Output) int {
	most, size := min(len(outputs), int(l.w.batchSize.Load())-1), 0
	for i, output := range outputs[:most] {
		if size += len(output.Value); size > batchBytes && i > 0 {
			return i
		}
	}
	return most
}

// drain publishes the rest of an outbox. The last head lists only the chunks that are kept.
func (l *ledger) drain(ctx context.Context, outbox []partition.Output, next head, kept []uint64) error {
	for next.sent < uint64(len(outbox)) {
		rest := outbox[next.sent:]
		n := l.fitting(rest)
		if next.sent += uint64(n); n == len(rest) {
			next.chunks = kept
		}
		if err := l.advance(ctx, rest[:n], next); err != nil {
			return err
		}
	}
	return nil
}

func (l *ledger) store(ctx context.Context, part string, b body) (chunks []uint64, err error) {
	for chunk := range slices.Chunk(b.encode(), min(chunkBytes, l.w.maxOutput)) {
		ack, err := l.w.js.PublishMsg(ctx, ageless(l.subject(part), chunk))
		if err != nil {
			return nil, fmt.Errorf("storing the checkpoint: %w", err)
		}
		chunks = append(chunks, ack.Sequence)
	}
	return chunks, nil
}

// load returns the bodies that the head lists.
func (l *ledger) load(ctx context.Context) (body, error) {
	var data []byte
	for _, sequence := range l.head.chunks {
		chunk, err := l.w.output.GetMsg(ctx, sequence)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return body{}, l.explainMissingChunk(ctx)
		} else if err != nil {
			return body{}, fmt.Errorf("reading the checkpoint at sequence %d: %w", sequence, err)
		}
		data = append(data, chunk.Data...)
	}
	return decodeBody(data)
}

// explainMissingChunk tells a takeover from lost state. An owner purges chunks only after it has written a new
// head, so without a newer head the chunk is lost.
func (l *ledger) explainMissingChunk(ctx context.Context) error {
	switch last, err := l.lastHead(ctx); {
	case err != nil:
		return err
	case last.Sequence > l.sequence:
		return runner.ErrFenced
	}
	return l.w.headLost(l.task)
}

// ageless returns a message that is marked never to expire. That protects it from a max_age on a running server,
// until a worker removes that setting.
func ageless(subject string, data []byte) *nats.Msg {
	return &nats.Msg{Subject: subject, Data: data, Header: nats.Header{jetstream.MsgTTLHeader: {"never"}}}
}

// lastHead returns the partition's newest head, or a message with the sequence 0 if there is none.
func (l *ledger) lastHead(ctx context.Context) (*jetstream.RawStreamMsg, error) {
	last, err := l.w.output.GetLastMsgForSubject(ctx, l.subject("head"))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return &jetstream.RawStreamMsg{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the checkpoint: %w", err)
	}
	return last, nil
}

// advance publishes the outputs and the next head atomically. An error does not say whether they were stored, so
// advance then reads the head again. If it is unchanged, a retry is safe: every attempt requires the same previous
// head, so at most one can succeed.
func (l *ledger) advance(ctx context.Context, outputs []partition.Output, next head) error {
	data := next.encode()
	for backoff := new(runner.Backoff); ; {
		sequence, err := l.publish(ctx, outputs, data)
		if err != nil {
			switch last, readErr := l.lastHead(ctx); {
			case readErr != nil:
			case bytes.Equal(last.Data, data):
				sequence, err = last.Sequence, nil
			case last.Sequence > l.sequence:
				return runner.ErrFenced
			case last.Sequence < l.sequence:
				return fmt.Errorf("the last checkpoint is missing from the stream: %w", err)
			}
		}
		if err == nil {
			l.head, l.sequence = next, sequence
			return nil
		}
		if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == jetstreamext.JSErrCodeBatchPublishExceedsLimit {
			l.w.batchSize.Store(int64(max(2, (len(outputs)+1)/2)))
			return fmt.Errorf("the server refused a batch as too large, so batches will be smaller from now on: %w", err)
		}
		if l.w.js.Conn().IsClosed() || !backoff.Wait(ctx) {
			return err
		}
		l.w.log.Warn("trying a commit again", "partition", l.task.Number, "error", err)
	}
}

func (l *ledger) publish(ctx context.Context, outputs []partition.Output, head []byte) (sequence uint64, err error) {
	last := ageless(l.subject("head"), head)
	last.Header.Set(jetstream.ExpectedLastSubjSeqHeader, fmt.Sprint(l.sequence))
	if len(outputs) == 0 {
		ack, err := l.w.js.PublishMsg(ctx, last)
		if err != nil {
			return 0, err
		}
		return ack.Sequence, nil
	}
	select {
	case l.w.batchSlots <- struct{}{}:
		defer func() { <-l.w.batchSlots }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	messages := make([]*nats.Msg, 0, len(outputs)+1)
	results, dead := l.w.cfg.resultSubject(l.task.Index), l.w.cfg.deadSubject(l.task.Index)
	for _, output := range outputs {
		msg := &nats.Msg{Subject: results, Data: output.Value}
		if output.Onward {
			msg = ageless(l.w.cfg.ownSubject(output.To), output.Value)
		} else if output.Dead() {
			msg.Subject, msg.Header = dead, nats.Header{}
			for _, header := range output.Headers {
				msg.Header.Set(header.Name, header.Value)
			}
		}
		messages = append(messages, msg)
	}
	ack, err := jetstreamext.PublishMsgBatch(ctx, l.w.js, append(messages, last))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}
