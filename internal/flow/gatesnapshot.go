package flow

import (
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/snapshot"
)

const joinFrame = "two streams"

// Save writes the frames of the trackers and the guards.
func (g *Gate[K, V, T]) Save(w io.Writer) (err error) {
	if len(g.streams) > 1 {
		err = codec.Write(w, joinFrame, 1, func(e *codec.Encoder) {
			for _, s := range g.streams {
				e.Bool(s.ended)
				e.Int(s.offered)
			}
		})
	}
	for i := 0; i < len(g.streams) && err == nil; i++ {
		if err = g.streams[i].tracker.Snapshot(w); err == nil {
			err = g.streams[i].guard.Snapshot(w)
		}
	}
	return err
}

// Load reads what Save wrote into an unused gate. Guards of earlier releases buffered events, which
// Load appends to held. Call Resume, and then judge those.
func (g *Gate[K, V, T]) Load(r io.Reader, adopt bool, held *Batch[K, V, T]) (err error) {
	if len(g.streams) > 1 {
		err = codec.Read(r, joinFrame, func(d *codec.Decoder) {
			for i := range g.streams {
				g.streams[i].ended, g.streams[i].offered = d.Bool(), d.Int()
			}
		})
	}
	for side := 0; side < len(g.streams) && err == nil; side++ {
		var adoption *drive.Sources
		if adopt {
			adoption = &drive.Sources{Named: g.Streams[side].Source != nil, Same: g.SameSources}
		}
		var stored drive.Held
		if stored, err = g.streams[side].Load(r, adoption); err == nil {
			err = stored.Each(func(d *codec.Decoder) { g.decodeHeld(d, stored.Layout, Side(side), adopt && !g.SameSources, held) })
		}
	}
	if err == nil && g.perKey { // discard the shared watermark's state, which would be stale if PerKey were turned off later
		var fresh *Gate[K, V, T]
		if fresh, err = NewGate[K, V](g.Timing, nil); err == nil {
			g.streams = fresh.streams
		}
	}
	return err
}

// decodeHeld reads an event that was stored as a struct of its key, time, value, tag, source and role.
func (g *Gate[K, V, T]) decodeHeld(d *codec.Decoder, layout string, side Side, adopt bool, b *Batch[K, V, T]) {
	keys, values, cfg := codec.For[K](), codec.For[V](), g.Streams[side]
	tagLayout, fits := strings.CutPrefix(strings.TrimSuffix(layout, " string uint8}"), "{"+keys.Layout+" int64 "+values.Layout+" ")
	if !fits {
		d.Fail(fmt.Errorf("%w: it holds events of the form %q, whose keys or values are not this job's", snapshot.ErrOtherJob, layout))
	}
	var r storedRow[K, V, T]
	keys.Decode(d, &r.key)
	r.time = d.Time()
	values.Decode(d, &r.value)
	tagged, source, role := decodeTag(d, codec.For[T](), tagLayout, &r.tag), d.String(), Role(d.Uint())
	if !d.Check(role <= Heartbeat, "an event is of no known kind") {
		return
	}
	punctuation := eventtime.MinTime
	if b.Add(role, r.key, r.time, r.value); tagged {
		if b.Tags = append(b.Tags, r.tag); cfg.Punctuation != nil {
			punctuation = cfg.Punctuation(r.tag)
		}
	}
	if adopt && cfg.Source == nil {
		source = ""
	} else if adopt && tagged {
		source = cfg.Source(r.tag)
	}
	if b.Sources, b.Punctuation = append(b.Sources, source), append(b.Punctuation, punctuation); len(g.streams) > 1 {
		b.Sides = append(b.Sides, side)
		g.streams[side].offered-- // Judge counts it again
	}
	b.Now = eventtime.MaxTime // it has passed the check against the clock
}

// Resume must follow Load. It restores the two values that the gate's owner stores.
func (g *Gate[K, V, T]) Resume(watermark eventtime.Time, rejected int64) {
	g.watermark, g.rejected = watermark, rejected
}

// recount gives the guards the operator's keys, because the guards of earlier releases did not
// store any.
func (g *Gate[K, V, T]) recount(keys iter.Seq[K]) {
	for key := range keys {
		more := false
		for _, s := range g.streams {
			s.Count(g.hash(key))
			more = more || !s.Counted()
		}
		if !more {
			return
		}
	}
}
