package connectors

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
)

// format is a partition.Format that learns nothing.
type format[K comparable, V, R any] struct {
	decode func(Message) (Event[K, V], error)
	encode func(slicer.Result[K, R]) (Message, error)
}

func (f format[K, V, R]) Decode(m partition.Message) (flow.Event[K, V, partition.Message], error) {
	e, err := f.decode(Message{Key: m.Key, Value: m.Value})
	event := flow.Event[K, V, partition.Message]{Key: e.Key, Time: e.Time, Value: e.Value, Source: e.Source}
	if e.Marker {
		event.Role = flow.Marker
	}
	return event, err
}

func (f format[K, V, R]) Encode(r slicer.Result[K, R]) (key, value []byte, err error) {
	m, err := f.encode(r)
	return m.Key, m.Value, err
}

func (format[K, V, R]) State() []byte        { return nil }
func (format[K, V, R]) Restore([]byte) error { return nil }

type jsonRow[K comparable, R any] struct {
	Window string `json:"window"`
	Key    K      `json:"key"`
	Start  string `json:"start"`
	End    string `json:"end"`
	Kind   string `json:"kind"`
	Seq    *int64 `json:"seq,omitempty"`
	Value  *R     `json:"value,omitempty"`
	Error  string `json:"error,omitempty"`
}

func encodeJSON[K comparable, R any](r slicer.Result[K, R]) (Message, error) {
	row := jsonRow[K, R]{Window: r.Window.String(), Key: r.Key, Start: r.Start.String(), End: r.End.String(), Kind: r.Kind.String()}
	if shape.Ref(r.Window).Shape().Kind == shape.Count {
		row.Seq = &r.Seq
	}
	if r.Err != nil {
		row.Error = r.Err.Error()
	} else if r.Kind != slicer.Retract {
		row.Value = &r.Value
	}
	value, err := json.Marshal(row)
	if _, ok := errors.AsType[*json.UnsupportedValueError](err); ok {
		// JSON has no NaN, which is what the variance of one value is.
		row.Value, row.Error = nil, err.Error()
		value, err = json.Marshal(row)
	}
	return Message{Key: fmt.Append(nil, r.Key), Value: value}, err
}
