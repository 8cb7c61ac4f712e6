package stamp

import (
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/internal/spec/doubt"
)

var errNoYear = errors.New("the time names no year; give the year of the first row with --year")

// scanYearless reads syslog's "Jan  2 15:04:05".
func scanYearless(text []byte) (c civil, ok bool) {
	s := scanner{text}
	c.month, c.yearless = s.name(months), true
	s.spaces()
	c.day, ok = s.number(1, 2)
	ok = ok && c.month > 0 && s.spaces() && s.clock(&c) && s.zone(&c) && s.done()
	return c, ok
}

// longestStep is the largest ordinary gap between two timestamps without a year.
//
// Such a timestamp gets the year that puts it closest to the previous one. If it is still further
// away than longestStep, it is a jump, and the next row decides what that means. If the next row is
// back near the previous time, the jump was a stray row and changes nothing. Otherwise the jump is
// lasting, and goes in the direction in which the file runs.
const longestStep = 31 * day

// longestStay is how long a wrong clock may last, if the file is to return to its time before the
// jump.
const longestStay = 2 * day

// leapYear is the year in which a date without one is validated, because it has every date.
const leapYear = 2000

const (
	stray doubt.Choice = 1 + iota
	lasting
)

// Years tracks the year of a column whose timestamps have none. Its times are wall-clock seconds.
type Years struct {
	Begun bool `tidemark:"1"`
	// First and Last are the first and the latest time of the current file, or of the previous one
	// if NewFile is set.
	First   int64 `tidemark:"2"`
	Last    int64 `tidemark:"3"`
	NewFile bool  `tidemark:"4"`
	// Trend is above 0 in a file that runs forward, and below 0 in one that is newest first.
	Trend int `tidemark:"5"`
	// The last jump was from Home to Away. While the times stay near Away they may still return to
	// Home, as when a machine boots with a wrong clock and then corrects it.
	Jumped bool  `tidemark:"6"`
	Home   int64 `tidemark:"7"`
	Away   int64 `tidemark:"8"`
	// Told is the last year that was reported to the user.
	Told int `tidemark:"9"`
}

// YearsAt returns the state of a column that has reached the given month, counted from the year 0.
func YearsAt(month int) Years {
	middle := time.Date(month/12, time.Month(month%12+1), 15, 0, 0, 0, 0, time.UTC).Unix()
	return Years{Begun: true, First: middle, Last: middle, Told: month / 12}
}

func yearOf(wall int64) int { return time.Unix(wall, 0).UTC().Year() }

func (c civil) wallIn(year int) int64 {
	c.year = year
	c.countDays()
	return c.wallSeconds()
}

// nearest returns the year that puts c closest to the span [from, to], and its distance from the
// span.
func (c *civil) nearest(from, to int64) (best int, least int64) {
	for year := yearOf(from) - 1; year <= yearOf(to)+1; year++ {
		wall := c.wallIn(year)
		if distance := max(from-wall, wall-to, 0); best == 0 || distance < least {
			best, least = year, distance
		}
	}
	return best, least
}

func (c *civil) isNear(wall int64) bool {
	_, distance := c.nearest(wall, wall)
	return distance <= longestStep
}

func (p *Parser) giveYear(c *civil) error {
	if c.year = leapYear; p.cfg.Year == 0 {
		return errNoYear
	} else if err := c.checkDate(); err != nil {
		return err
	}
	y, follows := p.State.Years, true
	switch {
	case !y.Begun:
		c.year, y.NewFile, y.Told = p.cfg.Year, true, p.cfg.Year
	case y.NewFile:
		c.year, _ = c.nearest(min(y.First, y.Last), max(y.First, y.Last))
	case c.isNear(y.Last):
		c.year, _ = c.nearest(y.Last, y.Last)
		follows = c.wallIn(c.year) >= y.Last == (y.Trend >= 0) // false for a row that is out of order
	case y.comesHome(c):
		c.year, _ = c.nearest(y.Home, y.Home)
		y.Last, y.Jumped = y.Home, false
	case p.jump == 0:
		return p.jumpQuestion()
	case p.jump == stray:
		c.year, p.jump = yearOf(y.Last), 0
		return c.checkDate()
	default:
		c.year, p.jump = y.yearAfterJump(c), 0
		y.Jumped, y.Home, y.Away = true, y.Last, c.wallIn(c.year)
	}
	if err := c.checkDate(); err != nil {
		return err
	}
	if y.moveTo(c.wallSeconds()); follows && c.year != y.Told {
		y.Told = c.year
		p.cfg.Remark(fmt.Sprintf("from here on the year is %d", c.year))
	}
	p.State.Years = y
	return nil
}

func (c *civil) checkDate() error {
	if !c.countDays() || !c.valid() {
		return errNoDate
	}
	return nil
}

// goesOnWith reports whether c could be the next time of the file, without a jump.
func (y *Years) goesOnWith(c *civil) bool {
	year, distance := c.nearest(y.Last, y.Last)
	return distance <= longestStay || distance <= longestStep && (y.Trend == 0 || c.wallIn(year) > y.Last == (y.Trend > 0))
}

// comesHome reports whether c is just where the file would be without its last jump.
func (y *Years) comesHome(c *civil) bool {
	back := *c
	year, distance := c.nearest(y.Home, y.Home)
	back.year = year
	return y.Jumped && distance <= longestStay && back.checkDate() == nil
}

func (y *Years) yearAfterJump(c *civil) int {
	const halfAYear = 183 * day
	year := yearOf(y.Last)
	switch step := c.wallIn(year) - y.Last; {
	case step < 0 && y.Trend > 0, step < -halfAYear && y.Trend == 0:
		return year + 1
	case step > 0 && y.Trend < 0:
		return year - 1
	}
	return year
}

func (y *Years) moveTo(wall int64) {
	const firm = 100
	switch {
	case y.NewFile:
		*y = Years{Begun: true, First: wall, Told: y.Told}
	case wall > y.Last:
		y.Trend = min(y.Trend+1, firm)
	case wall < y.Last:
		y.Trend = max(y.Trend-1, -firm)
	}
	y.Last, y.Jumped = wall, y.Jumped && max(wall-y.Away, y.Away-wall) <= longestStay
}

func (p *Parser) jumpQuestion() error {
	seen := 0
	return &doubt.Question{
		Err:   fmt.Errorf("%w: this time is over a month from the one before, and the next will show its year", doubt.ErrAmbiguous),
		Waits: true, Hasty: true, Otherwise: lasting, Settle: func(c doubt.Choice) { p.jump = c },
		Shows: func(text []byte) doubt.Sign {
			c, ok := p.scan(text)
			c.year = leapYear
			if seen++; seen == 1 || !ok || !c.yearless || c.checkDate() != nil {
				return doubt.Sign{}
			} else if p.State.Years.goesOnWith(&c) {
				return doubt.Sign{Choice: stray}
			}
			return doubt.Sign{Choice: lasting}
		},
	}
}

// fullYear maps a two-digit year to the range 1969 to 2068.
func fullYear(short int) int {
	if short < 69 {
		return 2000 + short
	}
	return 1900 + short
}
