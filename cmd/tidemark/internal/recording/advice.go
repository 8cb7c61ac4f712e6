package recording

import (
	"slices"

	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/watermark"
)

// Advice returns the JSON object that tune prints.
func (o Output) Advice(a *simulator.Advice[Key]) Object {
	marks, t, outliers := a.Watermark, a.Trust, o.outliers(a.Outliers)
	kept := completeness(a.Events+a.SetAside, a.Cost.Dropped)
	return slices.Concat(settings(a.Settings), Object{
		unlessZero("per_key", marks.PerKey), unlessZero("source_idle", duration(marks.SourceIdle)),
		unlessZero("max_ahead", duration(marks.MaxAhead)), unlessZero("max_ahead_of_clock", duration(marks.MaxAheadOfClock)), {"flags", a.Flags()},
		{"target", a.Target}, {"completeness", kept}, {"events", a.Events}, {"late", a.Late}, {"dropped", a.Cost.Dropped},
		{"set_aside", a.SetAside}, {"lost", a.Lost}, {"rejected", a.Rejected},
	}, o.leftOut(), Object{
		unlessZero("far_ahead", a.FarAhead), {"clocks", each(a.Clocks, clock)}, {"outliers", outliers},
		{"trades", each(a.Trades, func(t simulator.Trade) Object {
			return append(trade(t.Settings, completeness(a.Events, t.Late), t.Late), field{"wait_mean", duration(t.Wait)})
		})},
		{"safe_delay", duration(a.Safe.Delay)}, {"safe_lateness", duration(a.Safe.Lateness)},
		unlessZero("safe_source_idle", duration(a.Safe.SourceIdle)), {"safe_late", a.Safe.Late},
		{"safe_trade", slices.Concat(trade(a.Settings, kept, a.Cost.Dropped), waits("wait", a.Cost.Wait), Object{
			{"peak_slices", a.Cost.PeakSlices}, {"revisions", a.Cost.Revisions}, {"peak_slices_with_lateness", a.Cost.PeakSlicesWithLateness},
		})},
		{"safe_outliers", outliers}, {"out_of_order", a.OutOfOrder}, {"max_disorder", duration(a.Disorder)},
		{"trust", Object{
			{"too_short", t.TooShort}, {"events_needed", t.EventsNeeded}, {"span", duration(t.Span)}, {"span_needed", duration(t.SpanNeeded)},
			{"parts", each(t.Parts, func(p simulator.Part) Object {
				return append(settings(p.Settings), Object{{"rest", p.Rest}, {"late", p.Late}, {"beyond_lateness", p.Beyond}}...)
			})},
		}},
		{"strategies", each(a.Candidates, candidate)},
		{"warnings", each(o.File.WarningsFor(o.Config), func(w simulator.Warning) Object { return Object{{"kind", w.Kind}, {"text", w.Text}} })},
	})
}

func settings(s simulator.Settings) Object {
	return Object{{"delay", duration(s.Delay)}, {"lateness", duration(s.Lateness)}}
}

func completeness(events, dropped int64) float64 { return float64(events-dropped) / float64(events) }

func trade(s simulator.Settings, kept float64, dropped int64) Object {
	return slices.Concat(Object{{"watermark", watermark.Bounded(s.Delay).String()}}, settings(s), Object{{"completeness", kept}, {"dropped", dropped}})
}

func clock(c simulator.Clock[Key]) Object {
	return Object{onlyIf(!c.OfSource, "key", c.Key), onlyIf(c.OfSource, "source", c.Source), {"offset", duration(c.Offset)}, {"events", c.Events}}
}

func candidate(c simulator.Candidate) Object {
	return Object{
		{"watermark", c.Strategy.String()}, {"by_source", c.BySource}, unlessZero("source_idle", duration(c.SourceIdle)), unlessZero("per_key", c.PerKey),
		{"lateness", duration(c.Lateness)}, {"late", c.Late}, unlessZero("lost", c.Lost),
		{"wait_mean", duration(c.Wait)}, {"wait_max", duration(c.LongestWait)}, {"recommended", c.Recommended},
	}
}

func (o Output) outliers(few *simulator.Outliers[Key]) Object {
	if few == nil {
		return nil
	}
	return Object{{"events", each(few.Events, o.event)}, {"ahead", few.Ahead}, {"without", settings(few.Without)}}
}

// Port returns the fields that tune --for adds.
func (o Output) Port(system string, p *simulator.Port) Object {
	setup := func(s simulator.Setup) Object {
		return append(settings(s.Settings), field{"watermark", s.Watermark}, field{"windows", each(s.Windows, func(w simulator.PortedWindow) Object {
			return Object{{"window", o.window(w.Window)}, {"code", w.Code}, {"dropped", w.Dropped}, {"partly_dropped", w.PartlyDropped}}
		})})
	}
	return Object{{"for", Object{{"system", system}, {"all", setup(p.All)}, {"target", setup(p.Target)}}}}
}
