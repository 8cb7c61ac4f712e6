// Package number reads numbers as programs and spreadsheets write them.
package number

import "encoding/binary"

// Mark is a decimal mark.
type Mark byte

// The decimal marks.
const (
	Point Mark = '.'
	Comma Mark = ','
)

// Other returns the mark that groups thousands where m is the decimal mark.
func (m Mark) Other() Mark { return m ^ Point ^ Comma }

// Value is a parsed number.
type Value struct {
	// The value is in Int if Whole is true, and in Float otherwise. 12.0 counts as whole.
	Int   int64
	Float float64
	Whole bool
	// Uint is the exact value of an integer that fits a uint64 but not an int64. Otherwise it is 0.
	Uint uint64
	// Rounded is true if the text has more digits than a float64 holds.
	Rounded bool
}

// exactFloats is the magnitude up to which a float64 holds every integer.
const exactFloats = 1 << 53

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Digits parses a text that consists of 9 to 19 digits, as epoch timestamps do.
func Digits(text []byte) (n uint64, ok bool) {
	if len(text) < 9 || len(text) > 19 {
		return 0, false
	}
	head := len(text) - 8
	var high uint64
	low, top := binary.LittleEndian.Uint64(text[head:]), uint64(zeros)
	if head > 8 {
		high, top = binary.LittleEndian.Uint64(text[head-8:]), firstDigits(text, head-8)
		n = eightDigits(top) * 1e16
	} else {
		high = firstDigits(text, head)
	}
	return n + eightDigits(high)*1e8 + eightDigits(low), nonDigits(top)|nonDigits(high)|nonDigits(low) == 0
}

const zeros = 0x3030303030303030

// firstDigits returns the first n bytes of text, 1 to 8, as a word padded with leading zeros.
func firstDigits(text []byte, n int) uint64 {
	return binary.LittleEndian.Uint64(text)<<((64-8*n)&63) | zeros>>8>>((8*n-8)&63)
}

func nonDigits(word uint64) uint64 {
	return ((word + 0x4646464646464646) | (word - zeros)) & 0x8080808080808080
}

// eightDigits parses eight ASCII digits in one word, by combining neighbours into numbers of two
// digits, then four, then eight.
func eightDigits(word uint64) uint64 {
	word &= 0x0f0f0f0f0f0f0f0f
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return (word*10000 + word>>32) & 0xffffffff
}

// Short parses a text that consists of 1 to 8 digits, without branching on its length. It reads
// eight bytes at once, so it returns false if cap(text) is less than 8.
func Short(text []byte) (n int64, ok bool) {
	if uint(len(text)-1) >= 8 || cap(text) < 8 {
		return 0, false
	}
	word := firstDigits(text[:8], len(text))
	return int64(eightDigits(word)), nonDigits(word) == 0
}

// Plain is the fast path of [Parse]. It parses simple numbers such as -12 and 3.25, whose digits
// all fit a float64, and returns false for anything else. A mark of 0 allows only integers.
func Plain(text []byte, mark Mark) (f float64, ok bool) {
	sign := int64(1)
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if len(text) == 0 || len(text) > 18 {
		return 0, false
	}
	var n int64
	decimals := 0
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			n = n*10 + int64(c-'0')
		case Mark(c) == mark && mark != 0 && decimals == 0 && i+1 < len(text):
			decimals = len(text) - i - 1
		default:
			return 0, false
		}
	}
	// Both operands are exact, so the quotient is correctly rounded.
	return float64(sign*n) / powersOfTen[decimals], n < 1e15
}

// Whole converts f to an integer. It reports whether f is a whole number, and small enough that it
// cannot have been rounded to one.
func Whole(f float64) (int64, bool) {
	return int64(f), -exactFloats < f && f < exactFloats && f == float64(int64(f))
}

// FromFloat returns f as a Value, which is an integer if Whole reports true.
func FromFloat(f float64) Value {
	if n, ok := Whole(f); ok {
		return Value{Int: n, Whole: true}
	}
	return Value{Float: f}
}
