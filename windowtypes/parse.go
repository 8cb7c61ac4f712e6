package windowtypes

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/zones"
)

// Parse reads a definition from one of these text forms:
//
//	tumbling:SIZE[+OFFSET]         or just SIZE
//	sliding:SIZE/SLIDE[+OFFSET]
//	cumulative:SIZE/STEP[+OFFSET]
//	calendar:UNIT[+OFFSET][@ZONE]  UNIT is hour, day, week, month, quarter or year
//	session:GAP[/MAX]
//	trailing:LENGTH
//	count:N[/M]                    N events, with a new window every M
//	band:START/END                 in RFC 3339, or -inf and +inf
//
// Durations are read by [eventtime.ParseDuration]. An offset may be negative, as in tumbling:1d-8h.
// A zone is a name that time.LoadLocation knows, or a UTC offset such as +05:30. If your program
// may run on a system without zone data, import time/tzdata.
//
// Any error wraps slicer.ErrConfig.
func Parse(text string) (Definition, error) {
	d, err := parse(strings.TrimSpace(text))
	if err == nil {
		err = d.shape().Err
	}
	if err != nil {
		return Definition{}, fault.AsConfig(fmt.Errorf("window %q: %w", text, err))
	}
	return d, nil
}

// MarshalText returns the text form, which is also d's form in JSON.
func (d Definition) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads the text form, as [Parse] does.
func (d *Definition) UnmarshalText(text []byte) (err error) {
	*d, err = Parse(string(text))
	return err
}

func parse(text string) (Definition, error) {
	kind, args, found := strings.Cut(text, ":")
	if !found {
		kind, args = "tumbling", text
	}
	switch kind {
	case "tumbling":
		return withOffset(args, parseTumbling)
	case "sliding":
		return withOffset(args, parseSliding)
	case "cumulative":
		return withOffset(args, parseCumulative)
	case "calendar":
		return parseCalendar(args)
	case "session":
		return parseSession(args)
	case "trailing":
		length, err := eventtime.ParseDuration(args)
		return Trailing(length), err
	case "count":
		return parseCount(args)
	case "band":
		return parseBand(args)
	}
	return Definition{}, fmt.Errorf("unknown kind %q: want tumbling, sliding, cumulative, calendar, session, trailing, count or band", kind)
}

func withOffset(args string, parse func(string) (Definition, error)) (Definition, error) {
	sign := strings.LastIndexAny(args, "+-")
	if sign <= 0 || args[sign-1] == '/' {
		return parse(args)
	}
	d, err := parse(args[:sign])
	if err != nil {
		return d, err
	}
	offset, err := eventtime.ParseDuration(args[sign:])
	return d.Offset(offset), err
}

func parseTumbling(args string) (Definition, error) {
	if strings.Contains(args, "/") {
		return Definition{}, errors.New("a window with a slide is written sliding:SIZE/SLIDE")
	}
	size, err := eventtime.ParseDuration(args)
	return Tumbling(size), err
}

func parseSliding(args string) (Definition, error) {
	size, slide, err := parsePair(args, "sliding:SIZE/SLIDE", eventtime.ParseDuration)
	return Sliding(size, slide), err
}

func parseCumulative(args string) (Definition, error) {
	size, step, err := parsePair(args, "cumulative:SIZE/STEP", eventtime.ParseDuration)
	return Cumulative(size, step), err
}

func parseSession(args string) (Definition, error) {
	if !strings.Contains(args, "/") {
		gap, err := eventtime.ParseDuration(args)
		return Session(gap), err
	}
	gap, longest, err := parsePair(args, "session:GAP/MAX", eventtime.ParseDuration)
	return CappedSession(gap, longest), err
}

func parseCalendar(args string) (d Definition, err error) {
	name, zoneName, hasZone := strings.Cut(args, "@")
	var zone *time.Location
	if hasZone {
		if zone, err = zones.Parse(zoneName); err != nil {
			return d, err
		}
	}
	return withOffset(name, func(name string) (Definition, error) {
		for unit := Hour; unit.valid(); unit++ {
			if unit.String() == name {
				return Calendar(unit, zone), nil
			}
		}
		return d, errUnit
	})
}

func parseCount(args string) (Definition, error) {
	if !strings.Contains(args, "/") {
		args += "/" + args
	}
	size, slide, err := parsePair(args, "count:N[/M]", func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil {
			return 0, fmt.Errorf("%q is not a count of events", text)
		}
		return n, nil
	})
	return Count(size, slide), err
}

func parseBand(args string) (Definition, error) {
	start, end, err := parsePair(args, "band:START/END", parseBound)
	return Band(start, end), err
}

func parseBound(text string) (t eventtime.Time, err error) {
	err = t.UnmarshalText([]byte(text))
	return t, err
}

func parsePair[T any](args, form string, parse func(string) (T, error)) (first, second T, err error) {
	left, right, found := strings.Cut(args, "/")
	if !found {
		return first, second, errors.New("want " + form)
	}
	if first, err = parse(left); err == nil {
		second, err = parse(right)
	}
	return first, second, err
}
