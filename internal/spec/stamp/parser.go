// Package stamp parses the timestamps in one column of an input. It never guesses the unit of epoch
// timestamps or the order of day and month. When it needs to know one, it returns a
// [doubt.Question], which the caller answers by looking at more rows.
package stamp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/doubt"
	"github.com/tidemark/tidemark/internal/spec/number"
)

var (
	// ErrOtherUnit means that an epoch time is not in the unit of its column.
	ErrOtherUnit = errors.New("this looks like epoch")

	errBothOrders = fmt.Errorf("%w: some dates have the day first and others the month; give --date-order", doubt.ErrAmbiguous)
	errOrder      = fmt.Errorf("%w: the day or the month may come first; give --date-order dmy or --date-order mdy", doubt.ErrAmbiguous)
	errRange      = errors.New("the time is out of range (1678 to 2262)")
	errNoDate     = errors.New("there is no such date or time of day")
)

// Order is the order of the parts of a date such as 01/02/03.
type Order uint8

// The orders. Checkpoints store these values.
const (
	UnknownOrder Order = iota
	DMY
	MDY
	YMD
)

// Config says how to read a column.
type Config struct {
	// Format is the name of an epoch unit, "excel", a layout, or empty.
	Format string
	// Flag is the flag that sets Format, for messages.
	Flag  string
	Order Order
	// Year is the year of the first timestamp that has none, or 0 if it is not known.
	Year int
	// Zone is the time zone of timestamps that have none.
	Zone *time.Location
	// Warn receives each kind of warning once, and Remark each change of the year.
	Warn, Remark func(message string)
}

// State is what a Parser has inferred about its column's format.
type State struct {
	// Unit is the unit of epoch timestamps: nanos, micros, millis or seconds. It is 0 while
	// unknown.
	Unit  uint8 `tidemark:"1"`
	Order Order `tidemark:"2"`
	// Dated is set once a date has been read without a layout.
	Dated bool  `tidemark:"3"`
	Years Years `tidemark:"4"`
}

// Valid reports whether a parser could have been in state s.
func (s State) Valid() bool {
	const longest = 10_000 * 366 * day
	within := max(s.Years.First, -s.Years.First, s.Years.Last, -s.Years.Last, s.Years.Home, -s.Years.Home) < longest
	return s.Order <= YMD && within && (s.Unit == 0 || s.Unit <= seconds && s.Unit%3 == 1)
}

// Parser reads times.
type Parser struct {
	State State
	// NearFold is set by parsing a local time near the end of daylight saving time. The caller
	// clears it.
	NearFold NearFold

	cfg Config
	// scan reads a date, using the layout if there is one. custom, if set, replaces all of Parse's
	// detection.
	scan      func(text []byte) (civil, bool)
	custom    func(text []byte) (eventtime.Time, error)
	unitGiven bool
	jump      doubt.Choice
	zone      zone
	warned    []string
}

// New returns a Parser, or an error if cfg.Format is not valid.
func New(cfg Config) (*Parser, error) {
	p := &Parser{State: State{Order: cfg.Order}, cfg: cfg, scan: scanAnyDate, zone: zone{location: cfg.Zone}}
	var err error
	switch unit, isUnit := unitsByName[cfg.Format]; {
	case isUnit:
		p.State.Unit, p.unitGiven = unit, true
	case cfg.Format == "excel":
		p.custom = p.serial
	case cfg.Format == "rfc3339" || cfg.Format == "RFC3339" || cfg.Format == "iso8601":
		p.custom = p.dated
	case cfg.Format != "":
		err = p.useLayout(cfg.Format)
	}
	return p, err
}

// Alone returns a function that parses a single timestamp, such as a literal, without a column from
// which to infer its format.
func Alone(zone *time.Location, order Order) func(text string) (eventtime.Time, error) {
	cfg := Config{Flag: "date(text, layout)", Order: order, Zone: zone, Warn: func(string) {}}
	return func(text string) (eventtime.Time, error) {
		p, _ := New(cfg) // New fails only on a bad Format
		trimmed := bytes.TrimSpace([]byte(text))
		t, err := p.Parse(trimmed)
		if q, ok := errors.AsType[*doubt.Question](err); ok {
			if shown := q.Shows(trimmed).Choice; shown != 0 && shown != doubt.Unanswerable {
				q.Settle(shown)
				return p.Parse(trimmed)
			}
			err = q.Err
		}
		return t, err
	}
}

// Quick is the fast path of Parse, for epoch and RFC 3339 timestamps in the column's known format.
// It returns false for any text that would change the state or cause a warning.
func (p *Parser) Quick(text []byte) (eventtime.Time, bool) {
	if unit := p.State.Unit; unit != 0 {
		n, isNumber := number.Digits(text)
		t, ok := p.QuickEpoch(n)
		return t, ok && isNumber
	}
	return p.quickDate(text)
}

// QuickEpoch is Quick for a number.
func (p *Parser) QuickEpoch(n uint64) (eventtime.Time, bool) {
	u := &usual[p.State.Unit]
	return eventtime.Time(n * u.nanos), n-u.from < u.count
}

func (p *Parser) quickDate(text []byte) (eventtime.Time, bool) {
	var c civil
	if !p.State.Dated || !c.scanRFC3339(text) || !c.valid() || c.year <= 1678 || c.year >= 2262 {
		return 0, false
	}
	wall := c.wallSeconds()
	if !c.zoned {
		c.offset, c.zoned = p.zone.steadyAt(wall)
	}
	return eventtime.Time((wall-int64(c.offset))*1e9 + int64(c.nanos)), c.zoned
}

