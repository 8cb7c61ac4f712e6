package job

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// call is one aggregate of a list, such as argmax(fare,zone).
type call struct {
	text      string // as typed, without any new name
	label     string // of its column in the results
	name      string // in lower case
	arguments string // between the brackets
}

// RowFields are the names that a result row has beside its aggregates.
var RowFields = []string{"window", "key", "start", "end", "kind", "seq", "step"}

var renaming = regexp.MustCompile(`(?is)^([^()\s]+|.*\))\s+as\s+("[^"]+"|[^()"\s]+)$`)

func parseCalls(lists []string) (calls []call, err error) {
	if len(lists) == 0 {
		lists = []string{"count"}
	}
	for _, list := range lists {
		texts, err := split(list)
		if err != nil {
			return nil, fmt.Errorf("aggregates %q: %w", list, err)
		}
		for _, text := range texts {
			label := text
			if match := renaming.FindStringSubmatch(text); match != nil {
				text, label = match[1], unquote(match[2])
			}
			name, rest, bracketed := strings.Cut(text, "(")
			arguments, closed := strings.CutSuffix(rest, ")")
			switch {
			case text == "":
				return nil, fmt.Errorf("aggregates %q: a name is missing; want a list such as count,sum(fare)", list)
			case bracketed && !closed:
				return nil, fmt.Errorf("aggregate %q: text follows the bracket; is a comma missing?", text)
			case slices.ContainsFunc(calls, func(c call) bool { return c.label == label }):
				return nil, fmt.Errorf("aggregate %q is given twice", label)
			case label != text && slices.Contains(RowFields, label):
				return nil, fmt.Errorf("aggregate %q: every row has a field %q already", text, label)
			}
			calls = append(calls, call{text, label, strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(arguments)})
		}
	}
	return calls, nil
}

// split cuts list at the commas that are outside brackets and quoted names.
func split(list string) (items []string, err error) {
	depth, start, atName := 0, 0, true
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '"' && atName:
			length := strings.IndexByte(list[i+1:], '"')
			if length < 0 {
				return nil, errors.New("a quote is not closed")
			}
			i += length + 1
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth < 0 {
				return nil, errors.New("a bracket is closed but not opened")
			}
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(list[start:i])), i+1
		}
		atName = list[i] == '(' || strings.EqualFold(list[max(i-3, 0):i+1], " as ") || list[i] == ',' || atName && list[i] == ' '
	}
	if depth > 0 {
		return nil, errors.New("a bracket is not closed")
	}
	return append(items, strings.TrimSpace(list[start:])), nil
}

func unquote(name string) string {
	if len(name) >= 2 && name[0] == '"' && name[len(name)-1] == '"' {
		return name[1 : len(name)-1]
	}
	return name
}
