package partition

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/snapshot"
)

// CheckpointBytes returns the size of all layers of the last checkpoint.
func (p *Processor) CheckpointBytes() int { return int(p.chain.Total) }

// heading is the first frame of a layer. docs/formats.md has the layout.
type heading struct {
	at      Bookmark
	learned []byte
	steps   string
	// length is that of the frames that follow, or -1 for all that is left. It is 0 before the first
	// message, so that a group which has done nothing yet can still be given another job.
	length int
}

// Checkpoint returns the next layer of the checkpoint. A delta must be appended to the last checkpoint, and any
// other layer replaces it. If the layer is not then committed, the processor must not be used again.
func (p *Processor) Checkpoint() (data []byte, delta bool, err error) {
	h, layer := heading{at: p.at, steps: p.job.Steps()}, p.chain.Next()
	var state, whole bytes.Buffer
	if p.used {
		if p.decoder != nil {
			h.learned = p.decoder.State()
		}
		if err := p.save(&state, layer); err != nil {
			return nil, false, err
		}
	}
	h.length = state.Len()
	if err := codec.Write(&whole, p.source, 2, h.encode); err != nil {
		return nil, false, err
	}
	whole.Write(state.Bytes())
	if p.chain.Add(layer, int64(whole.Len())); !p.used {
		p.chain.Rebase()
	}
	return whole.Bytes(), layer == codec.Delta, nil
}

func (p *Processor) save(w io.Writer, layer codec.Layer) error {
	if p.packer != nil {
		if err := p.packer.save(w); err != nil {
			return err
		}
	}
	return p.state.Save(w, layer)
}

// Resume returns a processor restored from checkpoint, which holds the layers concatenated, or is nil for a new
// task. adopted reports that the state came from a changed job. The other arguments are as for [Job.NewProcessor].
func (j *Job) Resume(task Task, source string, maxOutput int, checkpoint []byte) (p *Processor, adopted bool, err error) {
	restored := func(adopt bool) (*Processor, error) {
		p, err := j.NewProcessor(task, source, maxOutput)
		if err != nil || checkpoint == nil {
			return p, err
		}
		return p, p.restore(checkpoint, adopt)
	}
	// Try a plain restore first, because adoption refuses a checkpoint with undelivered results, which the same
	// job may have left.
	if p, err = restored(false); !errors.Is(err, snapshot.ErrOtherJob) {
		return p, false, err
	}
	switch heir, refusal := restored(true); {
	case j.settings.Adopt && refusal == nil:
		return heir, true, nil
	case j.settings.Adopt:
		return nil, false, fmt.Errorf("the change cannot be adopted: %w", refusal)
	case refusal == nil:
		return nil, false, fmt.Errorf("%w; to keep the state with the changed job, give --adopt (in Go, Config.Adopt)", err)
	}
	return nil, false, err
}

func (p *Processor) restore(checkpoint []byte, adopt bool) error {
	h, layers, err := p.split(checkpoint)
	if err != nil {
		return err
	}
	if p.at, p.used, p.chain.Total = h.at, h.length != 0, int64(len(checkpoint)); !p.used {
		return nil
	}
	if err := p.job.checkSteps(h.steps); err != nil {
		return err
	}
	if p.decoder != nil {
		if err := p.decoder.Restore(h.learned); err != nil {
			return err
		}
	}
	if p.packer != nil {
		if err := p.packer.load(layers[0]); err != nil {
			return err
		}
	}
	if from := (codec.Layers{Reader: layers[0], Older: layers[1:]}); adopt {
		_, err = p.adopt(from)
	} else {
		err = p.state.Load(from)
	}
	if err != nil {
		return err
	}
	if left, _ := io.Copy(io.Discard, layers[0]); left > 0 {
		return fmt.Errorf("%w: bytes are left over", snapshot.ErrCorrupt)
	}
	return nil
}

// split returns the last heading, and what follows each, newest first.
func (p *Processor) split(checkpoint []byte) (h heading, layers []io.Reader, err error) {
	for data := bytes.NewBuffer(checkpoint); layers == nil || data.Len() > 0; {
		if err := codec.Read(data, p.source, h.decodeV1, h.decodeV2); err != nil {
			return h, nil, err
		}
		length := h.length
		if length < 0 {
			length = data.Len()
		} else if length > data.Len() {
			return h, nil, fmt.Errorf("%w: %d bytes are missing", snapshot.ErrTruncated, length-data.Len())
		}
		layers = append(layers, bytes.NewReader(data.Next(length)))
	}
	slices.Reverse(layers)
	return h, layers, nil
}

func (h *heading) encode(e *codec.Encoder) {
	e.Int(h.at.Next)
	e.Bytes(h.learned)
	e.String(h.at.Input)
	e.Int(h.at.Stamp)
	e.Int(h.at.Settled)
	e.String(h.steps)
	e.Int(int64(h.length))
}

func (h *heading) decodeV1(d *codec.Decoder) {
	*h = heading{at: Bookmark{Next: d.Int()}, learned: d.Bytes(), steps: oneStep, length: -1}
	d.Check(h.at.Next >= 0, "the position is negative")
}

func (h *heading) decodeV2(d *codec.Decoder) {
	h.decodeV1(d)
	h.at.Input, h.at.Stamp, h.at.Settled, h.steps, h.length = d.String(), d.Int(), d.Int(), d.String(), int(d.Int())
	d.Check(h.length >= 0, "a length is negative")
}
