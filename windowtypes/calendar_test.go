package windowtypes_test

import (
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/windowtypes"
)

var allUnits = []windowtypes.Unit{windowtypes.Hour, windowtypes.Day, windowtypes.Week, windowtypes.Month, windowtypes.Quarter, windowtypes.Year}

var awkwardZones = []string{
	"Europe/Berlin", "America/Sao_Paulo", "America/Havana", "America/St_Johns", "America/Sitka", "Australia/Lord_Howe", "Pacific/Apia",
	"Pacific/Kwajalein", "Pacific/Chatham", "Asia/Kathmandu", "Asia/Manila", "Africa/Monrovia", "Africa/Casablanca", "Antarctica/Troll",
}

func around(t *testing.T, d windowtypes.Definition, at eventtime.Time) eventtime.Interval {
	t.Helper()
	windows := slices.Collect(d.Containing(at))
	if len(windows) != 1 {
		t.Fatalf("%v at %v: %v", d, at, windows)
	}
	return windows[0]
}

func TestKnownCalendarWindows(t *testing.T) {
	for _, c := range []struct{ why, window, start, length string }{
		{"clocks go forward", "day@Europe/Berlin", "2024-03-31T00:00:00+01:00", "23h"},
		{"clocks go back", "day@Europe/Berlin", "2024-10-27T00:00:00+02:00", "25h"},
		{"an hour that will repeat", "hour@Europe/Berlin", "2024-10-27T02:00:00+02:00", "1h"},
		{"its repeat", "hour@Europe/Berlin", "2024-10-27T02:00:00+01:00", "1h"},
		{"no midnight", "day@America/Sao_Paulo", "2017-10-15T01:00:00-02:00", "23h"},
		{"midnight becomes 23:00", "day@America/Sao_Paulo", "2018-02-17T00:00:00-02:00", "25h"},
		{"two midnights", "day@America/Havana", "2023-11-05T00:00:00-04:00", "25h"},
		{"00:01 becomes 23:01", "day@America/St_Johns", "2006-10-29T00:00:00-02:30", "25h"},
		{"half an hour back", "hour@Australia/Lord_Howe", "2024-04-07T01:00:00+11:00", "90m"},
		{"half an hour forward", "hour@Australia/Lord_Howe", "2024-10-06T02:30:00+11:00", "30m"},
		{"before the skipped day", "day@Pacific/Apia", "2011-12-29T00:00:00-10:00", "24h"},
		{"after the skipped day", "day@Pacific/Apia", "2011-12-31T00:00:00+14:00", "24h"},
		{"a week of six days", "week@Pacific/Apia", "2011-12-26T00:00:00-10:00", "6d"},
		{"local mean time, +00:53:28", "year@Europe/Berlin", "1799-12-31T23:06:32Z", "365d"},
		{"the last day of a leap year", "day@Europe/Berlin", "2196-12-31T00:00:00+01:00", "1d"},
		{"from 06:00, over a change", "day+6h@Europe/Berlin", "2024-03-30T06:00:00+01:00", "23h"},
		{"from a time that is skipped", "day+150m@Europe/Berlin", "2024-03-31T03:00:00+02:00", "23h30m"},
		{"from a time that repeats", "day+150m@Europe/Berlin", "2024-10-27T02:30:00+02:00", "25h"},
		{"from Sunday", "week-1d@America/New_York", "2024-11-03T00:00:00-04:00", "7d1h"},
		{"from the 15th", "month+14d", "2024-02-15T00:00:00Z", "29d"},
		{"no leap day", "month", "2100-02-01T00:00:00Z", "28d"},
		{"a quarter", "quarter@-08:00", "1969-10-01T00:00:00-08:00", "92d"},
	} {
		d, err := windowtypes.Parse("calendar:" + c.window)
		require.NoError(t, err)
		start, err := time.Parse(time.RFC3339, c.start)
		require.NoError(t, err)
		length, err := eventtime.ParseDuration(c.length)
		require.NoError(t, err)
		want := eventtime.Interval{Start: eventtime.FromTime(start), End: eventtime.FromTime(start.Add(length))}
		for _, at := range []eventtime.Time{want.Start, want.Start.Add(length / 40), want.Start.Add(length / 2), want.End - 1} {
			assert.Equal(t, want.String(), around(t, d, at).String(), c.why)
		}
	}
}

