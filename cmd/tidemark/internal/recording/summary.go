package recording

import (
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/simulator"
)

// Summary is what replay prints.
type Summary struct {
	Events         int64     `json:"events"`
	OnTime         int64     `json:"on_time"`
	Late           int64     `json:"late"`
	PartlyDropped  int64     `json:"partly_dropped"`
	Dropped        int64     `json:"dropped"`
	Rejected       int64     `json:"rejected"`
	Duplicate      *int64    `json:"duplicate,omitzero"`
	Unreadable     int64     `json:"unreadable"`
	Blanked        int64     `json:"unreadable_cells,omitzero"`
	Filtered       int64     `json:"filtered,omitzero"`
	LatenessNeeded *duration `json:"lateness_needed,omitempty"`
	FarAhead       int64     `json:"far_ahead,omitzero"`
	FirstAheadLine int64     `json:"first_far_ahead_line,omitzero"`

	Windows        int64   `json:"windows"`
	WindowsWrong   int64   `json:"windows_wrong"`
	WindowsMissing int64   `json:"windows_missing"`
	WindowsExtra   int64   `json:"windows_extra"`
	ErrorMedian    float64 `json:"error_median"`
	ErrorMax       float64 `json:"error_max"`

	FirstWrong       int64   `json:"first_wrong"`
	FirstErrorMedian float64 `json:"first_error_median"`
	FirstErrorMax    float64 `json:"first_error_max"`

	FirstWaitMedian *duration `json:"first_wait_median"`
	FirstWaitP99    *duration `json:"first_wait_p99"`
	FirstWaitMax    *duration `json:"first_wait_max"`
	FinalWaitMedian *duration `json:"final_wait_median"`
	FinalWaitP99    *duration `json:"final_wait_p99"`
	FinalWaitMax    *duration `json:"final_wait_max"`

	Corrections int64 `json:"corrections"`
	Retractions int64 `json:"retractions"`
	PeakKeys    int   `json:"peak_keys"`
	PeakSlices  int   `json:"peak_slices"`

	PerKey     bool    `json:"per_key,omitzero"`
	Early      int64   `json:"early,omitzero"`
	Returns    int64   `json:"returns_after_eviction,omitzero"`
	AlertCount *int    `json:"alerts,omitzero"`
	Alerts     []alert `json:"silences,omitzero"`

	WorstWindows []wrongWindow `json:"worst_windows"`
	LatestKeys   []lateKey     `json:"latest_keys"`
	Rankings
}

// Rankings are the fields that come with --top.
type Rankings struct {
	Count        *int64         `json:"rankings,omitzero"`
	FinalWrong   *int64         `json:"rankings_wrong,omitzero"`
	WrongAtFirst *int64         `json:"first_rankings_wrong,omitzero"`
	Wrong        []wrongRanking `json:"wrong_rankings,omitzero"`
}

type wrongRanking struct {
	Window string `json:"window"`
	Start  string `json:"start"`
	End    string `json:"end"`
	First  []Key  `json:"first"`
	Final  []Key  `json:"final"`
	True   []Key  `json:"true"`
}

// Rankings converts r, which may be nil.
func (o Output) Rankings(r *simulator.Ranking[Key]) Rankings {
	if r == nil {
		return Rankings{}
	}
	return Rankings{&r.Windows, &r.FinalWrong, &r.FirstWrong, each(r.Wrong, func(w simulator.WrongRanking[Key]) wrongRanking {
		return wrongRanking{o.window(w.Window), o.time(w.Start), o.time(w.End), w.First, w.Final, w.True}
	})}
}

type wrongWindow struct {
	Window string  `json:"window"`
	Key    Key     `json:"key"`
	Start  string  `json:"start"`
	End    string  `json:"end"`
	First  Values  `json:"first"`
	Final  Values  `json:"final"`
	True   Values  `json:"true"`
	Error  float64 `json:"error"`
}

type alert struct {
	Key   Key     `json:"key"`
	Since string  `json:"since"`
	At    string  `json:"alert_at"`
	Until *string `json:"until"`
}

func (o Output) alert(a simulator.Alert[Key]) alert {
	out := alert{Key: a.Key, Since: o.time(a.Since), At: o.time(a.At)}
	if a.Until != 0 {
		out.Until = new(o.time(a.Until))
	}
	return out
}

