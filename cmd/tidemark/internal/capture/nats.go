package capture

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// NATS returns a Source for the messages on a subject and the subjects below it. It uses a
// temporary consumer, which it deletes afterwards. Either the stream's name or the subject may be
// empty.
func NATS(js jetstream.JetStream, name, subject string) Source {
	return func(ctx context.Context, s Stretch, emit func(Record) error) error {
		r := &streamReader{js: js}
		if strings.ContainsAny(subject, "*>") {
			r.filters = []string{subject}
		} else if subject != "" {
			r.filters = []string{subject + ".>", subject}
		}
		if err := r.find(ctx, name); err != nil {
			return err
		}
		defer r.dropConsumer(ctx)
		if err := r.read(ctx, s, emit); err != nil {
			return fmt.Errorf("stream %s: %w", r.stream.Config.Name, err)
		}
		return nil
	}
}

type streamReader struct {
	js       jetstream.JetStream
	filters  []string
	stream   *jetstream.StreamInfo
	consumer jetstream.Consumer
}

func (r *streamReader) find(ctx context.Context, name string) (err error) {
	for i := 0; name == "" && i < len(r.filters); i++ {
		if name, err = r.js.StreamNameBySubject(ctx, r.filters[i]); !errors.Is(err, jetstream.ErrStreamNotFound) {
			break
		}
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("no stream takes the subject %s", strings.Join(r.filters, " or "))
	}
	var stream jetstream.Stream
	if err == nil {
		stream, err = r.js.Stream(ctx, name)
	}
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return errors.New("JetStream does not answer: it is not enabled, or has another domain")
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return fmt.Errorf("stream %s does not exist", name)
	case err != nil:
		return fmt.Errorf("looking for the stream: %w", err)
	}
	r.stream = stream.CachedInfo()
	return nil
}

// open replaces the consumer, and returns its number of pending messages.
func (r *streamReader) open(ctx context.Context, cfg jetstream.OrderedConsumerConfig) (pending int64, err error) {
	r.dropConsumer(ctx)
	cfg.FilterSubjects, cfg.InactiveThreshold, cfg.MaxResetAttempts = r.filters, patience, 5
	// Do not cancel the request: an interrupt could leave a consumer that we cannot delete.
	if r.consumer, err = r.js.OrderedConsumer(context.WithoutCancel(ctx), r.stream.Config.Name, cfg); err != nil {
		return 0, err
	}
	return int64(r.consumer.CachedInfo().NumPending), nil
}

func (r *streamReader) dropConsumer(ctx context.Context) {
	if r.consumer == nil {
		return
	}
	if info := r.consumer.CachedInfo(); info != nil {
		_ = r.js.DeleteConsumer(context.WithoutCancel(ctx), info.Stream, info.Name) // if this fails, the consumer expires
	}
	r.consumer = nil
}

func fromSequence(sequence uint64) jetstream.OrderedConsumerConfig {
	return jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: max(sequence, 1)}
}

// sequenceAt returns the first sequence number that is not older than t. It asks a new consumer,
// which reports everything before its start as delivered.
func (r *streamReader) sequenceAt(ctx context.Context, t time.Time) (uint64, error) {
	if state := r.stream.State; !t.After(state.FirstTime) {
		return state.FirstSeq, nil
	} else if t.After(state.LastTime) {
		return state.LastSeq + 1, nil
	}
	if _, err := r.open(ctx, jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &t}); err != nil {
		return 0, err
	}
	return r.consumer.CachedInfo().Delivered.Stream + 1, nil
}

// bounds returns the sequences between which the stretch lies.
func (r *streamReader) bounds(ctx context.Context, s Stretch) (start, end uint64, err error) {
	end = r.stream.State.LastSeq + 1
	if !s.Until.IsZero() {
		if end, err = r.sequenceAt(ctx, s.Until); err != nil {
			return 0, 0, err
		}
	}
	if start, err = r.sequenceAt(ctx, s.From); err != nil || s.Newest == 0 || start+uint64(s.Newest) >= end {
		return start, end, err
	}
	// The stream may hold other subjects too, so search with the server's counts.
	for tooMany, fewEnough := int64(start)-1, int64(end)-s.Newest; ; {
		if fewEnough-tooMany <= 1 {
			return uint64(fewEnough), end, nil
		}
		middle := tooMany + (fewEnough-tooMany)/2
		within, err := r.count(ctx, uint64(middle), end)
		switch {
		case err != nil || within == s.Newest:
			return uint64(middle), end, err
		case within > s.Newest:
			tooMany = middle
		default:
			fewEnough = middle
		}
	}
}

// count returns the number of matching messages in [start, end). Messages published meanwhile can
// make it too low.
func (r *streamReader) count(ctx context.Context, start, end uint64) (int64, error) {
	fromStart, err := r.open(ctx, fromSequence(start))
	if err != nil {
		return 0, err
	}
	fromEnd, err := r.open(ctx, fromSequence(end))
	return fromStart - fromEnd, err
}

func (r *streamReader) read(ctx context.Context, s Stretch, emit func(Record) error) error {
	switch retention := r.stream.Config.Retention; {
	case retention == jetstream.WorkQueuePolicy:
		return errors.New("it is a work queue, so reading it would take messages from its workers; capture a mirror of it")
	case retention == jetstream.InterestPolicy && s.Live == 0:
		return errors.New("it forgets the messages that have been read, so only a live capture is complete")
	case s.Live > 0:
		if _, err := r.open(ctx, fromSequence(r.stream.State.LastSeq+1)); err != nil {
			return err
		}
		listening, cancel := context.WithTimeout(ctx, s.Live)
		defer cancel()
		err := r.each(listening, func(record Record, _ uint64) (bool, error) { return true, emit(record) }, nil)
		if errors.Is(err, context.DeadlineExceeded) {
			// Check that the stream was quiet and not unreachable.
			_, err = r.js.Stream(ctx, r.stream.Config.Name)
		}
		return err
	}
	start, end, err := r.bounds(ctx, s)
	if err != nil || start >= end {
		return err
	}
	if pending, err := r.open(ctx, fromSequence(start)); err != nil || pending == 0 {
		return err
	}
	return r.each(ctx, func(record Record, pending uint64) (bool, error) {
		if uint64(record.Offset) >= end {
			return false, nil
		}
		return pending > 0, emit(record)
	}, jetstream.NextMaxWait(patience))
}

// each calls use for the consumer's messages until it returns false. If wait is nil, each waits
// until ctx ends.
func (r *streamReader) each(ctx context.Context, use func(_ Record, pending uint64) (more bool, _ error), wait jetstream.NextOpt) error {
	messages, err := r.consumer.Messages(jetstream.PullMaxBytes(max(8<<20, 2*int(r.js.Conn().MaxPayload()))))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	if wait == nil {
		wait = jetstream.NextContext(ctx)
	}
	for {
		msg, err := messages.Next(wait)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return err
		}
		meta, err := msg.Metadata()
		if err != nil {
			return err
		}
		more, err := use(Record{
			Partition: partitionOf(msg.Subject()), Offset: int64(meta.Sequence.Stream), Subject: msg.Subject(),
			Value: msg.Data(), Time: meta.Timestamp, Arrival: meta.Timestamp,
		}, meta.NumPending)
		if !more || err != nil {
			return err
		}
	}
}

// partitionOf parses the subject's last token as a partition number, as the workers do. It returns
// 0 if that is not a number.
func partitionOf(subject string) int32 {
	n, err := strconv.ParseUint(subject[strings.LastIndexByte(subject, '.')+1:], 10, 31)
	if err != nil {
		return 0
	}
	return int32(n)
}
