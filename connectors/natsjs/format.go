package natsjs

import (
	"bytes"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/partition"
)

// The layouts are in docs/formats.md.
const (
	headFrame = "nats head"
	bodyFrame = "nats body"
)

// head is the last message on a partition's head subject. It says what is committed.
type head struct {
	// lease makes the heads of two owners differ.
	lease string
	// chunks are the stream sequence numbers of the messages that, when concatenated, hold the bodies.
	chunks []uint64
	// sent counts the messages of the body's outbox that have been published.
	sent uint64
}

// body holds one layer of a checkpoint, or the outputs of a commit that do not fit in one batch.
type body struct {
	checkpoint []byte
	outbox     []partition.Output
}

func frame(subject string, version uint32, encode func(*codec.Encoder)) []byte {
	var data bytes.Buffer
	_ = codec.Write(&data, subject, version, encode) // neither a buffer nor these encoders fail
	return data.Bytes()
}

func (h head) encode() []byte {
	return frame(headFrame, 1, func(e *codec.Encoder) {
		e.String(h.lease)
		e.Uint(h.sent)
		e.Len(len(h.chunks))
		for _, sequence := range h.chunks {
			e.Uint(sequence)
		}
	})
}

func decodeHead(data []byte) (h head, err error) {
	err = codec.Read(bytes.NewReader(data), headFrame, h.decodeV1)
	return h, err
}

func (b body) encode() []byte {
	return frame(bodyFrame, 2, func(e *codec.Encoder) {
		e.Bytes(b.checkpoint)
		e.Len(len(b.outbox))
		for _, output := range b.outbox {
			e.Bytes(output.Value)
			e.Len(len(output.Headers))
			for _, header := range output.Headers {
				e.String(header.Name)
				e.String(header.Value)
			}
		}
		for _, output := range b.outbox {
			e.Bool(output.Onward)
			e.Uint(uint64(output.To))
		}
	})
}

// decodeBody joins all the bodies in data.
func decodeBody(data []byte) (joined body, err error) {
	for r := bytes.NewReader(data); r.Len() > 0 && err == nil; {
		var b body
		err = codec.Read(r, bodyFrame, b.decodeV1, b.decodeV2)
		joined = body{append(joined.checkpoint, b.checkpoint...), append(joined.outbox, b.outbox...)}
	}
	return joined, err
}

func (h *head) decodeV1(d *codec.Decoder) {
	h.lease, h.sent = d.String(), d.Uint()
	for range d.Len() {
		h.chunks = append(h.chunks, d.Uint())
	}
}

func (b *body) decodeV1(d *codec.Decoder) {
	b.checkpoint = d.Bytes()
	for range d.Len() {
		output := partition.Output{Value: d.Bytes()}
		for range d.Len() {
			output.Headers = append(output.Headers, partition.Header{Name: d.String(), Value: d.String()})
		}
		b.outbox = append(b.outbox, output)
	}
}

func (b *body) decodeV2(d *codec.Decoder) {
	b.decodeV1(d)
	for i := range b.outbox {
		b.outbox[i].Onward, b.outbox[i].To = d.Bool(), int(d.Uint())
	}
}
