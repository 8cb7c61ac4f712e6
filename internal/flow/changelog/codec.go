package changelog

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
		EncodeError(e, r.Err)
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
		r.Err = DecodeError(d)
		results = append(results, r)
	}
	return results
}

// NameWindows sets each result's Window from its Index.
func NameWindows[K comparable, R any](results []slicer.Result[K, R], windows []windowtypes.Definition) error {
	for i := range results {
		index := results[i].Index
		if results[i].Kind == slicer.Silence {
			continue
		}
		if index < 0 || index >= len(windows) {
			return fmt.Errorf("%w: a result is of window %d", snapshot.ErrCorrupt, index)
		}
		results[i].Window = windows[index]
	}
	return nil
}

// causes are the errors that errors.Is can still find after an error has been stored. Snapshots
// store their positions, counted from 1, so only append to this list.
var causes = []error{aggregate.ErrOverflow, slicer.ErrLimit, slicer.ErrTimeRange, slicer.ErrKey, slicer.ErrConfig, watermark.ErrAhead, slicer.ErrZone}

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

// EncodeError writes an error, which may be nil.
func EncodeError(e *codec.Encoder, err error) {
	if e.Bool(err != nil); err != nil {
		fault := FaultOf(err)
		e.String(fault.Text)
		e.Uint(fault.cause)
	}
}

// DecodeError reads what EncodeError wrote.
func DecodeError(d *codec.Decoder) error {
	if !d.Bool() {
		return nil
	}
	err := storedError{d.String(), d.Uint()}
	d.Check(err.cause <= uint64(len(causes)), "an error is of no known kind")
	return err
}
