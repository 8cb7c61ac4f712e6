package scenario

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// Limits bounds the memory that reading a scenario file may take. A zero field takes its default.
type Limits struct {
	// Size is the largest allowed file size in bytes.
	Size int
	// Aliased is the largest number of values that expanding YAML aliases may add.
	Aliased int
}

// The default limits.
const (
	DefaultSize    = 16 << 20
	DefaultAliased = 1_000_000
)

// maxDepth is well above that of any valid scenario, and stops an alias that
// contains itself.
const maxDepth = 32

// ErrLimit means that a file exceeds one of the Limits.
var ErrLimit = intake.ErrLimit

func errorAt(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", n.Line, fmt.Errorf(format, args...))
}

// readDocument parses a file, and expands its aliases and merge keys.
func readDocument(r io.Reader, limits Limits) (document *yaml.Node, isJSON bool, err error) {
	text, err := readText(r, cmp.Or(limits.Size, DefaultSize))
	if err != nil {
		return nil, false, err
	}
	// Parse JSON separately, because YAML does not accept its surrogate pairs and tabs.
	if isJSON = json.Valid(text); isJSON {
		document, err = parseJSON(text)
	} else {
		document, err = parseYAML(text)
	}
	if err != nil {
		return nil, false, err
	}
	e := expander{limit: cmp.Or(limits.Aliased, DefaultAliased)}
	return document, isJSON, e.expand(document, 0)
}

func readText(r io.Reader, limit int) ([]byte, error) {
	buffer := intake.NewBuffer(intake.NewInput(r), intake.Config{MaxRecord: limit})
	var err error
	for err == nil {
		err = buffer.More()
	}
	text := buffer.Unread()
	switch {
	case len(text) > limit:
		return nil, fmt.Errorf("its size is %w of %d bytes", ErrLimit, limit)
	case !errors.Is(err, io.EOF):
		return nil, err
	case !utf8.Valid(text):
		return nil, errors.New("the file is not in UTF-8; save it in that encoding")
	}
	return bytes.TrimRight(text, "\x1a"), nil // the end-of-file mark of DOS
}

func parseYAML(text []byte) (found *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		document := new(yaml.Node)
		switch err := decoder.Decode(document); {
		case errors.Is(err, io.EOF) && found == nil:
			return nil, errors.New("it is empty; a scenario needs windows and steps")
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, fmt.Errorf("it is neither YAML nor JSON: %w%s", err, hint(text))
		case isNull(document.Content[0]):
		case found != nil:
			return nil, errorAt(document, "a second document starts here, and a file holds one scenario")
		default:
			found = document
		}
	}
}

// hint names a likely cause that the YAML parser's message does not.
func hint(text []byte) string {
	if start := bytes.TrimSpace(text); bytes.HasPrefix(start, []byte("{")) {
		var syntax *json.SyntaxError
		if err := json.Unmarshal(text, new(struct{})); errors.As(err, &syntax) {
			return fmt.Sprintf("; as JSON: line %d: %v", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		}
	}
	for _, cause := range []struct{ sign, text string }{
		{"```", "remove the ``` of Markdown"},
		{"\n\t", "YAML is indented with spaces, not tabs"},
		{"\u00a0", "this is a no-break space, where YAML needs a plain one"},
	} {
		if before, _, found := bytes.Cut(text, []byte(cause.sign)); found {
			return fmt.Sprintf("; line %d: %s", 1+bytes.Count(before, []byte("\n"))+strings.Count(cause.sign, "\n"), cause.text)
		}
	}
	return ""
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// expander replaces aliases with copies.
type expander struct{ limit, added int }

func (e *expander) expand(n *yaml.Node, depth int) error {
	if depth > maxDepth {
		return errorAt(n, "the nesting is %w of %d", ErrLimit, maxDepth)
	}
	n.Anchor = ""
	for i, child := range n.Content {
		var err error
		if child.Kind == yaml.AliasNode {
			if n.Content[i], err = e.copy(child.Alias, depth); err != nil {
				return errorAt(child, "*%s: %w", child.Value, err)
			}
		} else if err = e.expand(child, depth+1); err != nil {
			return err
		}
	}
	if n.Kind == yaml.MappingNode {
		return merge(n)
	}
	return nil
}

// copy makes a deep copy of an alias's target. An anchor comes before its aliases, so the target
// has been expanded already. If it still holds an alias, that alias is inside its own anchor.
func (e *expander) copy(n *yaml.Node, depth int) (*yaml.Node, error) {
	// Long text counts for more, since each copy may be printed.
	switch e.added += 1 + len(n.Value)/64; {
	case n.Kind == yaml.AliasNode:
		return nil, errors.New("an alias contains itself")
	case e.added > e.limit:
		return nil, fmt.Errorf("what the aliases add is %w of %d values", ErrLimit, e.limit)
	case depth > maxDepth:
		return nil, fmt.Errorf("the nesting is %w of %d", ErrLimit, maxDepth)
	}
	copied := *n
	copied.Content = make([]*yaml.Node, len(n.Content))
	for i, child := range n.Content {
		var err error
		if copied.Content[i], err = e.copy(child, depth+1); err != nil {
			return nil, err
		}
	}
	return &copied, nil
}

// merge applies YAML's merge key: it replaces << with the merged fields that the mapping does not
// have itself. It also rejects duplicate fields.
func merge(n *yaml.Node) error {
	var own, bases []*yaml.Node
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		switch name, value := pair[0], pair[1]; {
		case name.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			bases = append(bases, value.Content...)
		case name.ShortTag() == "!!merge":
			bases = append(bases, value)
		case seen[name.Value]:
			return errorAt(name, "the field %q comes twice", name.Value)
		default:
			own, seen[name.Value] = append(own, name, value), true
		}
	}
	for _, base := range bases {
		if base.Kind != yaml.MappingNode {
			return errorAt(base, "<< needs a mapping")
		}
		for pair := range slices.Chunk(base.Content, 2) {
			if !seen[pair[0].Value] {
				own, seen[pair[0].Value] = append(own, pair...), true
			}
		}
	}
	n.Content = own
	return nil
}
