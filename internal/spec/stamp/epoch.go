package stamp

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/doubt"
)

// The values of State.Unit. Each is 1 + the power of ten that converts the unit to nanoseconds.
const (
	nanos   = 1
	micros  = 4
	millis  = 7
	seconds = 10
)

var unitsByName = map[string]uint8{"unix": seconds, "unix_ms": millis, "unix_us": micros, "unix_ns": nanos}

// usual holds, for each unit, the range of numbers that are times from 1973 to 2262. The ranges do
// not overlap, so such a number reveals its unit.
var usual = [...]struct {
	from, count, nanos uint64
	name               string
}{
	seconds: {1e8, 9_223_372_036 - 1e8, 1e9, "seconds"},
	millis:  {1e11, 9_223_372_036e3 - 1e11, 1e6, "milliseconds"},
	micros:  {1e14, 9_223_372_036e6 - 1e14, 1e3, "microseconds"},
	nanos:   {1e17, 9_223_372_036e9 - 1e17, 1, "nanoseconds"},
}

// decimal is a number as its digits, so that scaling it is exact.
type decimal struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func scanDecimal(text []byte) (d decimal, ok bool) {
	s := scanner{text}
	d.negative = s.take('-')
	d.whole = s.digits()
	// With three digits or fewer before it, a comma might group thousands.
	if s.take('.') || len(d.whole) > 3 && s.take(',') {
		d.fraction = s.digits()
	}
	if s.take('e') || s.take('E') {
		sign := 1
		if !s.take('+') && s.take('-') {
			sign = -1
		}
		n, ok := s.number(1, 3)
		if d.exponent = sign * n; !ok {
			return d, false
		}
	}
	return d, len(d.whole) > 0 && s.done()
}

// scaled returns the integer part of |d| × 10^shift, saturating at math.MaxInt64.
func (d decimal) scaled(shift int) uint64 {
	var n uint64
	for i := range len(d.whole) + d.exponent + shift {
		if n > math.MaxInt64/10 {
			return math.MaxInt64
		}
		n *= 10
		if i < len(d.whole) {
			n += uint64(d.whole[i] - '0')
		} else if j := i - len(d.whole); j < len(d.fraction) {
			n += uint64(d.fraction[j] - '0')
		}
	}
	return min(n, math.MaxInt64)
}

func usualUnit(n uint64) uint8 {
	for unit := uint8(nanos); unit <= seconds; unit += 3 {
		if n-usual[unit].from < usual[unit].count {
			return unit
		}
	}
	return 0
}

// epoch reads a time that is written as a number.
func (p *Parser) epoch(text []byte) (eventtime.Time, error) {
	d, ok := scanDecimal(text)
	if !ok {
		return 0, fmt.Errorf("not a number, as %s %s requires", p.cfg.Flag, p.cfg.Format)
	}
	if !p.unitGiven {
		if p.State.Unit == 0 && isOnlyADate(text) {
			return p.dated(text)
		}
		if err := p.checkUnit(d, text); err != nil {
			return 0, err
		}
	}
	t, err := InRange(eventtime.Time(d.scaled(int(p.State.Unit) - 1)))
	if d.negative {
		t = -t
	}
	return t, err
}

// checkUnit checks that d is in the column's unit. If the unit is not known yet, it returns a
// doubt.Question.
func (p *Parser) checkUnit(d decimal, text []byte) error {
	size := d.scaled(0)
	unit, known := usualUnit(size), p.State.Unit
	advice := "the number does not show its unit; give %s unix, unix_ms, unix_us or unix_ns, or excel for a spreadsheet's days"
	switch {
	case d.exponent > 6 && len(d.fraction) <= 5 && bytes.Contains(text, []byte("E+")):
		return fmt.Errorf("a spreadsheet has rounded this time to six digits; export it in full, or accept it with %s", p.cfg.Flag)
	case known != 0 && unit != 0 && unit != known:
		return fmt.Errorf("%w %s, but the column's other times are in %s; %s fixes the unit", ErrOtherUnit, usual[unit].name, usual[known].name, p.cfg.Flag)
	case known != 0:
		return nil
	case size >= usual[nanos].from+usual[nanos].count:
		return errRange
	case unit == 0 && p.State.Dated:
		return errors.New("not a date, as the column's other times are")
	case showsUnit(text).Choice == doubt.Unanswerable:
		advice = "this is a date or epoch " + usual[unit].name + "; give %s with a unit such as unix, or a layout such as %%Y%%m%%d%%H%%M"
	case unit != 0:
		advice = "the times of this column are in several units; convert them to one, and give that with %s"
	}
	return &doubt.Question{Err: fmt.Errorf("%w: "+advice, doubt.ErrAmbiguous, p.cfg.Flag), Shows: showsUnit, Settle: func(c doubt.Choice) {
		if c == dates {
			p.State.Dated = true
		} else {
			p.State.Unit = uint8(c)
		}
	}}
}

// dates is the answer for a column that holds dates, and not epoch timestamps.
const dates doubt.Choice = seconds + 1

func showsUnit(text []byte) doubt.Sign {
	d, isNumber := scanDecimal(text)
	switch unit := usualUnit(d.scaled(0)); {
	case isNumber && unit != 0 && (len(text) == 10 || len(text) == 12) && isCompactDate(text):
		return doubt.Sign{Choice: doubt.Unanswerable}
	case isNumber && !isOnlyADate(text):
		return doubt.Sign{Choice: doubt.Choice(unit)}
	}
	if _, ok := scanAnyDate(text); ok {
		return doubt.Sign{Choice: dates, Weak: true}
	}
	return doubt.Sign{}
}

// isOnlyADate reports whether a number is a compact date such as 20240513, of a length that no
// epoch unit has.
func isOnlyADate(text []byte) bool { return (len(text) == 8 || len(text) == 14) && isCompactDate(text) }

// isCompactDate reports whether text is a prefix of YYYYMMDDhhmmss with a year from 1900 to 2099.
func isCompactDate(text []byte) bool {
	if s := (scanner{text}); len(s.digits()) < len(text) {
		return false
	}
	padded := [14]byte([]byte("00000000000000"))
	copy(padded[:], text)
	c, ok := scanDate(padded[:])
	return ok && c.valid() && 1900 <= c.year && c.year < 2100
}

// serial reads a spreadsheet's count of days, to the millisecond, as a local time.
func (p *Parser) serial(text []byte) (eventtime.Time, error) {
	const (
		epochDay = 25569
		// Spreadsheets disagree on the days before 1 March 1900.
		firstDay, lastDay = 61, 140_000
	)
	d, ok := scanDecimal(text)
	if !ok {
		return 0, fmt.Errorf("not a number, as %s excel requires", p.cfg.Flag)
	}
	if days := d.scaled(0); d.negative || days < firstDay || days > lastDay {
		return 0, errors.New("the time is out of range (March 1900 to 2262)")
	}
	// A day has 864e5 ms, and the scaled value counts 1e-11 days.
	wall := int64((d.scaled(11)*864+5e5)/1e6) - epochDay*864e5
	offset := p.localOffset(time.UnixMilli(wall).Unix())
	return InRange(eventtime.UnixMilli(wall - int64(offset)*1000))
}
