package stamp

import "time"

// civil is a date and a time of day as they were written.
type civil struct {
	year, month, day     int
	hour, minute, second int
	nanos                int
	dayOfYear            int // 0 if the month was written instead

	zoned    bool // offset is known
	offset   int  // seconds east of UTC
	zoneName []byte

	unordered bool // day and month hold the first and the second number, and may need swapping
	shortYear bool
	yearless  bool
}

var daysBeforeMonth = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

func isLeap(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

// valid reports whether the date and the time exist. It allows a leap second and 24:00:00, which
// overflow into the next minute and the next day.
func (c *civil) valid() bool {
	if c.month < 1 || c.month > 12 || c.day < 1 {
		return false
	}
	if c.day > daysBeforeMonth[c.month]-daysBeforeMonth[c.month-1] && (c.month != 2 || c.day != 29 || !isLeap(c.year)) {
		return false
	}
	if c.hour == 24 {
		return c.minute == 0 && c.second == 0 && c.nanos == 0
	}
	return c.hour < 24 && c.minute < 60 && (c.second < 60 || c.second == 60 && c.minute%15 == 14)
}

// wallSeconds returns the epoch seconds of a valid c, as if it were in UTC.
func (c *civil) wallSeconds() int64 {
	const daysBefore1970 = 719162
	years := c.year - 1
	days := years*365 + years/4 - years/100 + years/400 - daysBefore1970 + daysBeforeMonth[c.month-1] + c.day - 1
	if c.month > 2 && isLeap(c.year) {
		days++
	}
	return int64(days)*86400 + int64(c.hour*3600+c.minute*60+c.second)
}

// onlyOrder returns the order of an unordered date, if just one makes it valid.
func (c *civil) onlyOrder() Order {
	swapped := *c
	swapped.day, swapped.month = c.month, c.day
	switch dayFirst, monthFirst := c.valid(), swapped.valid(); {
	case dayFirst == monthFirst:
		return UnknownOrder
	case dayFirst:
		return DMY
	}
	return MDY
}

// countDays sets the month and the day from dayOfYear, if that is set. It returns false if the year
// is too short.
func (c *civil) countDays() bool {
	if c.dayOfYear == 0 {
		return true
	}
	date := time.Date(c.year, time.January, c.dayOfYear, 0, 0, 0, 0, time.UTC)
	c.month, c.day = int(date.Month()), date.Day()
	return date.Year() == c.year
}

func (c *civil) readYearFirst() { c.year, c.day, c.unordered = c.day, c.year, false }

// scanRFC3339 is the fast path of scanDate. It reads 2006-01-02T15:04:05, optionally with a space
// for the T, a fraction or an offset, and returns false for anything else.
func (c *civil) scanRFC3339(text []byte) bool {
	if len(text) < 19 || text[4] != '-' || text[7] != '-' || text[10] != 'T' && text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return false
	}
	var bad uint
	pair := func(tens, ones byte) int {
		t, o := uint(tens-'0'), uint(ones-'0')
		bad |= (t + 6) | (o + 6)
		return int(t*10 + o)
	}
	c.year = pair(text[0], text[1])*100 + pair(text[2], text[3])
	c.month, c.day = pair(text[5], text[6]), pair(text[8], text[9])
	c.hour, c.minute, c.second = pair(text[11], text[12]), pair(text[14], text[15]), pair(text[17], text[18])
	s := scanner{text[19:]}
	c.nanos = s.fraction()
	c.zoned = s.take('Z') || !s.done() && s.offset(c)
	return bad < 16 && s.done()
}
