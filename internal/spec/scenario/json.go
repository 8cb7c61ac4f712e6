package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tidemark/tidemark/internal/spec/job"
)

// jsonReader parses JSON into the same tree as the YAML parser gives.
type jsonReader struct {
	text    []byte
	decoder *json.Decoder
	line    int
	counted int64 // the offset up to which line has been counted
}

func parseJSON(text []byte) (*yaml.Node, error) {
	r := jsonReader{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	r.decoder.UseNumber()
	root, err := r.node()
	return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{root}}, err
}

func (r *jsonReader) node() (*yaml.Node, error) {
	token, err := r.decoder.Token()
	if err != nil {
		return nil, err
	}
	offset := r.decoder.InputOffset()
	r.line, r.counted = r.line+bytes.Count(r.text[r.counted:offset], []byte("\n")), offset
	var n *yaml.Node
	switch token := token.(type) {
	case nil:
		n = bare("null")
	case string:
		n = quoted(token)
	case json.Delim:
		n = &yaml.Node{Kind: yaml.SequenceNode, Line: r.line}
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		return n, r.fill(n)
	default:
		n = bare(fmt.Sprint(token))
	}
	n.Line = r.line
	return n, nil
}

func (r *jsonReader) fill(n *yaml.Node) error {
	for r.decoder.More() {
		child, err := r.node()
		if err != nil {
			return err
		}
		n.Content = append(n.Content, child)
	}
	_, err := r.decoder.Token()
	return err
}

func bare(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
func quoted(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// appendJSON writes n, on one line unless a list of mappings lies within it.
func appendJSON(dst []byte, n *yaml.Node, depth int) []byte {
	if n.Kind == yaml.ScalarNode {
		if n.Tag == "!!str" || !json.Valid([]byte(n.Value)) {
			return job.AppendString(dst, n.Value)
		}
		return append(dst, n.Value...)
	}
	brackets, stride := "[]", 1
	if n.Kind == yaml.MappingNode {
		brackets, stride = "{}", 2
	}
	before, between, after := "", ", ", ""
	if len(n.Content) > 0 && (depth == 0 || n.Kind == yaml.SequenceNode && n.Content[0].Kind == yaml.MappingNode) {
		after = "\n" + strings.Repeat("  ", depth)
		before, between = after+"  ", ","+after+"  "
		depth++
	}
	dst = append(append(dst, brackets[0]), before...)
	for i, child := range n.Content {
		if i%stride == 1 {
			dst = append(dst, ": "...)
		} else if i > 0 {
			dst = append(dst, between...)
		}
		dst = appendJSON(dst, child, depth)
	}
	return append(append(dst, after...), brackets[1])
}
