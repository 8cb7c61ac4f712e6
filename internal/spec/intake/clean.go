package intake

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// Cleaner gives texts that look the same the same bytes. Its zero value is ready for use.
type Cleaner struct {
	composer norm.Iter
	clean    []byte
}

// Clean returns text in UTF-8 with composed accents, and reports whether it was
// recoded by [AppendUTF8]. The result is valid until the next call, and may be text itself.
func (c *Cleaner) Clean(text []byte) (clean []byte, recoded bool) {
	if !utf8.Valid(text) {
		c.clean = AppendUTF8(c.clean[:0], text)
		return c.clean, true
	}
	if norm.NFC.QuickSpan(text) == len(text) {
		return text, false
	}
	c.clean = c.clean[:0]
	for c.composer.Init(norm.NFC, text); !c.composer.Done(); {
		c.clean = append(c.clean, c.composer.Next()...)
	}
	return c.clean, false
}

// AppendUTF8 appends text, which is taken for Windows-1252 if it is not UTF-8.
func AppendUTF8(dst, text []byte) []byte {
	if utf8.Valid(text) {
		return append(dst, text...)
	}
	for _, c := range text {
		r := charmap.Windows1252.DecodeByte(c)
		if r == utf8.RuneError { // five bytes have no letter, and must stay distinct
			r = rune(c)
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}
