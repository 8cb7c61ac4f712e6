// Package zones reads and writes the names of time zones.
package zones

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidemark/tidemark/internal/base/codec"
)

var errMachine = errors.New("the machine's own zone would make results depend on the machine: name one, such as Europe/Berlin")

// Check refuses the machine's own zone.
func Check(zone *time.Location) error {
	if zone == time.Local {
		return errMachine
	}
	return checkName(zone.String())
}

func checkName(name string) error {
	if name = strings.ToLower(name); name == "local" || strings.HasSuffix(name, "localtime") {
		return errMachine
	}
	return nil
}

// Parse reads a name that time.LoadLocation knows, or an offset such as +05:30.
func Parse(text string) (*time.Location, error) {
	if err := checkName(text); err != nil {
		return nil, err
	}
	for _, layout := range []string{"-07:00", "-07:00:00", "-0700", "-07"} {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			if _, offset := t.Zone(); max(offset, -offset) < 24*3600 {
				return time.FixedZone(offsetName(offset), offset), nil
			}
		}
	}
	zone, err := time.LoadLocation(text)
	if err != nil || text == "" {
		return nil, fmt.Errorf("unknown time zone %q: want a name such as Europe/Berlin, or an offset such as +05:30", text)
	}
	return zone, nil
}

// Name returns a text that Parse reads as the same zone. A zone that never
// changes goes by its offset, because the name given to time.FixedZone need not
// identify it.
func Name(zone *time.Location) string {
	epoch := time.Unix(0, 0).In(zone)
	if since, until := epoch.ZoneBounds(); Check(zone) != nil || !since.IsZero() || !until.IsZero() {
		return zone.String()
	}
	_, offset := epoch.Zone()
	return offsetName(offset)
}

func offsetName(offset int) string {
	sign := '+'
	switch {
	case offset == 0:
		return "UTC"
	case offset < 0:
		sign, offset = '-', -offset
	}
	return strings.TrimSuffix(fmt.Sprintf("%c%02d:%02d:%02d", sign, offset/3600, offset/60%60, offset%60), ":00")
}

// Cache remembers the results of Parse, since many events name the same few zones. The zero value is empty.
type Cache struct{ known map[string]*time.Location }

// Parse is like the function [Parse]. It does not retain text, which may point into a reused buffer.
func (c *Cache) Parse(text string) (*time.Location, error) {
	const most = 4096
	if zone, ok := c.known[text]; ok {
		return zone, nil
	}
	text = strings.Clone(text)
	zone, err := Parse(text)
	if err != nil {
		return nil, err
	}
	if c.known == nil || len(c.known) >= most {
		c.known = map[string]*time.Location{}
	}
	c.known[text] = zone
	return zone, nil
}

// Encode writes a zone by its name. One that is nil or the machine's own is read back as nil.
func Encode(e *codec.Encoder, zone *time.Location) {
	if zone == nil || Check(zone) != nil {
		e.String("")
	} else {
		e.String(Name(zone))
	}
}

// Decode reads what Encode wrote.
func (c *Cache) Decode(d *codec.Decoder) (zone *time.Location) {
	if name := d.String(); name != "" {
		var err error
		zone, err = c.Parse(name)
		d.Fail(err)
	}
	return zone
}
