package scan

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	escapes   = `"\/bfnrt`
	unescaped = "\"\\/\b\f\n\r\t"
)

// quoted walks the string that opens at index i.
func (w *walker) quoted(i int) int {
	w.escaped = false
	for i++; ; i++ {
		for data := w.data; i+8 <= len(data); i += 8 {
			word := binary.LittleEndian.Uint64(data[i:])
			if hits := bytesEqual(word, '"') | bytesEqual(word, '\\') | bytesBelow(word, ' '); hits != 0 {
				i += bits.TrailingZeros64(hits) / 8
				break
			}
		}
		switch c := w.at(i); {
		case c == '"':
			return i + 1
		case c < ' ':
			return w.fail(i, "a closing quote")
		case c == '\\':
			if i = w.escape(i + 1); i == failed {
				return failed
			}
		}
	}
}

// escape checks what follows a backslash, and returns the index of its last byte.
func (w *walker) escape(i int) int {
	w.escaped = true
	c := w.at(i)
	if strings.IndexByte(escapes, c) >= 0 {
		return i
	}
	if c != 'u' {
		return w.fail(i, "an escape such as n")
	}
	for range 4 {
		if i++; hexDigit(w.at(i)) < 0 {
			return w.fail(i, "a hex digit")
		}
	}
	return i
}

func hexDigit(c byte) rune {
	switch {
	case c-'0' <= 9:
		return rune(c - '0')
	case c|0x20-'a' < 6:
		return rune(c|0x20-'a') + 10
	}
	return -1
}

func (w *walker) word(i int, word string) int {
	for k := range len(word) {
		if w.at(i+k) != word[k] {
			return w.fail(i+k, word)
		}
	}
	return i + len(word)
}

// number walks a number, or NaN or Infinity as Python writes them.
func (w *walker) number(i int) int {
	if w.at(i) == '-' {
		i++
	}
	switch c := w.at(i); {
	case c == 'N':
		return w.word(i, "NaN")
	case c == 'I':
		return w.word(i, "Infinity")
	case c == '0':
		i++
	case c-'0' > 9:
		return w.fail(i, "a value")
	default:
		i = w.digits(i)
	}
	if w.at(i) == '.' {
		if i = w.digits(i + 1); i == failed {
			return failed
		}
	}
	if w.at(i)|0x20 != 'e' {
		return i
	}
	if i++; w.at(i) == '+' || w.at(i) == '-' {
		i++
	}
	return w.digits(i)
}

func (w *walker) digits(start int) int {
	i := start
	for w.at(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return w.fail(i, "a digit")
	}
	return i
}

// appendUnescaped appends the content of a string that has been checked.
func appendUnescaped(dst, text []byte) []byte {
	for len(text) > 0 {
		switch {
		case text[0] != '\\':
			dst, text = append(dst, text[0]), text[1:]
		case text[1] != 'u':
			dst, text = append(dst, unescaped[strings.IndexByte(escapes, text[1])]), text[2:]
		default:
			r := codeUnit(text)
			if text = text[6:]; utf16.IsSurrogate(r) && len(text) >= 6 && string(text[:2]) == `\u` {
				if pair := utf16.DecodeRune(r, codeUnit(text)); pair != utf8.RuneError {
					r, text = pair, text[6:]
				}
			}
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// codeUnit reads the \uXXXX that text starts with.
func codeUnit(text []byte) (r rune) {
	for _, c := range text[2:6] {
		r = r<<4 | hexDigit(c)
	}
	return r
}
