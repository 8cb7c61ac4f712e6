package intake

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Cleaner gives texts in UTF-8 that look the same the same bytes. Its zero value is ready for use.
type Cleaner struct {
	composer norm.Iter
	clean    []byte
}

// Clean composes accents, and takes no-break spaces from the ends. The result is valid until the next call, and may be a part of text.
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
