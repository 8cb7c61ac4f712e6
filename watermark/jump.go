package watermark

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/marks"
)

// suspect is a row whose time is not believed yet.
type suspect struct {
	source      string         `tidemark:"1"`
	at          eventtime.Time `tidemark:"2"`
	punctuation eventtime.Time `tidemark:"3"`
	witness     drive.Witness  `tidemark:"4"`
	key         uint64         `tidemark:"5"`
	label       int64          `tidemark:"6"`
}

func (s *suspect) tally() tally {
	if s.witness != drive.Event {
		return tally{}
	}
	return tally{1, s.label}
}

// witnesses summarises who sent the suspects. It lists only as many distinct keys and sources as
// are needed to confirm a jump.
type witnesses struct {
	keys       []uint64
	sources    []string
	heartbeats int
	events     tally
}

func (w *witnesses) add(s *suspect, most int) {
	if s.witness == drive.Heartbeat {
		w.heartbeats++
	} else if s.witness != drive.Nobody && len(w.keys) < most && !slices.Contains(w.keys, s.key) {
		w.keys = append(w.keys, s.key)
	}
	if len(w.sources) < most && !slices.Contains(w.sources, s.source) {
		w.sources = append(w.sources, s.source)
	}
	w.events.add(s.tally())
}

// doubt records a far-ahead row. Normally the watermark ignores the row. But if its source has sent
// only such rows, from the start or for a long time, waiting for that source would stall the
// watermark forever. The source then gets a claim: see source.claim.
func (g *Guard) doubt(s *suspect) {
	t := g.tracker
	isNew, src := t.known(s.source) == nil, t.source(s.source)
	if src.strays++; src.strays == 1 {
		src.strayedAt = g.front
	}
	persists := src.strays >= t.cfg.Confirm && (src.front == eventtime.MinTime || g.front > src.strayedAt.Add(g.limit()))
	if isNew || persists || src.claim != eventtime.MinTime {
		t.hearOf(src)
		t.stand(src, max(src.claim, marks.Behind(s.at, t.cfg.Strategy.delay)))
		t.settle()
	}
	g.suspect(suspect{src.name, s.at, s.punctuation, s.witness, s.key, s.label})
}

func (g *Guard) suspect(s suspect) {
	g.suspects = append(g.suspects, s)
	g.witnesses.add(&s, g.tracker.cfg.Confirm)
}

// acquit discards the suspects as strays, because an event with a normal time has ended their run.
func (g *Guard) acquit() {
	if len(g.suspects) > 0 {
		g.strays.add(g.witnesses.events)
		g.dismiss()
	}
}

func (g *Guard) dismiss() {
	g.suspects, g.witnesses = g.suspects[:0], witnesses{keys: g.witnesses.keys[:0], sources: g.witnesses.sources[:0]}
}

// proven reports whether the suspects confirm that time has jumped.
func (g *Guard) proven() bool {
	confirm, w := g.tracker.cfg.Confirm, &g.witnesses
	if len(g.suspects) < confirm || len(g.suspects) >= mostInARow {
		return len(g.suspects) >= mostInARow
	}
	if len(w.keys)+w.heartbeats < confirm && slices.ContainsFunc(g.keys, func(key uint64) bool { return !slices.Contains(w.keys, key) }) {
		return false
	}
	if len(w.sources) == confirm {
		return true
	}
	for name, src := range g.tracker.sources {
		longGone := src.place == idle && src.front.Add(g.limit()) < g.front
		if src.front != eventtime.MinTime && !longGone && !slices.Contains(w.sources, name) {
			return false
		}
	}
	return true
}

// jump moves the stream to the earliest of the suspects' times, and checks them all again. It goes
// no further because the later ones may still be wrong.
func (g *Guard) jump() {
	g.endOpening()
	for again := len(g.suspects) >= mostInARow; len(g.suspects) > 0; again = true {
		suspects, times := slices.Clone(g.suspects), make([]eventtime.Time, len(g.suspects))
		for i := range suspects {
			times[i] = suspects[i].at
		}
		slices.Sort(times)
		if times = slices.Compact(times); again { // skip half, or a long run of long steps would take quadratic time
			times = times[len(times)/2:]
		}
		// Two long steps in a row set a new pace, such as one event a day.
		if g.pace.Step(times[0].Sub(g.front)); len(times) > 1 {
			g.pace.Step(times[1].Sub(times[0]))
		}
		g.front, g.keys = max(g.front, times[0]), g.keys[:0]
		g.dismiss()
		g.judgeAgain(suspects)
		if !g.proven() {
			return
		}
	}
}

func (g *Guard) judgeAgain(suspects []suspect) {
	for i := range suspects {
		s := &suspects[i]
		if g.far(s.at) {
			g.suspect(*s)
			continue
		}
		if g.acquit(); s.witness == drive.Event {
			g.proof = max(g.proof, s.at)
		}
		if g.tracker.known(s.source) != nil { // unless the source has left
			g.believe(s)
		}
	}
}
