package main

import (
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/windowtypes"
)

// warnOfTraps warns about flags that are valid, but probably do not do what the user meant.
func warnOfTraps(con *console, line *kong.Context) {
	given := map[string]int{}
	var windows []string
	var local *time.Location
	for _, step := range line.Path {
		if step.Flag == nil {
			continue
		}
		// Repeating a flag is a normal way to override it. But a user who repeats a column flag probably expects
		// both columns to count, as with --key.
		if given[step.Flag.Name]++; given[step.Flag.Name] == 2 && !step.Flag.IsCumulative() && step.Flag.PlaceHolder == "COL" {
			con.notef("warning: --%s is given more than once, and only the last counts%s", step.Flag.Name, adviceOnRepeats[step.Flag.Name])
		}
		if z, ok := step.Flag.Target.Interface().(zone); ok {
			local = z.Location
		} else if step.Flag.Name == "window" {
			windows, _ = step.Flag.Target.Interface().([]string)
		}
	}
	if given["source-idle"] > 0 && given["source"] == 0 {
		con.notef("warning: --source-idle does nothing without --source COL; for a quiet input, give --idle")
	}
	for _, text := range windows {
		if missesLocalDays(text, local) {
			con.notef("warning: the days of %s follow UTC; for those of --tz, give --window calendar:day", strings.TrimSpace(text))
		}
	}
}

var adviceOnRepeats = map[string]string{"time": `; to join a date and a time, give --let 't=date + " " + time' --time t`}

// missesLocalDays reports whether text defines tumbling windows of one UTC day, while local has other days.
func missesLocalDays(text string, local *time.Location) bool {
	window, err := windowtypes.Parse(text)
	if err != nil || local == nil {
		return false
	}
	_, winter := time.Date(2024, time.January, 1, 0, 0, 0, 0, local).Zone()
	_, summer := time.Date(2024, time.July, 1, 0, 0, 0, 0, local).Zone()
	s := shape.Ref(window).Shape()
	return winter|summer != 0 && s.Kind == shape.Regular && time.Duration(s.Size) == 24*time.Hour && s.Slide == s.Size && s.Offset == 0
}
