package run

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/slicer"
)

// Summary counts what became of a run's input.
type Summary struct {
	// Rejected includes the rows that could not be read.
	slicer.Outcomes
	Unreadable int64
	Rows       int64
	// Filtered counts the rows that --where left out, and Blanked the cells that --null-bad made missing.
	Filtered, Blanked int64
	// LatenessNeeded, in whole milliseconds, would have dropped nothing. It is 0 if nothing was dropped.
	LatenessNeeded time.Duration
	EmptyGapsCut   int64
	// FarAhead counts the events that were far ahead of the stream. The file and line are those of the first. The
	// file's name is empty if there is only one file, and the line is 0 with a watermark for each key.
	FarAhead, AheadLine int64
	AheadFile           string
	// Commonest describes the most frequent cause of skipped records. Remarks are decisions about the input that
	// the user may want to check.
	Commonest string
	Remarks   []string
}

func (r *runner) summary() Summary {
	stats := r.flow.Stats()
	stats.Rejected += r.unreadable
	needed := stats.LatenessNeeded
	if short := (time.Millisecond - needed%time.Millisecond) % time.Millisecond; needed <= eventtime.Forever-short {
		needed += short
	}
	s := Summary{stats.Outcomes, r.unreadable, r.written, r.filtered, r.blanked, needed, stats.EmptyGapsCut, stats.FarAhead, 0, "", r.causes.Commonest(), r.remarks}
	if s.FarAhead > 0 && !r.Watermark.PerKey {
		if s.AheadFile, s.AheadLine = r.Input.Locate(r.flow.FirstAhead()); !r.Input.Several() {
			s.AheadFile = ""
		}
	}
	return s
}

func (s Summary) events() int64 { return s.Total() + s.Filtered }

// String returns the summary as a few lines for a person.
func (s Summary) String() string {
	text := fmt.Sprintf("%s: %d on_time, %d late, %d partly_dropped, %d dropped, %d rejected",
		plural(s.events(), "event"), s.OnTime, s.Late, s.PartlyDropped, s.Dropped, s.Rejected)
	if s.Unreadable > 0 {
		text += fmt.Sprintf(" (%d unreadable)", s.Unreadable)
	}
	if s.Duplicate > 0 {
		text += fmt.Sprintf(", %d duplicate", s.Duplicate)
	}
	if s.Filtered > 0 {
		text += fmt.Sprintf(", %d filtered", s.Filtered)
	}
	text += "; " + plural(s.Rows, "row")
	if s.Commonest != "" {
		text += "\n" + s.Commonest
	}
	for _, remark := range s.Remarks {
		text += "\n" + remark
	}
	if s.Blanked > 0 {
		text += "\n" + plural(s.Blanked, "cell") + " could not be read, and counted as missing"
	}
	if s.FarAhead > 0 {
		text += "\n" + s.describeAhead()
	}
	if lateness := s.suggestion(); lateness != "" {
		text += "\n--lateness " + lateness + " would have dropped nothing"
	} else if s.Dropped+s.PartlyDropped > 0 {
		text += "\nsome events were more than " + eventtime.FormatDuration(plain.MostLateness) + " behind the watermark, so a clock may be wrong; --dropped FILE lists them"
	}
	if s.EmptyGapsCut > 0 {
		text += "\n" + plural(s.EmptyGapsCut, "run") + " of empty windows went past --max-empty, and only that many of each were printed"
	}
	return text
}

// suggestion returns the lateness that would have dropped nothing, if there is one worth having.
func (s Summary) suggestion() string {
	if s.Dropped+s.PartlyDropped == 0 || s.LatenessNeeded > plain.MostLateness {
		return ""
	}
	return eventtime.FormatDuration(s.LatenessNeeded)
}

func (s Summary) describeAhead() string {
	if s.AheadLine == 0 {
		return plural(s.FarAhead, "event") + " came far ahead of the same key's others; such an event counts in its own windows, and does not move the watermark"
	}
	where := fmt.Sprint("on line ", s.AheadLine)
	if s.AheadFile != "" {
		where += " of " + plain.Safe(s.AheadFile)
	}
	if s.FarAhead == 1 {
		return "1 event was far ahead of the stream, " + where + "; it counts in its own windows, and did not move the watermark"
	}
	return fmt.Sprintf("%d events were far ahead of the stream, the first %s; they count in their own windows, and did not move the watermark", s.FarAhead, where)
}

// MarshalJSON returns the summary as one object.
func (s Summary) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Events         int64    `json:"events"`
		OnTime         int64    `json:"on_time"`
		Late           int64    `json:"late"`
		PartlyDropped  int64    `json:"partly_dropped"`
		Dropped        int64    `json:"dropped"`
		Rejected       int64    `json:"rejected"`
		Duplicate      int64    `json:"duplicate,omitempty"`
		Filtered       int64    `json:"filtered,omitempty"`
		Unreadable     int64    `json:"unreadable"`
		Blanked        int64    `json:"unreadable_cells,omitempty"`
		Rows           int64    `json:"rows"`
		LatenessNeeded string   `json:"lateness_needed,omitempty"`
		EmptyGapsCut   int64    `json:"empty_gaps_cut,omitempty"`
		FarAhead       int64    `json:"far_ahead,omitempty"`
		AheadFile      string   `json:"first_far_ahead_file,omitempty"`
		AheadLine      int64    `json:"first_far_ahead_line,omitempty"`
		Commonest      string   `json:"commonest_bad_row,omitempty"`
		Remarks        []string `json:"remarks,omitempty"`
	}{s.events(), s.OnTime, s.Late, s.PartlyDropped, s.Dropped, s.Rejected, s.Duplicate, s.Filtered, s.Unreadable, s.Blanked, s.Rows, s.suggestion(), s.EmptyGapsCut, s.FarAhead, s.AheadFile, s.AheadLine, s.Commonest, s.Remarks})
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