type lateKey struct {
	Key     Key      `json:"key"`
	Events  int64    `json:"events"`
	Late    int64    `json:"late"`
	Dropped int64    `json:"dropped"`
	Behind  duration `json:"behind"`
}

// Summary converts s.
func (o Output) Summary(s *simulator.Summary[Key, Values]) Summary {
	out := Summary{
		Events: s.Total() + o.File.Filtered, OnTime: s.OnTime, Late: s.Late, PartlyDropped: s.PartlyDropped, Dropped: s.Dropped,
		Rejected: s.Rejected, Unreadable: o.File.Unreadable, Blanked: o.File.Blanked, Filtered: o.File.Filtered,
		FarAhead: s.FarAhead, FirstAheadLine: s.FirstAheadLine,
		Windows: s.Windows, WindowsWrong: s.Final.Wrong, WindowsMissing: s.Missing, WindowsExtra: s.Extra,
		ErrorMedian: s.Final.MedianError, ErrorMax: s.Final.MaxError,
		FirstWrong: s.First.Wrong, FirstErrorMedian: s.First.MedianError, FirstErrorMax: s.First.MaxError,
		Corrections: s.Corrections, Retractions: s.Retractions, PeakKeys: s.PeakKeys, PeakSlices: s.PeakSlices,
		PerKey: o.Config.Watermark.PerKey, Early: s.Early, Returns: s.Returns, Rankings: o.Rankings(s.Ranking),
		WorstWindows: each(s.Worst, func(w simulator.WrongWindow[Key, Values]) wrongWindow {
			return wrongWindow{o.window(w.Window), w.Key, o.time(w.Start), o.time(w.End), w.First, w.Final, w.True, w.Error}
		}),
		LatestKeys: each(s.Latest, func(k simulator.LateKey[Key]) lateKey {
			return lateKey{k.Key, k.Events, k.Late, k.Dropped, duration(k.Behind)}
		}),
	}
	if column.Ref[Row, Values](o.File.Function).Recipe().Rules.IDs {
		out.Duplicate = &s.Duplicate
	}
	if o.Config.AlertAfter > 0 {
		out.AlertCount, out.Alerts = new(len(s.Alerts)), each(s.Alerts, o.alert)
	}
	if s.LatenessNeeded > 0 {
		out.LatenessNeeded = new(duration(s.LatenessNeeded))
	}
	out.FirstWaitMedian, out.FirstWaitP99, out.FirstWaitMax = waits(s.First.Wait)
	out.FinalWaitMedian, out.FinalWaitP99, out.FinalWaitMax = waits(s.Final.Wait)
	return out
}

// Explanation is what replay --explain prints.
type Explanation struct {
	eventFields
	Position  int          `json:"position"`
	Outcome   string       `json:"outcome"`
	Reason    string       `json:"reason,omitempty"`
	Watermark string       `json:"watermark"`
	MovedBy   *eventFields `json:"moved_by"`
	Evicted   bool         `json:"evicted,omitzero"`
	Windows   []fate       `json:"windows"`
	Shortfall duration     `json:"shortfall"`
}

type fate struct {
	Window  string `json:"window"`
	Refused bool   `json:"refused"`
	Took    *span  `json:"took"`
	Missed  *span  `json:"missed"`
}

type span struct {
	Windows int64     `json:"windows"`
	First   [2]string `json:"first"`
	Last    [2]string `json:"last"`
}

// Explanation converts e.
func (o Output) Explanation(e *simulator.Explanation[Key]) Explanation {
	out := Explanation{
		eventFields: o.event(e.Event), Position: e.Position, Outcome: e.Outcome.String(),
		Watermark: o.time(e.Met), Evicted: e.Evicted, Shortfall: duration(e.Shortfall),
		Windows: each(e.Fates, func(f simulator.Fate) fate {
			return fate{o.window(f.Window), f.Refused, o.span(f.Took), o.span(f.Missed)}
		}),
	}
	if e.Err != nil {
		out.Reason = e.Err.Error()
	}
	if e.Mover != nil {
		out.MovedBy = new(o.event(*e.Mover))
	}
	return out
}

func (o Output) span(s simulator.WindowRun) *span {
	if s.Windows == 0 {
		return nil
	}
	return &span{s.Windows, [2]string{o.time(s.First.Start), o.time(s.First.End)}, [2]string{o.time(s.Last.Start), o.time(s.Last.End)}}
}
