// Package scenario reads, runs and updates the scenario files of `tidemark simulate`.
package scenario

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
)

// Scenario is a job, and the steps to take it through.
type Scenario struct {
	Job   *job.Job
	live  *liveSettings // or nil
	steps []step

	document *yaml.Node
	isJSON   bool
}

// step has one of the actions at, watermark, flush, early and wait.
type step struct {
	node   *yaml.Node
	action string
	time   eventtime.Time
	wait   time.Duration
	key    string
	cells  job.Cells

	outcome   *slicer.Outcome
	expect    []pattern
	hasExpect bool
}

// Read parses a scenario in YAML or JSON. An error names the line.
func Read(r io.Reader, limits Limits) (*Scenario, error) {
	document, isJSON, err := readDocument(r, limits)
	if err != nil {
		return nil, err
	}
	root := document.Content[0]
	top, err := fieldsOf(root, "a scenario", "name", "about", "windows", "aggregates", "lateness", "final", "steps",
		"until", "gap", "dedupe", "closed", "empty", "fill", "silent", "evict_after", "delay", "per_key", "idle", "alert_after")
	if err != nil {
		return nil, err
	}
	s := &Scenario{document: document, isJSON: isJSON}
	if s.Job, err = readJob(root, top); err != nil {
		return nil, err
	}
	if s.live, err = readLive(top); err != nil {
		return nil, err
	}
	steps := top["steps"]
	if steps == nil || steps.Kind != yaml.SequenceNode || len(steps.Content) == 0 {
		return nil, errorAt(root, "a scenario needs a list of steps")
	}
	for i, node := range steps.Content {
		next, err := s.readStep(node)
		if err != nil {
			return nil, fmt.Errorf("step %d, %w", i+1, err)
		}
		s.steps = append(s.steps, next)
	}
	return s, nil
}

// Steps returns the number of steps.
func (s *Scenario) Steps() int { return len(s.steps) }

// fields are a mapping's values, by name.
type fields map[string]*yaml.Node

func fieldsOf(n *yaml.Node, what string, known ...string) (fields, error) {
	if n.Kind != yaml.MappingNode {
		return nil, errorAt(n, "%s must be a mapping, with fields among %s", what, strings.Join(known, ", "))
	}
	found := fields{}
	for pair := range slices.Chunk(n.Content, 2) {
		if name := pair[0]; !slices.Contains(known, name.Value) {
			return nil, errorAt(name, "unknown field %q; %s has %s", name.Value, what, strings.Join(known, ", "))
		}
		found[pair[0].Value] = pair[1]
	}
	return found, nil
}

func (s *Scenario) readStep(n *yaml.Node) (st step, err error) {
	action, err := actionOf(n)
	if err != nil {
		return st, err
	}
	known, what := []string{action, "expect", "name", "about"}, "a "+action+" step"
	if action == "at" {
		known, what = append(known, "key", "value", "outcome"), "an event"
		for _, column := range s.Job.Columns {
			if !slices.Contains(known, column.Name) {
				known = append(known, column.Name)
			}
		}
	}
	f, err := fieldsOf(n, what, known...)
	if err != nil {
		return st, err
	}
	st = step{node: n, action: action}
	switch action {
	case "at":
		err = s.readEvent(&st, f)
	case "watermark":
		st.time, err = readTime(f[action])
	case "wait":
		if st.wait, err = readDuration(f[action]); err == nil && s.live == nil {
			err = errorAt(n, "wait needs a clock, which a scenario has only if it sets delay, idle or alert_after")
		}
	default:
		var wanted bool
		if wanted, err = readBool(f[action]); err == nil && !wanted {
			err = errorAt(n, "%s can only be true", action)
		}
	}
	if st.hasExpect = f["expect"] != nil; err == nil {
		st.expect, err = optional(f["expect"], s.readPatterns)
	}
	return st, err
}

func actionOf(n *yaml.Node) (action string, err error) {
	actions := []string{"at", "watermark", "flush", "early", "wait"}
	var names []string
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		name := n.Content[i].Value
		if names = append(names, fmt.Sprintf("%q", name)); !slices.Contains(actions, name) {
			continue
		}
		if both := action + " " + name; both == "at wait" || both == "wait at" { // an event may have a column of that name
			action = "at"
			continue
		}
		if action != "" {
			return "", errorAt(n, "a step does one thing, and this has both %s and %s", action, name)
		}
		action = name
	}
	if action == "" {
		return "", errorAt(n, "a step needs one of the fields %s, and this has [%s]", strings.Join(actions, ", "), strings.Join(names, ", "))
	}
	return action, nil
}

func (s *Scenario) readEvent(st *step, f fields) (err error) {
	if st.time, err = readTime(f["at"]); err != nil {
		return err
	}
	if st.key, err = optional(f["key"], readScalar); err != nil {
		return err
	}
	if n := f["outcome"]; n != nil {
		outcome, err := readName(n, slicer.Duplicate)
		if err != nil {
			return err
		}
		st.outcome = &outcome
	}
	st.cells = make(job.Cells, len(s.Job.Columns))
	for i, column := range s.Job.Columns {
		if n := f[column.Name]; n != nil {
			if st.cells[i], err = readCell(n, column); err != nil {
				return err
			}
		}
	}
	return nil
}