// label numbers the periods, by what the local clock shows.
func label(unit windowtypes.Unit, at eventtime.Time, zone *time.Location) int {
	local := at.Time().In(zone)
	year, month, _ := local.Date()
	switch unit {
	case windowtypes.Hour:
		return (year*400+local.YearDay())*24 + local.Hour()
	case windowtypes.Day:
		return year*400 + local.YearDay()
	case windowtypes.Week:
		year, week := local.ISOWeek()
		return year*60 + week
	case windowtypes.Month:
		return year*12 + int(month)
	case windowtypes.Quarter:
		return year*4 + int(month-1)/3
	}
	return year
}

// checkWindowsNear holds the windows round a time to the labels of their instants.
func checkWindowsNear(t *testing.T, unit windowtypes.Unit, zone *time.Location, at eventtime.Time) {
	t.Helper()
	d := windowtypes.Calendar(unit, zone)
	w := around(t, d, around(t, d, at).Start-1)
	for range 3 {
		own := label(unit, w.Start, zone)
		_, minute, second := w.Start.Time().In(zone).Clock()
		before := label(unit, w.Start-1, zone)
		ok := before < own || unit == windowtypes.Hour && (before != own || minute+second == 0)
		for _, inside := range []eventtime.Time{w.Start, w.Start + (w.End-w.Start)/2, w.End - 1, min(max(at, w.Start), w.End-1)} {
			shown := label(unit, inside, zone)
			ok = ok && around(t, d, inside) == w && (shown == own || shown < own && unit != windowtypes.Hour)
		}
		next := around(t, d, w.End)
		if !ok || next.Start != w.End {
			t.Fatalf("%v near %v: %v, then %v", d, at, w, next)
		}
		w = next
	}
}

func TestCalendarWindowsTileTimeAtEveryChangeOfOffset(t *testing.T) {
	for _, name := range awkwardZones {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		for at := utc(1800, 1, 1); at < utc(2201, 1, 1); {
			for _, unit := range allUnits {
				checkWindowsNear(t, unit, zone, at)
			}
			_, next := at.Time().In(zone).ZoneBounds()
			switch {
			case next.IsZero():
				at = eventtime.MaxTime
			case next.Year() == 2045: // only the same rule follows
				at = utc(2195, 1, 1)
			default:
				at = max(eventtime.FromTime(next), at.Add(time.Hour))
			}
		}
	}
}

func TestCalendarWindowsDoNotWrapAtTheLimits(t *testing.T) {
	zone, err := time.LoadLocation("Pacific/Apia")
	require.NoError(t, err)
	for _, unit := range allUnits {
		d := windowtypes.Calendar(unit, zone)
		first, last := around(t, d, eventtime.MinTime), around(t, d, eventtime.MaxTime-1)
		assert.Equal(t, first, around(t, d, first.End-1))
		assert.Equal(t, last, around(t, d, last.Start))
		assert.Equal(t, eventtime.MaxTime, last.End)
		assert.Greater(t, first.End, eventtime.MinTime+1)
	}
}

func FuzzCalendar(f *testing.F) {
	f.Add(uint8(0), uint8(0), int64(0))
	f.Fuzz(func(t *testing.T, unit, zoneNumber uint8, seconds int64) {
		zone, err := time.LoadLocation(awkwardZones[int(zoneNumber)%len(awkwardZones)])
		require.NoError(t, err)
		checkWindowsNear(t, allUnits[int(unit)%len(allUnits)], zone, eventtime.Unix(seconds%9e9))
	})
}