// Parse reads one time, which has no space around it.
func (p *Parser) Parse(text []byte) (eventtime.Time, error) {
	if t, ok := p.Quick(text); ok {
		return t, nil
	}
	if p.custom != nil {
		return p.custom(text)
	}
	if p.unitGiven {
		return p.epoch(text)
	}
	if _, isNumber := scanDecimal(text); isNumber {
		return p.epoch(text)
	}
	return p.dated(text)
}

// Restore adopts another parser's state, except for what this parser's Config sets.
func (p *Parser) Restore(learned State) {
	if p.unitGiven || p.custom != nil {
		learned.Unit, learned.Dated = p.State.Unit, p.State.Dated
	}
	learned.Order = cmp.Or(p.cfg.Order, learned.Order)
	p.State = learned
}

// ForgetUnit makes the parser infer the unit of epoch timestamps again.
func (p *Parser) ForgetUnit() {
	if !p.unitGiven {
		p.State.Unit = 0
	}
}

// NextFile prepares for another input, whose timestamps may have another format. The order of day
// and month carries over.
func (p *Parser) NextFile() {
	p.ForgetUnit()
	p.State.Dated, p.State.Years.NewFile = false, p.State.Years.Begun
}

func scanAnyDate(text []byte) (civil, bool) {
	if c, ok := scanDate(text); ok {
		return c, true
	}
	return scanYearless(text)
}

// dated reads a time that is written as a date.
func (p *Parser) dated(text []byte) (eventtime.Time, error) {
	c, ok := scanAnyDate(text)
	if !ok {
		return 0, fmt.Errorf("not a time in a known form; if it is one, give its layout with %s", p.cfg.Flag)
	}
	if c.shortYear {
		switch p.cfg.Order {
		case YMD:
			c.readYearFirst()
		case UnknownOrder:
			p.warnOnce("a year of two digits is taken to be the last part of the date, from 1969 to 2068; if it is the first, give --date-order ymd")
		}
		c.year = fullYear(c.year)
	}
	if c.unordered {
		if err := p.order(&c); err != nil {
			return 0, err
		}
	}
	p.State.Dated = true
	return p.resolve(&c)
}

// order swaps the day and the month of c if the column has the month first.
func (p *Parser) order(c *civil) error {
	only := c.onlyOrder()
	switch known := p.State.Order; {
	case known == YMD:
		return errors.New("the year is not first, as --date-order ymd says")
	case known == UnknownOrder && (only != UnknownOrder || c.day != c.month && c.valid()):
		unsettled := errOrder
		if only != UnknownOrder {
			unsettled = errBothOrders
		}
		return &doubt.Question{Err: unsettled, Waits: true, Shows: ShowsOrder, Settle: func(c doubt.Choice) { p.State.Order = Order(c) }}
	case only != UnknownOrder && only != known && p.cfg.Order == UnknownOrder:
		return errors.New("the day and the month are not in the order of the column's other dates; --date-order sets it")
	case only != UnknownOrder && only != known:
		return errors.New("the day and the month are not in the order of --date-order")
	}
	if p.State.Order == MDY {
		c.day, c.month = c.month, c.day
	}
	return nil
}

// ShowsOrder returns the vote of a date for the order of day and month.
func ShowsOrder(text []byte) (sign doubt.Sign) {
	if c, ok := scanDate(text); ok && c.unordered {
		sign.Choice = doubt.Choice(c.onlyOrder())
	}
	return sign
}

// Local converts a local time, given as if it were UTC, to an instant in the parser's zone.
func (p *Parser) Local(wall eventtime.Time) (eventtime.Time, error) {
	return InRange(wall.Add(-time.Duration(p.localOffset(wall.Time().Unix())) * time.Second))
}

// QuickLocal is the fast path of Local, as Quick is that of Parse.
func (p *Parser) QuickLocal(wall eventtime.Time) (eventtime.Time, bool) {
	offset, ok := p.zone.steadyAt(int64(wall) / 1e9)
	return wall.Add(-time.Duration(offset) * time.Second), ok
}

func (p *Parser) resolve(c *civil) (eventtime.Time, error) {
	if c.yearless {
		if err := p.giveYear(c); err != nil {
			return 0, err
		}
	}
	if !c.valid() {
		return 0, errNoDate
	}
	wall, offset := c.wallSeconds(), c.offset
	switch {
	case c.zoned:
	case len(c.zoneName) > 0:
		var ok bool
		if offset, ok = p.zone.named(c.zoneName, wall); !ok {
			return 0, errors.New("the name of the time zone is unknown or has several meanings; give --tz with a zone that uses it")
		}
	default:
		offset = p.localOffset(wall)
	}
	return InRange(eventtime.Unix(wall - int64(offset)).Add(time.Duration(c.nanos)))
}

func (p *Parser) localOffset(wall int64) int {
	offset, exists, near := p.zone.offset(wall)
	if p.NearFold = near; !exists {
		p.warnOnce("this local time does not exist, because the clocks went forward; such times are read with the offset from before the change")
	}
	return offset
}

func (p *Parser) warnOnce(message string) {
	if !slices.Contains(p.warned, message) {
		p.warned = append(p.warned, message)
		p.cfg.Warn(message)
	}
}

// InRange returns an error for MinTime and MaxTime, which are what out-of-range times saturate to.
func InRange(t eventtime.Time) (eventtime.Time, error) {
	if t == eventtime.MinTime || t == eventtime.MaxTime {
		return 0, errRange
	}
	return t, nil
}
