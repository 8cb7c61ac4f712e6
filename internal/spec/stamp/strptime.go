package stamp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This strptime is written by hand, because itchyny/timefmt-go 0.1.9 and ncruces/go-strftime 1.2.2
// both fail its tests. Both read a zone name that they do not know, such as EDT, as UTC without an
// error, and both reject "%s" with a fraction. timefmt-go also turns 2023-02-29 into 1 March, and
// reads at most six digits of a fraction. go-strftime needs an exact number of fraction digits, and
// rejects a literal digit in a layout.

// reading holds what the directives of a layout have parsed so far.
type reading struct {
	civil
	century    int
	hasCentury bool
	shifted    bool // the offset came with the name, as in GMT+3
	meridiem   int  // 1 for AM, 2 for PM
	epoch      []byte
}

type step func(*scanner, *reading) bool

var shorthands = strings.NewReplacer(
	"%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%X", "%H:%M:%S", "%R", "%H:%M", "%r", "%I:%M:%S %p", "%D", "%m/%d/%y", "%x", "%m/%d/%y",
	"%c", "%a %b %e %H:%M:%S %Y", "%+", "%a %b %e %H:%M:%S %Z %Y", "%v", "%e-%b-%Y", "%n", " ", "%t", " ",
)

var directives = map[byte]step{
	'Y': numeric(4, 4, 9999, func(r *reading, n int) { r.year = n }),
	'y': numeric(2, 2, 99, func(r *reading, n int) { r.year, r.shortYear = n, true }),
	'C': numeric(2, 2, 99, func(r *reading, n int) { r.century, r.hasCentury = n, true }),
	'm': numeric(1, 2, 12, func(r *reading, n int) { r.month = n }),
	'd': numeric(1, 2, 31, func(r *reading, n int) { r.day = n }),
	'j': numeric(1, 3, 366, func(r *reading, n int) { r.dayOfYear, r.day = n, min(n, 1) }),
	'H': numeric(1, 2, 24, func(r *reading, n int) { r.hour = n }),
	'I': numeric(1, 2, 12, func(r *reading, n int) { r.hour = n }),
	'M': numeric(1, 2, 59, func(r *reading, n int) { r.minute = n }),
	'S': numeric(1, 2, 60, func(r *reading, n int) { r.second = n }),
	'u': numeric(1, 1, 7, func(*reading, int) {}),
	'f': func(s *scanner, r *reading) bool {
		digits := s.digits()
		r.nanos = nanoseconds(digits)
		return len(digits) > 0
	},
	'b': func(s *scanner, r *reading) bool { r.month = s.nameAlone(months); return r.month > 0 },
	'a': func(s *scanner, _ *reading) bool { return s.nameAlone(weekdays) > 0 },
	'p': func(s *scanner, r *reading) bool {
		if r.meridiem = 1; s.takeText("pm") {
			r.meridiem = 2
			return true
		}
		return s.takeText("am")
	},
	'z': func(s *scanner, r *reading) bool {
		r.zoned = r.shifted || s.takeText("z") || s.offset(&r.civil)
		return r.zoned
	},
	'Z': func(s *scanner, r *reading) bool {
		name := scanner{s.letters()}
		if r.zoned { // an offset takes precedence over the name
			return !name.done()
		}
		if name.done() { // some zones have only a number for a name
			r.zoned = s.offset(&r.civil)
			return r.zoned
		}
		named := name.zone(&r.civil)
		r.shifted = r.zoned && s.offset(&r.civil)
		return named
	},
	's': func(s *scanner, r *reading) bool {
		start := s.rest
		s.take('-')
		digits := s.digits()
		r.epoch = start[:len(start)-len(s.rest)]
		return len(digits) > 0 && len(digits) <= 11
	},
}

var synonyms = map[byte]byte{'e': 'd', 'k': 'H', 'l': 'I', 'w': 'u', 'L': 'f', 'N': 'f', 'B': 'b', 'h': 'b', 'A': 'a', 'P': 'p'}

// numeric returns a step that reads fewest to most digits, after any padding spaces.
func numeric(fewest, most, greatest int, set func(*reading, int)) step {
	return func(s *scanner, r *reading) bool {
		s.spaces()
		head := scanner{s.rest[:min(most, len(s.rest))]}
		digits := head.digits()
		s.rest = s.rest[len(digits):]
		set(r, value(digits))
		return len(digits) >= fewest && value(digits) <= greatest
	}
}

// nameAlone takes one of names or its first three letters, whatever follows. It returns 1 + the
// name's index, or 0.
func (s *scanner) nameAlone(names []string) int {
	return 1 + slices.IndexFunc(names, func(name string) bool { return s.takeText(name) || s.takeText(name[:3]) })
}

// compileStrptime returns the steps of a layout, and the letters of its directives.
func compileStrptime(format string) (steps []step, letters string, err error) {
	for rest := shorthands.Replace(format); rest != ""; {
		switch {
		case rest[0] == ' ' || rest[0] == '\t':
			steps, rest = append(steps, blanks), rest[1:]
		case rest[0] != '%' || strings.HasPrefix(rest, "%%"):
			text := rest[:1]
			rest = rest[1+strings.Count(text, "%"):]
			steps = append(steps, func(s *scanner, _ *reading) bool { return s.take(text[0]) || text[0] < 0x80 && s.takeText(text) })
		default:
			// Skip flags and widths, which matter only for printing.
			if rest = strings.TrimLeft(rest[1:], "-_^#:EO0123456789"); rest == "" {
				return nil, "", errors.New("it ends in the middle of a directive")
			}
			letter := cmp.Or(synonyms[rest[0]], rest[0])
			if directives[letter] == nil {
				return nil, "", fmt.Errorf("the directive %%%.1s cannot be read", rest)
			}
			steps, letters, rest = append(steps, directives[letter]), letters+string(letter), rest[1:]
			if (letter == 'S' || letter == 's') && !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, ",") {
				steps = append(steps, func(s *scanner, r *reading) bool { r.nanos = s.fraction(); return true })
			}
		}
	}
	return steps, letters, nil
}

func blanks(s *scanner, _ *reading) bool {
	for more := true; more; {
		more = s.spaces() || s.take('\t')
	}
	return true
}

// strptime returns a parser for a layout with % directives, and whether the layout has a year and a
// zone.
func strptime(format string) (read func([]byte) (civil, bool), hasYear, hasZone bool, err error) {
	steps, letters, err := compileStrptime(format)
	read = func(text []byte) (civil, bool) {
		s, r := scanner{text}, reading{civil: civil{month: 1, day: 1}}
		for _, next := range steps {
			if !next(&s, &r) {
				return civil{}, false
			}
		}
		ok := s.done() && r.finish()
		return r.civil, ok
	}
	return read, strings.ContainsAny(letters, "Yys"), strings.ContainsAny(letters, "zZs"), err
}

// finish combines the fields that depend on more than one directive.
func (r *reading) finish() bool {
	switch {
	case r.shortYear && r.hasCentury:
		r.year += 100 * r.century
	case r.shortYear:
		r.year = fullYear(r.year)
	}
	if r.meridiem > 0 && r.hour <= 12 {
		r.hour = r.hour%12 + 12*(r.meridiem-1)
	}
	if !r.countDays() {
		return false
	}
	if r.epoch != nil {
		seconds, _ := strconv.ParseInt(string(r.epoch), 10, 64) // at most 11 digits, so it cannot fail
		if r.epoch[0] == '-' {
			r.nanos = -r.nanos
		}
		r.civil = civilOf(time.Unix(seconds, int64(r.nanos)).UTC())
		r.zoned = true
	}
	return true
}
