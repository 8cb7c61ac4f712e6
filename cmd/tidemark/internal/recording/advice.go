package recording

import "github.com/tidemark/tidemark/simulator"

// Advice is what tune prints.
type Advice struct {
	settings
	Target       float64 `json:"target"`
	Completeness float64 `json:"completeness"`
	Events       int64   `json:"events"`
	Dropped      int64   `json:"dropped"`
	Rejected     int64   `json:"rejected"`
	Unreadable   int64   `json:"unreadable"`
	Blanked      int64   `json:"unreadable_cells,omitzero"`
	Filtered     int64   `json:"filtered,omitzero"`
	FarAhead     int64   `json:"far_ahead,omitzero"`
	// Trades ends with the adaptive strategy.
	Trades   []trade   `json:"trades"`
	Outliers *outliers `json:"outliers"`
	Holdout  *holdout  `json:"holdout"`
	// Rankings are those of the advised delay, with no lateness.
	Rankings

	PerKey       bool        `json:"per_key,omitzero"`
	SafeDelay    duration    `json:"safe_delay"`
	SafeLateness duration    `json:"safe_lateness"`
	SafeIdle     duration    `json:"safe_source_idle,omitzero"`
	SafeLate     int64       `json:"safe_late"`
	SafeTrade    trade       `json:"safe_trade"`
	SafeOutliers *outliers   `json:"safe_outliers"`
	OutOfOrder   int64       `json:"out_of_order"`
	MaxDisorder  duration    `json:"max_disorder"`
	Trust        trust       `json:"trust"`
	Strategies   []candidate `json:"strategies"`
	Warnings     []warning   `json:"warnings"`
	For          *Port       `json:"for,omitzero"`
}

type trust struct {
	TooShort     bool     `json:"too_short"`
	EventsNeeded int64    `json:"events_needed"`
	Span         duration `json:"span"`
	SpanNeeded   duration `json:"span_needed"`
	Parts        []part   `json:"parts"`
}

type part struct {
	settings
	Rest   int64 `json:"rest"`
	Late   int64 `json:"late"`
	Beyond int64 `json:"beyond_lateness"`
}

type candidate struct {
	Watermark   string   `json:"watermark"`
	BySource    bool     `json:"by_source"`
	SourceIdle  duration `json:"source_idle,omitzero"`
	Lateness    duration `json:"lateness"`
	Late        int64    `json:"late"`
	WaitMean    duration `json:"wait_mean"`
	WaitMax     duration `json:"wait_max"`
	Recommended bool     `json:"recommended"`
}

type warning struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

type settings struct {
	Delay    duration `json:"delay"`
	Lateness duration `json:"lateness"`
}

type trade struct {
	Watermark              string    `json:"watermark"`
	Delay                  *duration `json:"delay"`
	Completeness           float64   `json:"completeness"`
	Dropped                int64     `json:"dropped"`
	WaitMedian             *duration `json:"wait_median"`
	WaitP99                *duration `json:"wait_p99"`
	WaitMax                *duration `json:"wait_max"`
	PeakSlices             int       `json:"peak_slices"`
	Lateness               duration  `json:"lateness"`
	Revisions              int64     `json:"revisions"`
	PeakSlicesWithLateness int       `json:"peak_slices_with_lateness"`
}

type outliers struct {
	Events  []eventFields `json:"events"`
	Ahead   bool          `json:"ahead"`
	Without settings      `json:"without"`
}

type holdout struct {
	settings
	Completeness        float64 `json:"completeness"`
	Events              int64   `json:"events"`
	Dropped             int64   `json:"dropped"`
	DroppedWithLateness int64   `json:"dropped_with_lateness"`
}

func settingsOf(s simulator.Settings) settings {
	return settings{duration(s.Delay), duration(s.Lateness)}
}

func completeness(events, dropped int64) float64 { return float64(events-dropped) / float64(events) }

// Advice converts a.
func (o Output) Advice(a *simulator.Advice[Key]) Advice {
	safe, t := a.Safe, a.Safe.Trust
	out := Advice{
		settings: settingsOf(a.Settings), Target: a.Target, Completeness: completeness(a.Events, a.Dropped),
		Events: a.Events, Dropped: a.Dropped, Rejected: a.Rejected, Unreadable: o.File.Unreadable, Blanked: o.File.Blanked, Filtered: o.File.Filtered, FarAhead: a.FarAhead,
		Outliers: o.outliers(a.Outliers), SafeOutliers: o.outliers(safe.Outliers),
		PerKey: o.Config.Watermark.PerKey, SafeDelay: duration(safe.Delay), SafeLateness: duration(safe.Lateness), SafeIdle: duration(safe.SourceIdle), SafeLate: safe.Late,
		SafeTrade:  tradeOf(safe.Trade, a.Events, new(duration(safe.Delay))),
		OutOfOrder: safe.OutOfOrder, MaxDisorder: duration(safe.Disorder),
		Trust: trust{t.TooShort, t.EventsNeeded, duration(t.Span), duration(t.SpanNeeded), each(t.Parts, func(p simulator.Part) part {
			return part{settingsOf(p.Settings), p.Rest, p.Late, p.Beyond}
		})},
		Strategies: each(a.Candidates, func(c simulator.Candidate) candidate {
			return candidate{c.Strategy.String(), c.BySource, duration(c.SourceIdle), duration(c.Lateness), c.Late, duration(c.Wait), duration(c.LongestWait), c.Recommended}
		}),
		Warnings: each(o.File.WarningsFor(o.Config), func(w simulator.Warning) warning { return warning(w) }),
	}
	for _, t := range a.Trades {
		out.Trades = append(out.Trades, tradeOf(t, a.Events, new(duration(t.Delay))))
	}
	out.Trades = append(out.Trades, tradeOf(a.Adaptive, a.Events, nil))
	if h := a.Holdout; h != nil {
		out.Holdout = &holdout{settingsOf(h.Settings), completeness(h.Events, h.Dropped), h.Events, h.Dropped, h.DroppedWithLateness}
	}
	return out
}

func (o Output) outliers(few *simulator.Outliers[Key]) *outliers {
	if few == nil {
		return nil
	}
	return &outliers{each(few.Events, o.event), few.Ahead, settingsOf(few.Without)}
}

func tradeOf(t simulator.Trade, events int64, delay *duration) trade {
	out := trade{
		Watermark: t.Strategy.String(), Delay: delay, Completeness: completeness(events, t.Dropped), Dropped: t.Dropped, PeakSlices: t.PeakSlices,
		Lateness: duration(t.Lateness), Revisions: t.Revisions, PeakSlicesWithLateness: t.PeakSlicesWithLateness,
	}
	out.WaitMedian, out.WaitP99, out.WaitMax = waits(t.Wait)
	return out
}
