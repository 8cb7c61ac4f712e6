package backlog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// EncodeResults writes results that wait to be delivered.
func EncodeResults[K comparable, R any](e *codec.Encoder, results []slicer.Result[K, R]) {
	if e.Len(len(results)); len(results) == 0 {
		return
	}
	keys, values := codec.For[K](), codec.For[R]()
	e.String(keys.Layout + " " + values.Layout)
	for _, r := range results {
		keys.Encode(e, &r.Key)
		e.Int(int64(r.Index))
		e.Time(r.Start)
		e.Time(r.End)
		e.Int(r.Seq)
		e.Uint(uint64(r.Kind))
		e.Bool(r.Empty)
		values.Encode(e, &r.Value)
		encodeError(e, r.Err)
		e.Spill()
	}
}

// DecodeResults reads what EncodeResults wrote. The results have no Window yet.
func DecodeResults[K comparable, R any](d *codec.Decoder) (results []slicer.Result[K, R]) {
	n := d.Len()
	if n == 0 {
		return nil
	}
	keys, values := codec.For[K](), codec.For[R]()
	d.Layout("keys and results", keys.Layout+" "+values.Layout)
	for ; n > 0 && d.OK(); n-- {
		var r slicer.Result[K, R]
		keys.Decode(d, &r.Key)
		r.Index, r.Start, r.End, r.Seq, r.Kind, r.Empty = int(d.Int()), d.Time(), d.Time(), d.Int(), slicer.Kind(d.Uint()), d.Bool()
		values.Decode(d, &r.Value)
		r.Err = decodeError(d)
		results = append(results, r)
	}
	return results
}

// NameWindows gives each result the window of its index.
func NameWindows[K comparable, R any](results []slicer.Result[K, R], windows []windowtypes.Definition) error {
	for i := range results {
		index := results[i].Index
		if index < 0 || index >= len(windows) {
			return fmt.Errorf("%w: a result is of window %d", snapshot.ErrCorrupt, index)
		}
		results[i].Window = windows[index]
	}
	return nil
}

// Storable reports whether a runner's steps can be written.
func Storable[V, T any](withTags bool) bool {
	return codec.For[V]().Layout != "none" && (!withTags || codec.For[T]().Layout != "none")
}

// EncodeSteps writes the steps that wait. Tags are of use only if misses are reported.
func (r *Runner[K, V, R, T]) EncodeSteps(e *codec.Encoder) {
	if e.Len(len(r.Waiting)); len(r.Waiting) == 0 {
		return
	}
	keys, values, tags := codec.For[K](), codec.For[V](), codec.For[T]()
	e.String(keys.Layout + " " + values.Layout)
	if e.Bool(r.Missed != nil); r.Missed != nil {
		e.String(tags.Layout)
	}
	for _, s := range r.Waiting {
		e.Uint(s.Number)
		e.Uint(uint64(s.Act))
		keys.Encode(e, &s.Key)
		e.Time(s.Time)
		values.Encode(e, &s.Value)
		if r.Missed != nil {
			tags.Encode(e, &s.Tag)
		}
		e.Time(s.To)
		e.Uint(uint64(s.Outcome))
		encodeError(e, s.Err)
		e.Spill()
	}
}

// DecodeSteps reads what EncodeSteps wrote.
func (r *Runner[K, V, R, T]) DecodeSteps(d *codec.Decoder) (steps []Step[K, V, T]) {
	n := d.Len()
	if n == 0 {
		return nil
	}
	keys, values, tags := codec.For[K](), codec.For[V](), codec.For[T]()
	d.Layout("keys and values", keys.Layout+" "+values.Layout)
	tagged := d.Bool()
	if tagged {
		d.Layout("events", tags.Layout)
	} else if r.Missed != nil {
		d.Fail(fmt.Errorf("%w: it holds events that are still to be added, without what OnDropped would need of them", snapshot.ErrOtherJob))
	}
	for ; n > 0 && d.OK(); n-- {
		s := Step[K, V, T]{Number: d.Uint(), Act: Act(d.Uint())}
		keys.Decode(d, &s.Key)
		s.Time = d.Time()
		if values.Decode(d, &s.Value); tagged {
			tags.Decode(d, &s.Tag)
		}
		s.To, s.Outcome, s.Err = d.Time(), slicer.Outcome(d.Uint()), decodeError(d)
		d.Check(s.Act <= Report && s.Outcome <= slicer.Rejected, "a step is of no known kind")
		steps = append(steps, s)
	}
	return steps
}

// causes are what errors.Is still finds in a stored error. Snapshots store their positions, from 1.
var causes = []error{aggregate.ErrOverflow, slicer.ErrLimit, slicer.ErrTimeRange, slicer.ErrKey, slicer.ErrConfig, watermark.ErrAhead}

// Fault is an error as plain data. The zero value is none.
type Fault struct {
	Text  string `tidemark:"1"`
	cause uint64 `tidemark:"2"`
}

// FaultOf returns what is stored of err, which may be nil.
func FaultOf(err error) Fault {
	if err == nil {
		return Fault{}
	}
	return Fault{err.Error(), uint64(1 + slices.IndexFunc(causes, func(cause error) bool { return errors.Is(err, cause) }))}
}

// Err returns the error, or nil.
func (f Fault) Err() error {
	if f.Text == "" {
		return nil
	}
	return storedError(f)
}

type storedError Fault

func (e storedError) Error() string { return e.Text }

func (e storedError) Unwrap() error {
	if e.cause == 0 || e.cause > uint64(len(causes)) {
		return nil
	}
	return causes[e.cause-1]
}

func encodeError(e *codec.Encoder, err error) {
	if e.Bool(err != nil); err != nil {
		fault := FaultOf(err)
		e.String(fault.Text)
		e.Uint(fault.cause)
	}
}

func decodeError(d *codec.Decoder) error {
	if !d.Bool() {
		return nil
	}
	err := storedError{d.String(), d.Uint()}
	d.Check(err.cause <= uint64(len(causes)), "an error is of no known kind")
	return err
}
