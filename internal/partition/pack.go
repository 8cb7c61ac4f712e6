package partition

import (
	"bytes"
	"fmt"
	"io"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/snapshot"
)

// A pack is a batch of entries that one task sends to one task of the next step, split over as few messages as
// possible. The messages between each pair of tasks are numbered, so the receiver notices if the broker loses one.
const (
	packBytes = 64 << 10
	// packRoom is more than a message needs beside its entries and its subject.
	packRoom = 64
)

// packer is the sending end.
type packer struct {
	p       *Processor
	subject string
	first   int // the receivers' first partition in the group's own log
	open    []codec.Encoder
	sent    []uint64
	// finish adds the entries that end a commit.
	finish func()
	// watermark is the sender's own, which those entries tell.
	watermark *eventtime.Time
}

func newPacker(p *Processor, subject string, first, receivers int, finish func(), watermark *eventtime.Time) *packer {
	p.packer = &packer{p, subject, first, make([]codec.Encoder, receivers), make([]uint64, receivers), finish, watermark}
	return p.packer
}

// added follows each entry.
func (k *packer) added(to int) {
	if entries, _ := k.open[to].Finish(); len(entries) >= min(packBytes, OutboxBytes/len(k.open)) {
		k.send(to)
	}
}

func (k *packer) seal() {
	k.finish()
	for to := range k.open {
		k.send(to)
	}
}

func (k *packer) send(to int) {
	entries, err := k.open[to].Finish()
	if err != nil {
		k.p.fail(fmt.Errorf("a repartition cannot send a key or a value: %w", err))
		return
	}
	for len(entries) > 0 {
		n := min(len(entries), max(k.p.out.limit-packRoom-len(k.subject), 1))
		var message bytes.Buffer
		_ = codec.Write(&message, k.subject, 1, func(e *codec.Encoder) { // a buffer does not fail
			e.Uint(uint64(k.p.task.Index))
			e.Uint(k.sent[to])
			e.Bool(n < len(entries))
			e.Bytes(entries[:n])
		})
		k.p.out.add(Output{Value: message.Bytes(), Onward: true, To: k.first + to})
		entries, k.sent[to] = entries[n:], k.sent[to]+1
	}
	k.open[to].Reset()
}

func (k *packer) save(w io.Writer) error {
	if k.p.failure != nil {
		return k.p.failure
	}
	return codec.Write(w, "sent "+k.subject, 1, func(e *codec.Encoder) {
		for _, n := range k.sent {
			e.Uint(n)
		}
	})
}

func (k *packer) load(r io.Reader) error {
	return codec.Read(r, "sent "+k.subject, func(d *codec.Decoder) {
		for i := range k.sent {
			k.sent[i] = d.Uint()
		}
	})
}

// unpacker is the receiving end.
type unpacker struct {
	subject  string
	received []uint64
	begun    [][]byte
}

func newUnpacker(p *Processor, subject string) unpacker {
	return unpacker{subject, make([]uint64, p.task.feeders), make([][]byte, p.task.feeders)}
}

// unpack returns a pack's sender and entries. There are none until its last message has come.
func (u *unpacker) unpack(m *Message) (from int, entries []byte, err error) {
	var number uint64
	var more bool
	err = codec.Read(bytes.NewReader(m.Value), u.subject, func(d *codec.Decoder) {
		sender := d.Uint()
		d.Check(sender < uint64(len(u.received)), "its sender is unknown")
		from, number, more, entries = int(sender), d.Uint(), d.Bool(), d.Bytes()
	})
	switch {
	case err != nil:
		return 0, nil, fmt.Errorf("message %d of the repartition, in which only this group's workers may write: %w", m.Position, err)
	case number != u.received[from]:
		return 0, nil, fmt.Errorf("%w: the repartition goes from message %d of its sender %d to message %d, so the broker has lost some or the group's state; start a new group",
			snapshot.ErrCorrupt, u.received[from], from, number)
	}
	if u.received[from]++; u.begun[from] != nil {
		entries, u.begun[from] = append(u.begun[from], entries...), nil
	}
	if more {
		entries, u.begun[from] = nil, entries
	}
	return from, entries, nil
}

func (u *unpacker) encode(e *codec.Encoder) {
	for i, n := range u.received {
		e.Uint(n)
		e.Bytes(u.begun[i])
	}
}

func (u *unpacker) decode(d *codec.Decoder) {
	for i := range u.received {
		u.received[i], u.begun[i] = d.Uint(), d.Bytes()
	}
}
