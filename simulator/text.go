package simulator

import (
	"slices"

	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/simulator/internal/prose"
)

// Each finding has a method told, which hands it to package prose.

// String returns the verdict and its grounds, laid out for a terminal.
func (s *Summary[K, R]) String() string { return s.told().Document().String() }

// String says whether late data changed the ranking, laid out for a terminal.
func (r *Ranking[K]) String() string { return r.told().Document().String() }

// String tells the story, laid out for a terminal.
func (e *Explanation[K]) String() string { return e.told().Document().String() }

// String returns the safe advice and its grounds, laid out for a terminal.
func (a *Advice[K]) String() string { return a.told().Document().String() }

// String returns the settings to paste and their grounds, laid out for a terminal.
func (p *Port) String() string { return p.document.String() }

func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func (c Config) told(arrivals bool) prose.Job {
	return prose.Job{
		Strategy: c.Watermark.Strategy, PerKey: c.Watermark.PerKey, Lateness: c.Operator.Lateness, EvictAfter: c.Operator.EvictAfter, AlertAfter: c.AlertAfter,
		MaxAhead: c.Watermark.MaxAhead, MaxAheadOfClock: c.Watermark.MaxAheadOfClock, Zone: c.Zone, Arrivals: arrivals,
	}
}

func (e Event[K]) told() prose.Event {
	return prose.Event{Key: prose.KeyText(e.Key), Line: e.Line, Time: e.Time, Arrival: e.Arrival}
}

func (s *Summary[K, R]) told() *prose.Replay {
	return &prose.Replay{
		Job: s.cfg.told(s.arrivals), Outcomes: s.Outcomes, LatenessNeeded: s.LatenessNeeded, Ahead: prose.Ahead{Events: s.FarAhead, Line: s.FirstAheadLine},
		Windows: s.Windows, Missing: s.Missing, Extra: s.Extra, First: s.First.told(), Final: s.Final.told(),
		Corrections: s.Corrections, Retractions: s.Retractions, PeakKeys: s.PeakKeys, PeakSlices: s.PeakSlices,
		Early: s.Early, Returns: s.Returns, Alerts: each(s.Alerts, Alert[K].told),
		Worst: each(s.Worst, WrongWindow[K, R].told), Latest: each(s.Latest, LateKey[K].told), Ranking: s.Ranking.told(),
		Keys: s.keys, Moved: s.sketch != nil && s.sketch.HasWatermark(), Rejection: s.rejected, Culprit: s.culprit,
	}
}

func (a Alert[K]) told() prose.Alert {
	return prose.Alert{Key: prose.KeyText(a.Key), Since: a.Since, At: a.At, Until: a.Until}
}

func (a Accuracy) told() prose.Accuracy {
	return prose.Accuracy{Wrong: a.Wrong, MedianError: a.MedianError, MaxError: a.MaxError, Wait: prose.Waits(a.Wait)}
}

func (w WrongWindow[K, R]) told() prose.WrongWindow {
	figure, final, truth := furthestOff(figuresOf(w.Final), figuresOf(w.True), w.Missing)
	return prose.WrongWindow{Window: w.Window, Start: w.Start, Key: prose.KeyText(w.Key), Figure: figure, Final: final, True: truth}
}

func (k LateKey[K]) told() prose.LateKey {
	return prose.LateKey{Key: prose.KeyText(k.Key), Events: k.Events, Late: k.Late, Dropped: k.Dropped, Behind: k.Behind}
}

func (r *Ranking[K]) told() *prose.Ranking {
	if r == nil {
		return nil
	}
	return &prose.Ranking{N: r.N, Windows: r.Windows, FirstWrong: r.FirstWrong, FinalWrong: r.FinalWrong, Wrong: each(r.Wrong, WrongRanking[K].told)}
}

