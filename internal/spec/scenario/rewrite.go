package scenario

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
)

// Rewrite returns the file with its failing expectations corrected, and with an expect added to
// each advance that has none. It returns nil if there is nothing to change. Comments are kept, and
// aliases are expanded. The scenario must not be used afterwards.
func (s *Scenario) Rewrite() ([]byte, error) {
	run, err := s.newRunner()
	if err != nil {
		return nil, err
	}
	changed := false
	for i := range s.steps {
		st := &s.steps[i]
		got := st.take(run, func(job.Result) {})
		if got.rowCount > len(got.rows) {
			return nil, fmt.Errorf("step %d emits %d rows, which are too many to write into the file; advance the watermark in smaller steps", i+1, got.rowCount)
		}
		if st.outcomeFault(got) != "" {
			*st.node, changed = *withField(st.node, "outcome", bare(got.outcome.String())), true
		}
		if s.rowFaults(st, got) != "" || !st.hasExpect && (st.action != "at" || len(got.rows) > 0) {
			list := &yaml.Node{Kind: yaml.SequenceNode}
			for _, r := range got.rows {
				list.Content = append(list.Content, s.rowNode(r))
			}
			*st.node, changed = *withField(st.node, "expect", list), true
			st.node.Style = 0
		}
	}
	if !changed {
		return nil, nil
	}
	if s.isJSON {
		return append(appendJSON(nil, s.document.Content[0], 0), '\n'), nil
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(s.document); err != nil {
		return nil, err
	}
	err = encoder.Close()
	return text.Bytes(), err
}

// withField returns a copy of a mapping with one field set, or removed if value is nil.
func withField(n *yaml.Node, name string, value *yaml.Node) *yaml.Node {
	copied := *n
	copied.Content = nil
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Value != name {
			copied.Content = append(copied.Content, pair...)
		} else if value != nil {
			value.LineComment = pair[1].LineComment
			copied.Content, value = append(copied.Content, pair[0], value), nil
		}
	}
	if value != nil {
		copied.Content = append(copied.Content, quoted(name), value)
	}
	return &copied
}

func (s *Scenario) rowNode(r job.Result) *yaml.Node {
	row := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	add := func(name string, value *yaml.Node) { row.Content = append(row.Content, quoted(name), value) }
	isWindow := r.Kind != slicer.Silence
	if isWindow {
		add("window", quoted(s.Job.Windows[r.Index]))
	}
	add("key", quoted(r.Key))
	add("start", quoted(FormatTime(r.Start)))
	add("end", quoted(FormatTime(r.End)))
	add("kind", quoted(r.Kind.String()))
	if isWindow && s.Job.IsCount(r.Index) {
		add("seq", bare(strconv.FormatInt(r.Seq, 10)))
	}
	for i, v := range r.Value {
		add(s.Job.Aggregates[i], valueNode(v))
	}
	return row
}

func valueNode(v job.Value) *yaml.Node {
	if v.List != nil {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v.Items() {
			list.Content = append(list.Content, valueNode(item))
		}
		return list
	}
	if v.Cell.Kind == cell.Text && !v.Wide {
		return quoted(v.Cell.Text())
	}
	return bare(v.String())
}

// oneLine returns n on one line, for a message.
func oneLine(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode {
		if n.ShortTag() == "!!str" && (n.Value == "" || strings.ContainsAny(n.Value, ` ,[]{}#"'`) || plain.Safe(n.Value) != n.Value || bare(n.Value).ShortTag() != "!!str") {
			return string(job.AppendString(nil, n.Value))
		}
		return plain.Safe(n.Value)
	}
	var parts []string
	for _, child := range n.Content {
		parts = append(parts, oneLine(child))
	}
	if n.Kind == yaml.SequenceNode {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	var pairs []string
	for pair := range slices.Chunk(parts, 2) {
		pairs = append(pairs, strings.Join(pair, ": "))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}
