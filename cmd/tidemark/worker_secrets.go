package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// secret is a flag that accepts any value. With a plain string, the parser would refuse a value that starts with a
// dash, and print it in the error.
type secret string

func (s *secret) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	if token.IsEOL() {
		return errors.New("a value is missing")
	}
	*s = secret(fmt.Sprint(token.Value))
	return nil
}

// secrets are texts that must not be shown, even where a library's error or a
// server's answer quotes them.
type secrets []string

func (s *secrets) add(texts ...string) {
	for _, text := range texts {
		if quoted := strconv.Quote(text); text != "" {
			*s = append(*s, text, quoted[1:len(quoted)-1])
		}
	}
	// Hiding a short one first would leave the rest of a longer one that contains it.
	slices.SortFunc(*s, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

func (s *secrets) inText(text string) string {
	for _, secret := range *s {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return text
}

// inAttr looks only at errors, since nothing else that is logged comes from outside.
func (s *secrets) inAttr(_ []string, attr slog.Attr) slog.Attr {
	if err, ok := attr.Value.Any().(error); ok {
		return slog.String(attr.Key, s.inText(err.Error()))
	}
	return attr
}

func (s *secrets) inError(err error) error {
	if err == nil {
		return nil
	}
	return retold{err, s.inText(err.Error())}
}

// retold wraps an error, and replaces its text.
type retold struct {
	cause error
	text  string
}

func (r retold) Error() string { return r.text }
func (r retold) Unwrap() error { return r.cause }
