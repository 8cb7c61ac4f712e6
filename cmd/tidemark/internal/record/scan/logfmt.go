package scan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// pairs is the syntax of logfmt. It is parsed by hand because go-logfmt rejects two things that
// loggers often write: a value in single quotes, and an unquoted value that contains an equals
// sign.
type pairs struct {
	names  []string
	keys   [][]byte
	fields []Field
}

var errNoPairs = errors.New("not a line of key=value pairs")

func (p *pairs) split(line []byte) ([]string, []Field, error) {
	p.keys, p.fields = p.keys[:0], p.fields[:0]
	valued := false
	for rest := bytes.TrimSpace(line); len(rest) > 0; rest = bytes.TrimLeft(rest, " \t") {
		key, after := cutAt(rest, "= \t")
		if len(key) == 0 || bytes.IndexByte(key, '"') >= 0 {
			return nil, nil, fmt.Errorf("%w: want a key at byte %d", errNoPairs, len(line)-len(rest)+1)
		}
		var value []byte
		if text, hasValue := bytes.CutPrefix(after, []byte("=")); hasValue {
			var ok bool
			if value, after, ok = cutValue(text); !ok {
				return nil, nil, fmt.Errorf("%w: the quotes at byte %d are not closed, or hold a bad escape", errNoPairs, len(line)-len(text)+1)
			}
		}
		p.keys, p.fields, rest, valued = append(p.keys, key), append(p.fields, Field{Text: value, Kind: String}), after, valued || len(value) > 0
	}
	if !valued {
		return nil, nil, errNoPairs
	}
	if !slices.EqualFunc(p.names, p.keys, func(name string, key []byte) bool { return name == string(key) }) {
		p.names = make([]string, len(p.keys))
		for i, key := range p.keys {
			p.names[i] = string(key)
		}
	}
	return p.names, p.fields, nil
}

func cutAt(text []byte, stops string) (before, from []byte) {
	if i := bytes.IndexAny(text, stops); i >= 0 {
		return text[:i], text[i:]
	}
	return text, nil
}

// cutValue splits off a quoted or unquoted value. A single quote that is never closed counts as an
// apostrophe.
func cutValue(text []byte) (value, rest []byte, ok bool) {
	if len(text) > 0 && (text[0] == '"' || text[0] == '\'') {
		for i, quote := 1, text[0]; i < len(text); i++ {
			if text[i] == '\\' {
				i++
			} else if text[i] == quote && (quote == '"' || i+1 == len(text) || text[i+1] <= ' ') {
				value, ok = unquote(text[:i+1])
				return value, text[i+1:], ok
			}
		}
	}
	value, rest = cutAt(text, " \t")
	return value, rest, len(text) == 0 || text[0] != '"'
}

func unquote(quoted []byte) (text []byte, ok bool) {
	switch text = quoted[1 : len(quoted)-1]; {
	case bytes.IndexByte(text, '\\') < 0:
		return text, true
	case quoted[0] == '\'':
		return bytes.ReplaceAll(text, []byte(`\'`), []byte(`'`)), true
	}
	plain, err := strconv.Unquote(string(quoted))
	if err != nil { // loggers escape as Go does, or as JSON does
		err = json.Unmarshal(quoted, &plain)
	}
	return []byte(plain), err == nil
}
