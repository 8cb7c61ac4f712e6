package number

import (
	"bytes"
	"math"
	"strconv"
)

// spacers are the thousands separators that are allowed with either decimal mark.
var spacers = []string{" ", "\u00a0", "\u202f", "\u2009", "'", "’"}

// Parse reads text as a number whose decimal mark is mark. It allows a sign,
// thousands separators in their proper places, an exponent, NaN and Inf.
func Parse(text []byte, mark Mark) (v Value, ok bool) {
	var scratch [48]byte
	clean, rest := cutSign(scratch[:0], text)
	if len(rest) > 0 && rest[0] > '9' {
		return special(rest, len(clean) > 0)
	}
	sign := len(clean)
	clean, rest, grouped := cutWhole(clean, rest, mark)
	whole := len(clean)
	var fraction []byte
	if len(rest) > 0 && Mark(rest[0]) == mark {
		fraction, rest = cutDigits(rest[1:])
	}
	if whole == sign && len(fraction) == 0 || len(rest) > 0 && (grouped || !isExponent(rest)) {
		return Value{}, false
	}
	if fraction = bytes.TrimRight(fraction, "0"); len(fraction) == 0 && len(rest) == 0 {
		if n, err := strconv.ParseInt(string(clean), 10, 64); err == nil {
			return Value{Int: n, Whole: true}, true
		} else if n, err := strconv.ParseUint(string(clean), 10, 64); err == nil {
			return Value{Float: float64(n), Uint: n}, true
		}
	}
	clean = append(clean, fraction...)
	digits := len(bytes.Trim(clean[sign:], "0"))
	clean = append(append(append(append(clean[:whole], '.'), fraction...), '0'), rest...)
	f, err := strconv.ParseFloat(string(clean), 64)
	if err != nil {
		return Value{}, false
	}
	v = FromFloat(f)
	v.Rounded = digits > 17 || f == 0 && digits > 0
	return v, true
}

func cutSign(clean, text []byte) (signed, rest []byte) {
	for _, minus := range []string{"-", "−"} {
		if rest, ok := bytes.CutPrefix(text, []byte(minus)); ok {
			return append(clean, '-'), rest
		}
	}
	return clean, bytes.TrimPrefix(text, []byte("+"))
}

func special(word []byte, negative bool) (Value, bool) {
	switch {
	case bytes.EqualFold(word, []byte("nan")):
		return Value{Float: math.NaN()}, true
	case !bytes.EqualFold(word, []byte("inf")) && !bytes.EqualFold(word, []byte("infinity")):
		return Value{}, false
	case negative:
		return Value{Float: math.Inf(-1)}, true
	}
	return Value{Float: math.Inf(1)}, true
}

// cutWhole appends the digits before the decimal mark to clean. Groups must be
// like 1,234,567, or like 12,34,567 as in India; others are left in rest.
func cutWhole(clean, text []byte, mark Mark) (whole, rest []byte, grouped bool) {
	first, rest := cutDigits(text)
	clean = append(clean, first...)
	separator := groupSeparator(rest, mark)
	if len(separator) == 0 || len(first) == 0 || len(first) > 3 || first[0] == '0' {
		return clean, rest, false
	}
	whole, after := clean, rest
	var group []byte
	threes, twos := 0, 0
	for bytes.HasPrefix(after, separator) {
		group, after = cutDigits(after[len(separator):])
		whole = append(whole, group...)
		switch len(group) {
		case 3:
			threes++
		case 2:
			twos++
		default:
			return clean, rest, false
		}
	}
	if len(group) != 3 || twos > 0 && (threes > 1 || len(first) > 2 || separator[0] != ',') {
		return clean, rest, false
	}
	return whole, after, true
}

func groupSeparator(text []byte, mark Mark) []byte {
	switch {
	case len(text) == 0 || Mark(text[0]) == mark:
		return nil
	case Mark(text[0]) == mark.Other():
		return text[:1]
	}
	for _, spacer := range spacers {
		if bytes.HasPrefix(text, []byte(spacer)) {
			return text[:len(spacer)]
		}
	}
	return nil
}

func cutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

func isExponent(text []byte) bool {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return false
	}
	if text = text[1:]; text[0] == '+' || text[0] == '-' {
		text = text[1:]
	}
	digits, rest := cutDigits(text)
	return len(digits) > 0 && len(rest) == 0
}

// Unmistakable reports whether text, if it parses as a number, cannot be meant as anything else. It
// is false for a postcode such as 007, a telephone number such as +49 170, an address such as
// 10.100.100.100, and a hash such as 12e3.
func Unmistakable(text []byte) bool {
	digits, rest := cutDigits(bytes.TrimPrefix(bytes.TrimPrefix(text, []byte("-")), []byte("−")))
	switch {
	case len(digits) == 0 || len(digits) > 1 && digits[0] == '0':
		return false
	case len(rest) == 0:
		return true
	case rest[0]|0x20 == 'e':
		return len(rest) > 1 && (rest[1] == '+' || rest[1] == '-')
	case rest[len(rest)-1]-'0' > 9:
		return false
	}
	return bytes.Count(rest, []byte(".")) == 1 || bytes.Count(rest, []byte(",")) == 1
}
