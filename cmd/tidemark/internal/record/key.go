package record

import "strings"

// keySeparator stands between the parts of a key. No UTF-8 text holds this
// byte, so the parts need no escaping.
const keySeparator = "\xff"

// JoinKey returns the key that is made of parts, which must be UTF-8.
func JoinKey(parts []string) string { return strings.Join(parts, keySeparator) }

// SplitKey returns the parts of a key that was made from so many columns.
func SplitKey(key string, columns int) []string { return strings.SplitN(key, keySeparator, columns) }

// CompareKeys orders keys as text, part by part.
func CompareKeys(a, b string) int {
	for {
		aPart, aRest, more := strings.Cut(a, keySeparator)
		bPart, bRest, _ := strings.Cut(b, keySeparator)
		if aPart != bPart || !more {
			return strings.Compare(aPart, bPart)
		}
		a, b = aRest, bRest
	}
}
