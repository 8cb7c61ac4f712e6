// Package backlog lets a job halt in the middle of an advance. The work that
// is left, which is small, is kept in place of its results, which may be billions.
package backlog

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/slicer"
)

// Act says what a step does. Snapshots store these values.
type Act uint8

const (
	// Add adds an event, and advances.
	Add Act = iota
	// Mark adds a marker, and advances.
	Mark
	// Advance only advances.
	Advance
	// Early emits the incomplete windows.
	Early
	// Correct emits the gathered corrections.
	Correct
	// Report reports an event whose outcome is known.
	Report
)

// Step is one piece of work for an operator. T is an event's tag.
type Step[K comparable, V, T any] struct {
	// Number orders the steps of all shards, and is 0 where there are none.
	Number uint64
	Act    Act
	Key    K
	Time   eventtime.Time
	Value  V
	Tag    T
	// To is where an advance goes, unless the watermark is beyond already.
	To eventtime.Time

	Outcome slicer.Outcome
	Err     error
}

// IsMiss reports whether an event with an outcome is reported.
func IsMiss(o slicer.Outcome) bool { return o > slicer.Late && o != slicer.Duplicate }

// Revises reports whether a result of a kind may change an earlier one.
func Revises(k slicer.Kind) bool { return k == slicer.Correction || k == slicer.Retract }

// Runner is an operator, and the steps that wait for it.
type Runner[K comparable, V, R, T any] struct {
	Op     *slicer.Operator[K, V, R]
	Driver drive.Driver[K, V, slicer.Outcome, slicer.Result[K, R]]

	Emit func(slicer.Result[K, R])
	// Missed gets a Report, and Advanced the watermark after an advance. Either may be nil.
	Missed   func(Step[K, V, T])
	Advanced func(eventtime.Time)

	// Number is that of the step in progress.
	Number  uint64
	Waiting []Step[K, V, T]
	// Halted makes all steps wait.
	Halted bool
}

// NewRunner returns a runner that still needs its Emit.
func NewRunner[K comparable, V, R, T any](op *slicer.Operator[K, V, R]) Runner[K, V, R, T] {
	return Runner[K, V, R, T]{Op: op, Driver: drive.Of(op)}
}

// Halt is called from Emit, and pauses the advance as soon as it can.
func (r *Runner[K, V, R, T]) Halt() {
	r.Halted = true
	r.Driver.Pause()
}

// Behind reports whether any work is left.
func (r *Runner[K, V, R, T]) Behind() bool { return len(r.Waiting) > 0 || r.Driver.Paused() }

// CatchUp does the work that is left, unless it is halted again.
func (r *Runner[K, V, R, T]) CatchUp() {
	if r.Halted = false; r.Driver.Paused() {
		r.Driver.Proceed(r.Emit)
		r.conclude()
	}
	for len(r.Waiting) > 0 && !r.Halted {
		r.Do(r.Waiting[0])
		r.Waiting = r.Waiting[1:]
	}
	if len(r.Waiting) == 0 {
		r.Waiting = nil
	}
}

// Do takes a step, or has it wait.
func (r *Runner[K, V, R, T]) Do(s Step[K, V, T]) {
	if r.Halted {
		r.Waiting = append(r.Waiting, s)
		return
	}
	if s.Act == Report {
		r.report(&s)
		return
	}
	r.Number = s.Number
	switch s.Act {
	case Early:
		r.Op.Early(r.Emit)
	case Correct:
		r.Driver.Correct(r.Emit)
	case Add, Mark:
		r.place(&s)
		fallthrough
	default:
		r.Op.Advance(s.To, r.Emit)
	}
	r.conclude()
}

func (r *Runner[K, V, R, T]) place(s *Step[K, V, T]) {
	if s.Number > 0 {
		r.Driver.SetBirth(s.Number)
	}
	if s.Act == Mark {
		s.Outcome, s.Err = r.Op.Mark(s.Key, s.Time)
	} else {
		_, s.Outcome, s.Err = r.Driver.Fill(&drive.Events[K, V]{Keys: []K{s.Key}, Times: []eventtime.Time{s.Time}, Values: []V{s.Value}}, 0, 1)
	}
	if IsMiss(s.Outcome) {
		r.report(s)
	}
}

func (r *Runner[K, V, R, T]) report(s *Step[K, V, T]) {
	if r.Missed != nil {
		r.Missed(Step[K, V, T]{Number: s.Number, Act: Report, Time: s.Time, Tag: s.Tag, Outcome: s.Outcome, Err: s.Err})
	}
}

// Advance is the end of a step that the caller has begun itself.
func (r *Runner[K, V, R, T]) Advance(w eventtime.Time) {
	r.Op.Advance(w, r.Emit)
	r.conclude()
}

func (r *Runner[K, V, R, T]) conclude() {
	if r.Advanced != nil && !r.Driver.Paused() {
		r.Advanced(r.Op.Watermark())
	}
}
