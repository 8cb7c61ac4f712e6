package stamp

import "bytes"

// scanner takes the parts of a time from the front of a text.
type scanner struct{ rest []byte }

func (s *scanner) done() bool { return len(s.rest) == 0 }

func (s *scanner) take(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// takeText takes text, in any letter case.
func (s *scanner) takeText(text string) bool {
	if len(s.rest) < len(text) || !bytes.EqualFold(s.rest[:len(text)], []byte(text)) {
		return false
	}
	s.rest = s.rest[len(text):]
	return true
}

// takeAny takes one of chars and returns it, or 0.
func (s *scanner) takeAny(chars string) byte {
	for i := range len(chars) {
		if s.take(chars[i]) {
			return chars[i]
		}
	}
	return 0
}

// spaces takes spaces, the no-break ones included, and reports whether there were any.
func (s *scanner) spaces() (found bool) {
	for s.take(' ') || !s.done() && s.rest[0] >= 0x80 && (s.takeText("\u00a0") || s.takeText("\u202f")) {
		found = true
	}
	return found
}

func (s *scanner) digits() (digits []byte) {
	i := 0
	for i < len(s.rest) && s.rest[i]-'0' <= 9 {
		i++
	}
	digits, s.rest = s.rest[:i], s.rest[i:]
	return digits
}

func (s *scanner) letters() (letters []byte) {
	i := 0
	for i < len(s.rest) && s.rest[i]|0x20-'a' < 26 {
		i++
	}
	letters, s.rest = s.rest[:i], s.rest[i:]
	return letters
}

// number takes all the digits that follow, and checks how many they are.
func (s *scanner) number(fewest, most int) (n int, ok bool) {
	digits := s.digits()
	return value(digits), fewest <= len(digits) && len(digits) <= most
}

func value(digits []byte) (n int) {
	for _, c := range digits {
		n = n*10 + int(c-'0')
	}
	return n
}

// fraction takes the fraction of a second, if there is one, as nanoseconds.
func (s *scanner) fraction() int {
	if len(s.rest) < 2 || s.rest[0] != '.' && s.rest[0] != ',' || s.rest[1]-'0' > 9 {
		return 0
	}
	s.rest = s.rest[1:]
	return nanoseconds(s.digits())
}

// nanoseconds reads the digits after a decimal mark.
func nanoseconds(digits []byte) int {
	digits = digits[:min(len(digits), 9)]
	return value(digits) * [...]int{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}[len(digits)]
}

// offset takes +01:00, +0100, +01 or +1, or nothing.
func (s *scanner) offset(c *civil) bool {
	t := *s
	sign := t.takeAny("+-")
	digits := t.digits()
	hours, minutes, ok := value(digits), 0, sign != 0 && (len(digits) == 1 || len(digits) == 2)
	if sign != 0 && len(digits) == 4 {
		hours, minutes, ok = hours/100, hours%100, true
	} else if ok && t.take(':') {
		minutes, ok = t.number(2, 2)
	}
	if !ok || hours > 23 || minutes > 59 {
		return false
	}
	if c.offset = hours*3600 + minutes*60; sign == '-' {
		c.offset = -c.offset
	}
	*s = t
	return true
}

// name takes one of names, or a prefix of at least three letters. It returns 1 + the name's index,
// or 0.
func (s *scanner) name(names []string) int {
	t := *s
	word := t.letters()
	if len(word) < 3 {
		return 0
	}
	for i, name := range names {
		if len(word) <= len(name) && bytes.EqualFold(word, []byte(name[:len(word)])) {
			t.take('.')
			*s = t
			return i + 1
		}
	}
	return 0
}
