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
	// Guards in versions 1 and 2 of the format buffered whole events. The subject of their frame
	// was holdingSubject followed by the events' layout, or guardOff.
	holdingSubject = "guard of "
	guardOff       = "guard off"
)

// Snapshot writes the guard's state. Save the tracker's state separately. See package snapshot.
func (g *Guard) Snapshot(w io.Writer) error {
	return codec.Write(w, guardSubject, 1, func(e *codec.Encoder) { codec.For[guardState]().Encode(e, &g.guardState) })
}

// Restore replaces the guard's state with a snapshot. Restore the tracker first. It fails if the
// snapshot contains buffered events, which only earlier releases wrote. Use [RestoreHolding] for
// those.
func (g *Guard) Restore(r io.Reader) error {
	before := g.guardState
	held, err := g.restore(r)
	if err == nil {
		err = held.Each(func(d *codec.Decoder) {
			d.Fail(fmt.Errorf("%w: it has events that an earlier release buffered; use RestoreHolding to get them", snapshot.ErrOtherJob))
		})
	}
	if err != nil {
		g.guardState = before
	}
	return err
}

// RestoreHolding is like [Guard.Restore], but also accepts snapshots from earlier releases, whose
// guards buffered far-ahead events of type E. It returns those events. Give each to the operator
// and the guard, as if it had just arrived.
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

// resume rebuilds the guard's state from a tracker that ran without this check, and so believed
// every time. It walks the sources from slowest to fastest, and believes each one that is not far
// ahead of the previous.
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
