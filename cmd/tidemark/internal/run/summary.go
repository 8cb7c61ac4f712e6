package run

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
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
}

func (r *runner) summary() Summary {
	stats := r.flow.Stats()
	stats.Rejected += r.unreadable
	needed := stats.LatenessNeeded
	if short := (time.Millisecond - needed%time.Millisecond) % time.Millisecond; needed <= eventtime.Forever-short {
		needed += short
	}
	return Summary{stats.Outcomes, r.unreadable, r.written, r.filtered, r.blanked, needed, stats.EmptyGapsCut}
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
	if s.Blanked > 0 {
		text += "\n" + plural(s.Blanked, "cell") + " could not be read, and counted as missing"
	}
	if s.Dropped+s.PartlyDropped > 0 {
		text += "\n--lateness " + eventtime.FormatDuration(s.LatenessNeeded) + " would have dropped nothing"
	}
	if s.EmptyGapsCut > 0 {
		text += "\n" + plural(s.EmptyGapsCut, "run") + " of empty windows went past --max-empty, and only that many of each were printed"
	}
	return text
}

// MarshalJSON returns the summary as one object.
func (s Summary) MarshalJSON() ([]byte, error) {
	var lateness string
	if s.Dropped+s.PartlyDropped > 0 {
		lateness = eventtime.FormatDuration(s.LatenessNeeded)
	}
	return json.Marshal(struct {
		Events         int64  `json:"events"`
		OnTime         int64  `json:"on_time"`
		Late           int64  `json:"late"`
		PartlyDropped  int64  `json:"partly_dropped"`
		Dropped        int64  `json:"dropped"`
		Rejected       int64  `json:"rejected"`
		Duplicate      int64  `json:"duplicate,omitempty"`
		Filtered       int64  `json:"filtered,omitempty"`
		Unreadable     int64  `json:"unreadable"`
		Blanked        int64  `json:"unreadable_cells,omitempty"`
		Rows           int64  `json:"rows"`
		LatenessNeeded string `json:"lateness_needed,omitempty"`
		EmptyGapsCut   int64  `json:"empty_gaps_cut,omitempty"`
	}{s.events(), s.OnTime, s.Late, s.PartlyDropped, s.Dropped, s.Rejected, s.Duplicate, s.Filtered, s.Unreadable, s.Blanked, s.Rows, lateness, s.EmptyGapsCut})
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
