package watermark

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/snapshot"
)

const (
	guardSubject = "times far ahead"
	// The guards of versions 1 and 2 held events back. Their subject was this and the events' layout, or guardOff.
	holdingSubject = "guard of "
	guardOff       = "guard off"
)

// Snapshot writes the guard's state, but not the tracker's. See package snapshot.
func (g *Guard) Snapshot(w io.Writer) error {
	return codec.Write(w, guardSubject, 1, func(e *codec.Encoder) { codec.For[guardState]().Encode(e, &g.guardState) })
}

// Restore replaces the guard's state with a snapshot's. Restore the tracker first.
// For a snapshot in which an earlier release holds events back, use [RestoreHolding].
func (g *Guard) Restore(r io.Reader) error {
	before := g.guardState
	held, err := g.restore(r)
	if err == nil {
		err = held.Each(func(d *codec.Decoder) {
			d.Fail(fmt.Errorf("%w: it holds events, which RestoreHolding returns", snapshot.ErrOtherJob))
		})
	}
	if err != nil {
		g.guardState = before
	}
	return err
}

// RestoreHolding is [Guard.Restore] for a snapshot of any release. The guards of earlier releases held
// events of type E back. It returns those, which have yet to be given to the operator and the guard.
func RestoreHolding[E any](g *Guard, r io.Reader) (events []E, err error) {
	held, err := g.restore(r)
	if err != nil {
		return nil, err
	}
	of := codec.For[E]()
	err = held.Each(func(d *codec.Decoder) {
		if held.Layout != of.Layout {
			d.Fail(fmt.Errorf("%w: its events are %q, and these are %q", snapshot.ErrOtherJob, held.Layout, of.Layout))
		}
		events = append(events, *new(E))
		of.Decode(d, &events[len(events)-1])
	})
	return events, err
}

func (g *Guard) restore(r io.Reader) (held drive.Held, err error) {
	frame, err := codec.Open(r)
	if err != nil {
		return held, err
	}
	var stored guardState
	if layout, holding := strings.CutPrefix(frame.Subject, holdingSubject); holding || frame.Subject == guardOff {
		held = drive.Held{Layout: layout, State: frame.State()}
	} else if err := frame.Decode(guardSubject, func(d *codec.Decoder) { codec.For[guardState]().Decode(d, &stored) }); err != nil {
		return held, err
	}
	if !stored.on || !g.on {
		g.guardState = newGuardState(g.on)
		g.strays = stored.strays
		g.resume()
		return held, nil
	}
	g.guardState, g.proof = stored, eventtime.MinTime
	for i := range g.suspects {
		g.witnesses.add(&g.suspects[i], g.tracker.cfg.Confirm)
	}
	return held, nil
}

// resume finds out where a stream stands whose tracker has believed every time. From the
// slowest source on, it believes each that is not far ahead of the one before.
func (g *Guard) resume() {
	t := g.tracker
	for _, src := range slices.SortedFunc(maps.Values(t.sources), func(a, b *source) int { return cmp.Compare(a.front, b.front) }) {
		if g.front == eventtime.MinTime || !g.far(src.front) {
			g.front = max(g.front, src.front)
			continue
		}
		claim := src.mark
		src.front, src.mark, src.strays, t.highest = eventtime.MinTime, eventtime.MinTime, 1, nil
		t.stand(src, claim)
	}
	g.front = max(g.front, t.watermark)
	g.opening.open = g.on && g.front == eventtime.MinTime
}
