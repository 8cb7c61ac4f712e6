package intake

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Cleaner normalises UTF-8 text, so that keys that look the same have the same bytes. The zero
// value is ready to use.
type Cleaner struct {
	composer norm.Iter
	clean    []byte
}

// Clean converts text to Unicode NFC, and trims non-ASCII spaces such as no-break spaces from its
// ends. The result is valid until the next call, and may share memory with text.
func (c *Cleaner) Clean(text []byte) []byte {
	first, _ := utf8.DecodeRune(text)
	if last, _ := utf8.DecodeLastRune(text); isWideSpace(first) || isWideSpace(last) {
		text = bytes.TrimSpace(text)
	}
	if norm.NFC.QuickSpan(text) == len(text) {
		return text
	}
	c.clean = c.clean[:0]
	for c.composer.Init(norm.NFC, text); !c.composer.Done(); {
		c.clean = append(c.clean, c.composer.Next()...)
	}
	return c.clean
}

func isWideSpace(r rune) bool { return r >= utf8.RuneSelf && unicode.IsSpace(r) }
