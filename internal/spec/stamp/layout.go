package stamp

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/tidemark/tidemark/eventtime"
)

// layoutParser returns the parser of a layout in the style of Go or of strftime.
func (p *Parser) layoutParser(format string) (func([]byte) (eventtime.Time, error), error) {
	layout := format
	if strings.Contains(format, "%") {
		var err error
		if layout, err = strftime.Layout(format); err != nil {
			return nil, err
		}
	}
	if !strings.Contains(layout, "06") {
		return nil, errors.New("want unix, unix_ms, unix_us, unix_ns, excel, or a layout with a year, such as '%d/%m/%Y %H:%M:%S' or '2006-01-02 15:04:05'")
	}
	hasOffset := strings.Contains(layout, "Z07") || strings.Contains(layout, "-07")
	hasName := strings.Contains(layout, "MST")
	parse := func(text string) (time.Time, error) { return time.ParseInLocation(layout, text, time.UTC) }
	if layout != format && !hasName {
		// This allows 1 for 01, but would look a zone's name up in the machine's zone.
		parse = func(text string) (time.Time, error) { return strftime.Parse(format, text) }
	}
	mismatch := fmt.Errorf("not a time in the layout of %s %q", p.cfg.Flag, format)
	return func(text []byte) (eventtime.Time, error) {
		t, err := parse(string(text))
		if err != nil {
			return 0, mismatch
		}
		if hasOffset {
			return inRange(eventtime.FromTime(t))
		}
		// The time package leaves a time as if in UTC when it does not know its zone's name.
		c := civilOf(t.UTC())
		if name, _ := t.Zone(); hasName {
			if s := (scanner{[]byte(name)}); !s.zone(&c) || !s.done() {
				return 0, mismatch
			}
		}
		return p.resolve(&c)
	}, nil
}

func civilOf(t time.Time) civil {
	c := civil{year: t.Year(), month: int(t.Month()), day: t.Day(), nanos: t.Nanosecond()}
	c.hour, c.minute, c.second = t.Clock()
	return c
}