func (w WrongRanking[K]) told() prose.WrongRanking {
	same := 0
	for same < min(len(w.Final), len(w.True)) && w.Final[same] == w.True[same] {
		same++
	}
	return prose.WrongRanking{Window: w.Window, Start: w.Start, Rank: same + 1, Final: each(w.Final[same:], prose.KeyText), True: each(w.True[same:], prose.KeyText)}
}

func (e *Explanation[K]) told() *prose.Explanation {
	told := &prose.Explanation{
		Job: e.cfg.told(e.arrivals), Event: e.Event.told(), Position: e.Position, Outcome: e.Outcome, Err: e.Err,
		Met: e.Met, Evicted: e.Evicted, Shortfall: e.Shortfall, Dedupes: e.geometry.Rules.IDs,
		Fates: each(e.Fates, func(f Fate) prose.Fate {
			return prose.Fate{Window: f.Window, Took: prose.WindowRun(f.Took), Missed: prose.WindowRun(f.Missed), Refused: f.Refused, InOrder: e.geometry.InOrder(shape.Ref(f.Window).Shape())}
		}),
	}
	if e.Mover != nil {
		told.Mover = new(e.Mover.told())
	}
	return told
}

func (a *Advice[K]) told() *prose.Advice {
	return &prose.Advice{
		Job: a.cfg.told(a.arrivals), Warnings: each(a.warnings, func(w Warning) string { return w.Text }),
		Target: a.Target, Events: a.Events, Rejected: a.Rejected, Ahead: prose.Ahead{Events: a.FarAhead, Line: a.FirstAheadLine}, Fitted: prose.Settings(a.Settings), Safe: a.Safe.told(),
		Candidates: each(a.Candidates, func(c Candidate) prose.Candidate { return prose.Candidate(c) }),
		Trades:     each(a.Trades, Trade.told), Adaptive: a.Adaptive.told(), Sourced: a.sourced,
		Counts:  slices.ContainsFunc(a.geometry.Shapes, func(s *shape.Shape) bool { return s.Kind == shape.Count }),
		InOrder: slices.ContainsFunc(a.geometry.Shapes, a.geometry.InOrder),
	}
}

func (s Safe[K]) told() prose.Safe {
	return prose.Safe{
		Settings: prose.Settings(s.Settings), SourceIdle: s.SourceIdle, Disorder: s.Disorder, Late: s.Late, OutOfOrder: s.OutOfOrder,
		Trade: s.Trade.told(), Outliers: s.Outliers.told(), Trust: s.Trust.told(),
	}
}

func (t Trade) told() prose.Trade {
	return prose.Trade{
		Strategy: t.Strategy, Settings: prose.Settings{Delay: t.Delay, Lateness: t.Lateness}, Dropped: t.Dropped, Revisions: t.Revisions,
		Wait: prose.Waits(t.Wait), PeakSlices: t.PeakSlices, PeakSlicesWithLateness: t.PeakSlicesWithLateness,
	}
}

func (o *Outliers[K]) told() *prose.Outliers {
	if o == nil {
		return nil
	}
	return &prose.Outliers{Lines: each(o.Events, func(e Event[K]) int64 { return e.Line }), Ahead: o.Ahead, By: o.By, Without: prose.Settings(o.Without)}
}

func (t Trust) told() prose.Trust {
	parts := each(t.Parts, func(p Part) prose.Part {
		return prose.Part{Settings: prose.Settings(p.Settings), Rest: p.Rest, Late: p.Late, Beyond: p.Beyond}
	})
	return prose.Trust{Parts: parts, Span: t.Span, SpanNeeded: t.SpanNeeded, EventsNeeded: t.EventsNeeded, TooShort: t.TooShort}
}

func (s Setup) told(p *porter) prose.Setup {
	windows := each(s.Windows, func(w PortedWindow) prose.PortedWindow { return prose.PortedWindow(w) })
	return prose.Setup{Settings: p.settings(s.Settings), Watermark: s.Watermark, Windows: windows}
}
