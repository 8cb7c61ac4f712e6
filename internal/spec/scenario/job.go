package scenario

import (
	"cmp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/watermark"
)

// maxEmpty bounds a run of empty windows, because a step keeps all its rows in memory.
const maxEmpty = 10_000

func readJob(root *yaml.Node, top fields) (*job.Job, error) {
	spec := job.Spec{Value: "value"}
	var aggregates []string
	err := cmp.Or(
		readInto(&spec.Windows, top["windows"], readList), readInto(&aggregates, top["aggregates"], readList),
		readInto(&spec.Until, top["until"], readScalar), readInto(&spec.Gap, top["gap"], readScalar),
		readInto(&spec.Dedupe, top["dedupe"], readScalar), readInto(&spec.Closed, top["closed"], readScalar),
		readInto(&spec.Fill, top["fill"], readScalar),
	)
	if err != nil {
		return nil, err
	}
	if len(spec.Windows) == 0 {
		return nil, errorAt(root, "a scenario needs windows, such as [tumbling:10s]")
	}
	if len(aggregates) > 0 {
		// Joining also repairs [argmax(fare,zone)], which YAML splits at the comma.
		spec.Aggregates = []string{strings.Join(aggregates, ",")}
	}
	j, err := job.Parse(spec)
	if err != nil {
		return nil, err
	}
	cfg, empty := &j.Config, false
	err = cmp.Or(
		readInto(&cfg.Lateness, top["lateness"], readDuration), readInto(&cfg.Final, top["final"], readBool),
		readInto(&cfg.Silent, top["silent"], readDuration), readInto(&cfg.EvictAfter, top["evict_after"], readDuration),
		readInto(&empty, top["empty"], readBool),
	)
	if empty || spec.Fill != "" || cfg.Silent > 0 {
		cfg.EmptyWindows = maxEmpty
	}
	return j, err
}

// liveSettings are the settings that need a pipeline, and not just an operator.
type liveSettings struct {
	watermark  watermark.Config
	alertAfter time.Duration
}

// readLive returns nil if the scenario has no such settings. Only its steps then move the
// watermark.
func readLive(top fields) (*liveSettings, error) {
	var live liveSettings
	var delay time.Duration
	err := cmp.Or(
		readInto(&delay, top["delay"], readDuration), readInto(&live.watermark.PerKey, top["per_key"], readBool),
		readInto(&live.watermark.Idle, top["idle"], readDuration), readInto(&live.alertAfter, top["alert_after"], readDuration),
	)
	switch {
	case err != nil:
		return nil, err
	case top["delay"] != nil && !isNull(top["delay"]):
		live.watermark.Strategy = watermark.Bounded(delay)
	case live.watermark.PerKey:
		return nil, errorAt(top["per_key"], "per_key needs a delay, such as delay: 0s, by which each key's watermark follows its events")
	case live.watermark.Idle == 0 && live.alertAfter == 0:
		return nil, nil
	}
	return &live, nil
}

func readInto[T any](into *T, n *yaml.Node, read func(*yaml.Node) (T, error)) (err error) {
	*into, err = optional(n, read)
	return err
}
