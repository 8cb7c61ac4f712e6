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

// decoder makes a partition.Decoder of the user's function. It has no state to checkpoint.
type decoder[K comparable, V any] func(Record) (Event[K, V], error)

func (decode decoder[K, V]) Decode(from int, messages []partition.Message, into []partition.Event[K, V]) (int, error) {
	m := &messages[0]
	e, err := decode(Record{Message: Message{Key: m.Key, Value: m.Value}, Time: m.Time, Partition: from, Position: m.Position, headers: m.Headers})
	into[0] = partition.Event[K, V]{Key: e.Key, Time: e.Time, Value: e.Value, Source: e.Source, Zone: e.Zone}
	if e.Marker {
		into[0].Role = flow.Marker
	}
	return 1, err
}

func (decoder[K, V]) State() []byte        { return nil }
func (decoder[K, V]) Restore([]byte) error { return nil }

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
	row := jsonRow[K, R]{Key: r.Key, Start: r.Start.String(), End: r.End.String(), Kind: r.Kind.String()}
	if r.Kind != slicer.Silence {
		if row.Window = r.Window.String(); shape.Ref(r.Window).Shape().Kind == shape.Count {
			row.Seq = &r.Seq
		}
	}
	if r.Err != nil {
		row.Error = r.Err.Error()
	} else if r.Kind != slicer.Retract && r.Kind != slicer.Silence {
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
