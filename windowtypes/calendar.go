package windowtypes

import (
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/base/zones"
)

// Unit is a period of the local calendar.
type Unit uint8

// The units of [Calendar]. A week starts on Monday, and a quarter in January,
// April, July or October.
const (
	Hour Unit = iota + 1
	Day
	Week
	Month
	Quarter
	Year
)

const (
	hourSeconds = 3600
	daySeconds  = 24 * hourSeconds
)

var units = [...]struct {
	name    string
	seconds int64 // the usual length
}{
	Hour:    {"hour", hourSeconds},
	Day:     {"day", daySeconds},
	Week:    {"week", 7 * daySeconds},
	Month:   {"month", 30 * daySeconds},
	Quarter: {"quarter", 91 * daySeconds},
	Year:    {"year", 365 * daySeconds},
}

func (u Unit) valid() bool { return Hour <= u && u <= Year }

// String returns hour, day, week, month, quarter or year.
func (u Unit) String() string {
	if !u.valid() {
		return fmt.Sprintf("Unit(%d)", uint8(u))
	}
	return units[u].name
}

// Calendar returns windows that are the hours, days, weeks, months, quarters or years of local time
// in a zone. If zone is nil, they use each event's zone from tidemark.WithZone, or UTC if that
// option is not set. time.Local is not allowed, because the results would depend on the machine.
//
// The windows follow daylight saving time. A day or longer period starts when the local clock first
// reaches its midnight, or jumps past it. So a day may last 23 or 25 hours, and a date that the
// zone skipped has no window. An hour starts whenever the clock shows a full hour or jumps into
// another hour, so an hour that repeats gives two windows.
//
// [Definition.Offset] shifts the edges in local time. With an offset of six hours, a day starts at
// 06:00 all year. With an offset of minus one day, a week starts on Sunday.
//
// The zone's rules are looked up for each window, not for each event.
func Calendar(unit Unit, zone *time.Location) Definition {
	return define(calendar{unit: unit, zone: zone}.moved(0))
}

func (c calendar) moved(offset time.Duration) shape.Shape {
	s := shape.Shape{Kind: shape.Tiled, Text: "calendar:" + c.unit.String() + offsetText(offset), Moved: c.moved}
	if c.zone == nil {
		c.zone, s.In = time.UTC, func(zone *time.Location) *shape.Shape { return new(calendar{unit: c.unit, zone: zone}.moved(offset)) }
	}
	if name := zones.Name(c.zone); name != "UTC" {
		s.Text += "@" + name
	}
	switch c.shift = int64(offset / time.Second); {
	case !c.unit.valid():
		s.Err = errUnit
	case offset%time.Second != 0 || offset.Abs() > 366*24*time.Hour:
		s.Err = errors.New("the offset of a calendar window must be whole seconds, and at most 366 days")
	default:
		s.Size, s.Around, s.Err = eventtime.Unix(units[c.unit].seconds), c.around, zones.Check(c.zone)
	}
	return s
}

var errUnit = errors.New("the unit must be hour, day, week, month, quarter or year")

// calendar computes in whole seconds, as time zones do. In its methods, an instant is a Unix time.
// A wall time is the reading of the local clock minus shift, encoded as if it were UTC.
type calendar struct {
	unit  Unit
	zone  *time.Location
	shift int64
}

func (c calendar) around(t eventtime.Time) eventtime.Interval {
	bounds := c.period
	if c.unit == Hour {
		bounds = c.hour
	}
	start, end := bounds(t.Time().Unix())
	return eventtime.Interval{Start: eventtime.Unix(start), End: eventtime.Unix(end)}
}

func (c calendar) period(instant int64) (start, end int64) {
	year, month, day := time.Unix(c.wall(instant), 0).UTC().Date()
	months, days := 0, 1
	switch c.unit {
	case Week:
		sinceMonday := (time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Weekday() + 6) % 7
		day, days = day-int(sinceMonday), 7
	case Month:
		day, months, days = 1, 1, 0
	case Quarter:
		month, day, months, days = month-(month-1)%3, 1, 3, 0
	case Year:
		month, day, months, days = time.January, 1, 12, 0
	}
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	// If the clock was set back across midnight, it shows a period that has already ended, so the
	// instant belongs to the next one.
	for end = c.firstReaches(midnight.Unix()); end <= instant; end = c.firstReaches(midnight.Unix()) {
		start, midnight = end, midnight.AddDate(0, months, days)
	}
	return start, end
}

// firstReaches returns the first instant at which the local clock shows wall or later. It cannot
// use time.Date, which may pick either side of a skipped or repeated hour.
func (c calendar) firstReaches(wall int64) int64 {
	const longestJump = 26 * hourSeconds
	from := wall - c.offset(wall+c.shift) - longestJump
	for {
		due := max(from, wall-c.offset(from))
		jump, ok := c.jumpIn(from, due)
		if !ok {
			return due
		}
		from = jump
	}
}

func (c calendar) hour(instant int64) (start, end int64) {
	for start = instant; !c.startsHour(start); {
		before := start - 1
		start = before - pastHour(c.wall(before))
		if jump, ok := c.jumpIn(start, before); ok {
			start = jump
		}
	}
	for end = instant; end == instant || !c.startsHour(end); {
		from := end
		end = from + hourSeconds - pastHour(c.wall(from))
		if jump, ok := c.jumpIn(from, end); ok {
			end = jump
		}
	}
	return start, end
}

func (c calendar) startsHour(instant int64) bool {
	now, before := c.wall(instant), c.wall(instant-1)
	return pastHour(now) == 0 || now-pastHour(now) != before-pastHour(before)
}

func pastHour(wall int64) int64 { return (wall%hourSeconds + hourSeconds) % hourSeconds }

// jumpIn returns the instant in (from, to] at which the zone's UTC offset changes, if any. It uses
// binary search because Time.ZoneBounds is wrong on the last day of some leap years.
func (c calendar) jumpIn(from, to int64) (int64, bool) {
	first := c.offset(from)
	if c.offset(to) == first {
		return 0, false
	}
	return from + int64(sort.Search(int(to-from), func(i int) bool { return c.offset(from+int64(i)) != first })), true
}

func (c calendar) wall(instant int64) int64 { return instant + c.offset(instant) }

func (c calendar) offset(instant int64) int64 {
	_, offset := time.Unix(instant, 0).In(c.zone).Zone()
	return int64(offset) - c.shift
}
