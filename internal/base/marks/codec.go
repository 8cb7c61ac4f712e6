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
func (r *Rule) Encode(e *codec.Encoder, k *Key) {
	for _, t := range k.times() {
		e.Time(*t)
	}
	if e.Bool(k.Opening()); k.Opening() {
		e.Uint(uint64(k.opened()))
		e.Uint(uint64(k.events))
	}
	if e.Bool(k.rare != 0); k.rare != 0 {
		x := r.of(k)
		paces.Encode(e, &x.pace)
		rows.Encode(e, &x.suspects)
		cmp.Or(x.disorder, &noDisorder).Encode(e)
	}
}

var noDisorder Disorder

// Decode reads what Encode wrote, even under another rule.
func (r *Rule) Decode(d *codec.Decoder) Key {
	k := r.NewKey()
	for _, t := range k.times() {
		*t = d.Time()
	}
	if k.rows = settled; d.Bool() {
		k.rows, k.events = uint16(min(d.Uint(), settled-1)+1), uint16(d.Uint())
	}
	if d.Bool() {
		x := r.ensure(&k)
		paces.Decode(d, &x.pace)
		rows.Decode(d, &x.suspects)
		x.disorder.Decode(d)
	}
	return k
}
