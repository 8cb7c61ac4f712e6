package marks

import (
	"cmp"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

var paces, rows = codec.For[Pace](), codec.For[[]Row]()

func (k *Key) times() [4]*eventtime.Time {
	return [...]*eventtime.Time{&k.mark, &k.front, &k.Newest, &k.Due}
}

// Encode writes a key's watermark.
func (k *Key) Encode(e *codec.Encoder) {
	for _, t := range k.times() {
		e.Time(*t)
	}
	if e.Bool(k.Opening); k.Opening {
		e.Uint(uint64(k.rows))
		e.Uint(uint64(k.events))
	}
	if e.Bool(k.rare != nil); k.rare != nil {
		paces.Encode(e, &k.rare.pace)
		rows.Encode(e, &k.rare.suspects)
		cmp.Or(k.rare.disorder, &noDisorder).Encode(e)
	}
}

var noDisorder Disorder

// Decode reads it, also if it was written under another rule.
func (r *Rule) Decode(d *codec.Decoder) Key {
	k := r.NewKey()
	for _, t := range k.times() {
		*t = d.Time()
	}
	if k.Opening = d.Bool(); k.Opening {
		k.rows, k.events = uint16(d.Uint()), uint16(d.Uint())
	}
	if d.Bool() {
		paces.Decode(d, &k.ensureRare().pace)
		rows.Decode(d, &k.rare.suspects)
		k.rare.disorder.Decode(d)
	}
	return k
}
