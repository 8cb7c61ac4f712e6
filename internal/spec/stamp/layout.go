package stamp

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

var (
	directive = regexp.MustCompile(`%[-_^#:EO0-9]*.`)
	// spelledZone matches a zone that a layout has as literal text, after a number or a space.
	spelledZone = regexp.MustCompile(`[0-9 ]((?:UTC|GMT)?[+-]\d\d:?\d\d|Z|UTC|GMT)(?:$|[^0-9A-Za-z])`)
	goZone      = regexp.MustCompile(`[0-9 ](Z|UTC|GMT)(?:$|[^0-9A-Za-z+-])`)

	errNoLayout = errors.New("want unix, unix_ms, unix_us, unix_ns, excel, or a layout with a year, such as '%d/%m/%Y %H:%M:%S' or '2006-01-02 15:04:05'; if the times have no year, give it with --year")
)

// useLayout makes p parse with a layout, in Go's style or in that of strptime.
func (p *Parser) useLayout(format string) error {
	compile, spelled := goLayout, goZone.FindStringSubmatch(format)
	if strings.Contains(format, "%") {
		compile, spelled = strptime, spelledZone.FindStringSubmatch(directive.ReplaceAllString(format, " "))
	}
	read, hasYear, hasZone, err := compile(format)
	if err != nil {
		return err
	} else if !hasYear && p.cfg.Year == 0 {
		return errNoLayout
	}
	var given civil
	if spelled != nil && !hasZone {
		(&scanner{[]byte(spelled[1])}).zone(&given)
	}
	mismatch := fmt.Errorf("not a time in the layout of %s %q", p.cfg.Flag, format)
	p.scan = func(text []byte) (civil, bool) {
		c, ok := read(text)
		if c.yearless = !hasYear; given.zoned {
			c.zoned, c.offset = true, given.offset
		}
		return c, ok
	}
	p.custom = func(text []byte) (eventtime.Time, error) {
		if c, ok := p.scan(text); ok {
			return p.resolve(&c)
		}
		return 0, mismatch
	}
	return nil
}

// goLayout is like strptime, for a layout of package time.
func goLayout(layout string) (read func([]byte) (civil, bool), hasYear, hasZone bool, err error) {
	hasOffset, hasName := strings.Contains(layout, "Z07") || strings.Contains(layout, "-07"), strings.Contains(layout, "MST")
	countsDays := strings.Contains(layout, "002") || strings.Contains(layout, "__2")
	read = func(text []byte) (civil, bool) {
		t, err := time.ParseInLocation(layout, string(text), time.UTC)
		name, offset := t.Zone()
		if !hasOffset {
			t, offset = t.UTC(), 0 // package time treats a zone with only a name as UTC
		}
		// Keep the date as written. Converting it could cross the end of February, and the year may
		// not be known yet.
		c := civilOf(t)
		if countsDays {
			c.dayOfYear = t.YearDay()
		}
		if c.zoned, c.offset = hasOffset, offset; err != nil || hasOffset || !hasName {
			return c, err == nil
		}
		s := scanner{[]byte(name)}
		ok := s.zone(&c) && s.done()
		return c, ok
	}
	return read, strings.Contains(layout, "06"), hasOffset || hasName, nil
}

func civilOf(t time.Time) civil {
	c := civil{year: t.Year(), month: int(t.Month()), day: t.Day(), nanos: t.Nanosecond()}
	c.hour, c.minute, c.second = t.Clock()
	return c
}
