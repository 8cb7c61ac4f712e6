package stamp

import "bytes"

var (
	months   = []string{"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"}
	weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
)

// scanDate reads a date, with or without a time of day and a zone, in any of
// the forms of docs/input.md. It does not check that the date exists.
func scanDate(text []byte) (c civil, ok bool) {
	if len(text) > 2 && text[0] == '[' && text[len(text)-1] == ']' {
		text = text[1 : len(text)-1]
	}
	s := scanner{text}
	if s.name(weekdays) > 0 {
		s.take(',')
		s.spaces()
	}
	if c.month = s.name(months); c.month > 0 {
		ok = s.afterMonthName(&c)
	} else {
		ok = s.numberFirst(&c)
	}
	return c, ok && s.done()
}

// afterMonthName reads the rest of "Jan 2, 2006 15:04" or "Jan 2 15:04:05 MST 2006".
func (s *scanner) afterMonthName(c *civil) (ok bool) {
	s.takeAny("-/")
	s.spaces()
	if c.day, ok = s.number(1, 2); !ok {
		return false
	}
	s.ordinal()
	s.takeAny(",-/")
	s.spaces()
	t := *s
	if c.year, ok = t.number(4, 4); ok {
		*s = t
		return s.afterDate(c)
	}
	cut := bytes.LastIndexByte(s.rest, ' ')
	if cut < 0 {
		return false
	}
	t, s.rest = scanner{s.rest[:cut]}, s.rest[cut+1:]
	c.year, ok = s.number(4, 4)
	return ok && t.clock(c) && t.zone(c) && t.done()
}

func (s *scanner) ordinal() {
	_ = s.takeText("st") || s.takeText("nd") || s.takeText("rd") || s.takeText("th")
}

func (s *scanner) numberFirst(c *civil) bool {
	switch first := s.digits(); len(first) {
	case 1, 2:
		c.day = value(first)
		return s.afterDay(c) && s.afterDate(c)
	case 4:
		c.year = value(first)
		return s.afterYear(c) && s.afterDate(c)
	case 8, 14:
		c.year, c.month, c.day = value(first[:4]), value(first[4:6]), value(first[6:8])
		if len(first) == 8 {
			return s.afterDate(c)
		}
		return s.compactClock(c, first[8:]) && s.zone(c)
	}
	return false
}

// afterYear reads the rest of 2006-01-02, 2006/1/2 or 2006-Jan-02.
func (s *scanner) afterYear(c *civil) (ok bool) {
	separator := s.takeAny("-/.")
	if c.month = s.name(months); c.month == 0 {
		if c.month, ok = s.number(1, 2); !ok {
			return false
		}
	}
	if separator == 0 || !s.take(separator) {
		return false
	}
	c.day, ok = s.number(1, 2)
	return ok
}

// afterDay reads the rest of 02/01/2006, 2.1.06, 02/Jan/2006 or 2nd January 2006.
func (s *scanner) afterDay(c *civil) (ok bool) {
	s.ordinal()
	separator := s.takeAny("-/.")
	s.spaces()
	if c.month = s.name(months); c.month > 0 {
		s.takeAny("-/,")
	} else if c.month, c.unordered = s.number(1, 2); !c.unordered || separator == 0 || !s.take(separator) {
		return false
	}
	s.spaces()
	year := s.digits()
	c.year, c.shortYear = value(year), len(year) == 2
	return c.shortYear || len(year) == 4
}

// afterDate reads the time of day and the zone, if there are any.
func (s *scanner) afterDate(c *civil) bool {
	if s.done() {
		return true
	}
	// In "1 May 12:00:30", 12 is the hour and not the year.
	separated := s.takeAny("Tt_,") != 0 || !c.shortYear && s.take(':')
	if s.spaces() {
		separated = true
		s.takeText("at ")
	}
	if !s.done() && s.rest[0] > '9' {
		return s.zone(c)
	}
	return separated && s.clock(c) && s.zone(c)
}

// clock reads 15:04, 15:04:05.000, 15.04.05, 150405, 3:04 PM or 3pm.
func (s *scanner) clock(c *civil) bool {
	first := s.digits()
	if len(first) == 0 || len(first) > 2 {
		return s.compactClock(c, first)
	}
	c.hour = value(first)
	separator := s.takeAny(":.")
	if separator != 0 {
		var ok, seconds bool
		if c.minute, ok = s.number(2, 2); ok && s.take(separator) {
			c.second, ok = s.number(2, 2)
			c.nanos, seconds = s.fraction(), true
		}
		if !ok || separator == '.' && !seconds { // 15.50 might be half past three
			return false
		}
	}
	t := *s
	t.spaces()
	pm := t.takeText("pm") || t.takeText("p.m.")
	if am := !pm && (t.takeText("am") || t.takeText("a.m.")); !am && !pm || len(t.letters()) > 0 {
		return separator != 0
	}
	*s = t
	if c.hour > 12 || c.hour == 0 && pm {
		return false
	}
	if c.hour %= 12; pm {
		c.hour += 12
	}
	return true
}

func (s *scanner) compactClock(c *civil, digits []byte) bool {
	if len(digits) != 4 && len(digits) != 6 {
		return false
	}
	c.hour, c.minute, c.second = value(digits[:2]), value(digits[2:4]), value(digits[4:])
	if len(digits) == 6 {
		c.nanos = s.fraction()
	}
	return true
}

// zone reads Z, UTC, an offset, GMT+1 or a name such as CET, if there is one.
func (s *scanner) zone(c *civil) bool {
	s.spaces()
	name := s.letters()
	universal := false
	for _, spelling := range []string{"Z", "UTC", "GMT", "UT"} {
		universal = universal || bytes.EqualFold(name, []byte(spelling))
	}
	if len(name) > 0 && !universal {
		c.zoneName = name
		return len(name) >= 3 && len(name) <= 5
	}
	if c.zoned = s.offset(c) || universal; c.zoned {
		s.zoneRemark()
	}
	return true
}

// zoneRemark skips what Go, Java and JavaScript print after an offset: " CET m=+0.01",
// "[Europe/Paris]" or " (Central European Time)".
func (s *scanner) zoneRemark() {
	spaced := s.spaces()
	if n := len(s.rest); n > 1 && (s.rest[0] == '[' && s.rest[n-1] == ']' || s.rest[0] == '(' && s.rest[n-1] == ')') {
		s.rest = nil
		return
	}
	// Two letters might be AM or PM, which must not be ignored.
	if t := *s; spaced && len(t.letters()) >= 3 {
		*s = t
		s.spaces()
	}
	if s.takeText("m=") {
		s.takeAny("+-")
		s.digits()
		s.fraction()
	}
}
