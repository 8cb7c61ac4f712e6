package partition

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

// Mode says whether a group has a repartition. The zero value is that of a group which has done nothing yet.
type Mode struct {
	steps       string // as in a checkpoint
	repartition int
}

// Known reports whether the group has state, and so must keep its mode.
func (m Mode) Known() bool { return m.steps != "" }

// These texts are stored in checkpoints.
const (
	oneStep  = "no repartition"
	twoSteps = "a repartition into %d"
)

// StoredMode reads the mode from the start of a checkpoint. The source is as for [Job.NewProcessor].
func StoredMode(checkpoint []byte, source string) (m Mode, err error) {
	var h heading
	if err := codec.Read(bytes.NewReader(checkpoint), source, h.decodeV1, h.decodeV2); err != nil || h.length == 0 {
		return m, err
	}
	if m.steps = h.steps; m.steps != oneStep {
		if _, err := fmt.Sscanf(m.steps, twoSteps, &m.repartition); err != nil || m.repartition < 1 || m.repartition > maxRepartition {
			return Mode{}, fmt.Errorf("%w: it is of a job with %q", snapshot.ErrCorrupt, m.steps)
		}
	}
	return m, nil
}

// ForGroup returns the job with its repartition decided, for an input with that many partitions and a group with
// the stored mode. The answer depends on nothing else, so the workers of a new group agree without coordinating.
func (j *Job) ForGroup(inputs int, stored Mode) (*Job, error) {
	fitted := *j
	switch s := &fitted.settings; {
	case s.Repartition > 0 || s.PerPartition:
	case stored.Known():
		s.Repartition = stored.repartition
	case s.Keyless && inputs > 1 && !s.Keyed:
		s.Repartition = 1
	case inputs > 1 && !s.Keyed:
		s.Repartition = min(inputs, maxRepartition)
	}
	if j.gathered {
		fitted.settings.Repartition = cmp.Or(fitted.settings.Repartition, min(inputs, maxRepartition))
	}
	if stored.Known() {
		if err := fitted.checkSteps(stored.steps); err != nil {
			return nil, err
		}
	}
	if fitted.settings.Repartition > 0 && j.unroutable != nil {
		return nil, fmt.Errorf("%w: a key's events may be in any of the input's %d partitions, and this job cannot regroup them: %w. "+
			"If the producers keep each key in one partition, say so with --keyed (in Go, Config.Keyed)", slicer.ErrConfig, inputs, j.unroutable)
	}
	return &fitted, nil
}

func (j *Job) runningSteps() []step {
	if j.settings.Repartition == 0 {
		return j.steps[1:]
	}
	return j.steps
}

// Steps describes the job's mode, for logs and checkpoints.
func (j *Job) Steps() string {
	if j.settings.Repartition == 0 {
		return oneStep
	}
	steps := fmt.Sprintf(twoSteps, j.settings.Repartition)
	if j.gathered {
		steps += " and later stages"
	}
	return steps
}

func (j *Job) checkSteps(stored string) error {
	if ours := j.Steps(); stored != ours {
		return fmt.Errorf("%w: the group has %s, and this job has %s; start a new group", snapshot.ErrOtherJob, stored, ours)
	}
	return nil
}
