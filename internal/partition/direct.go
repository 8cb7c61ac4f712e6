package partition

import (
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
)

// direct is the engine of a job without a repartition: windows on a partition of the input.
type direct[K comparable, V, R any] struct {
	windower[K, V, R, origin]
	reader   reader[K, V]
	storable bool // a checkpoint can hold unprocessed values of type V
}

func (spec Spec[K, V, R]) newDirect(p *Processor) (_ changelog.Source[K, R], err error) {
	d := &direct[K, V, R]{storable: codec.Storable[V]()}
	if d.reader.Decoder, err = spec.NewDecoder(); err != nil {
		return nil, err
	}
	p.engine, p.decoder, d.locate = d, d.reader.Decoder, func(m origin) (int, origin) { return p.task.Index, m }
	p.adopt = d.adopt
	return d, d.start(p, spec, spec.Watermark)
}

func (d *direct[K, V, R]) take(messages []Message) (int, error) {
	const watched = 32 // keys of each batch are checked for being in another partition too
	n, b := min(len(messages), batchEvents), d.NewBatch()
	if !d.storable { // a checkpoint cannot hold the rest of a batch, so halt only between events
		n = 1
	}
	d.reader.read(d.p, messages[:n], b)
	for row := 0; row < min(b.Len(), watched) && d.p.task.sightings != nil; row++ {
		if b.Role(row) <= flow.Marker {
			watchKey(d.p, b.Keys[row])
		}
	}
	d.latest = messages[n-1].origin()
	d.Step(b)
	return n, nil
}

// Load implements changelog.Source.
func (d *direct[K, V, R]) Load(from codec.Layers) error {
	d.latest.position = d.p.at.Next - 1
	return d.Flow.Load(from)
}

func (d *direct[K, V, R]) adopt(from codec.Layers) ([]int, error) {
	d.latest.position = d.p.at.Next - 1
	return d.Adopt(from, 1)
}
