package windowtypes

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

var errMachineZone = errors.New("the machine's own zone would make results depend on the machine: name one, such as Europe/Berlin")

func isMachineZone(zone *time.Location) bool {
	name := zone.String()
	return zone == time.Local || name == "Local" || strings.HasSuffix(strings.ToLower(name), "localtime")
}

// zoneSuffix names a fixed zone by its offset, because the name given to
// time.FixedZone need not identify it.
func zoneSuffix(zone *time.Location) string {
	epoch := time.Unix(0, 0).In(zone)
	since, until := epoch.ZoneBounds()
	_, offset := epoch.Zone()
	switch {
	case isMachineZone(zone) || !since.IsZero() || !until.IsZero():
		return "@" + zone.String()
	case offset == 0:
		return ""
	}
	sign := '+'
	if offset < 0 {
		sign, offset = '-', -offset
	}
	text := fmt.Sprintf("@%c%02d:%02d", sign, offset/hourSeconds, offset/60%60)
	if offset%60 != 0 {
		text += fmt.Sprintf(":%02d", offset%60)
	}
	return text
}

func parseZone(text string) (*time.Location, error) {
	for _, layout := range []string{"-07:00", "-07:00:00", "-0700", "-07"} {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			if _, offset := t.Zone(); max(offset, -offset) < daySeconds {
				return time.FixedZone("", offset), nil
			}
		}
	}
	zone, err := time.LoadLocation(text)
	if err != nil || text == "" {
		return nil, fmt.Errorf("unknown time zone %q: want a name such as Europe/Berlin, or an offset such as +05:30", text)
	}
	return zone, nil
}
