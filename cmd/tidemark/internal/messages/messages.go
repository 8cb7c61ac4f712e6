// Package messages reads the JSON events of a worker, and writes its rows.
package messages

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/internal/spec/job"
)

type (
	// Decoder reads a partition's events.
	Decoder = partition.Decoder[string, job.Cells]
	// Encoder writes a partition's rows.
	Encoder = partition.Encoder[string, job.Values]

	jsonEvent = partition.Event[string, job.Cells]
)

type jsonDecoder struct {
	decoder *record.Decoder
	log     *slog.Logger
	// fields describes the columns that the job reads. It labels the stored state, so that a job with other
	// columns refuses the checkpoint. Its text must not change.
	fields string
	cells  job.Cells
}

// NewDecoder returns a decoder of JSON messages, which writes its warnings to log.
func NewDecoder(input record.Options, log *slog.Logger) (Decoder, error) {
	decoder, err := record.NewDecoder(input)
	if err != nil {
		return nil, err
	}
	fields := fmt.Sprintf("time %s, keys %v, values", input.Time, input.Keys)
	for _, column := range input.Columns {
		fields += " " + column.Name
	}
	if input.Source != "" {
		fields += ", source " + input.Source
	}
	if input.ZoneColumn != "" {
		fields += ", zone " + input.ZoneColumn
	}
	if len(input.Lets)+len(input.Where) > 0 {
		fields += fmt.Sprintf(", let %q, where %q", input.Lets, input.Where)
	}
	return &jsonDecoder{decoder: decoder, log: log, fields: fields}, nil
}

func (f *jsonDecoder) Decode(from int, messages []partition.Message, into []jsonEvent) (int, error) {
	events, err := f.decoder.Decode(from, messages)
	for _, warning := range f.decoder.Warnings() {
		f.log.Warn("the input may not be read as intended", "warning", warning)
	}
	if err != nil {
		into[0] = jsonEvent{}
		return 1, err
	}
	clear(into[:events.Len()])
	for i, t := range events.Times {
		event, cells := &into[i], events.Cells(i)
		if event.Time = t; len(events.Sources) > 0 {
			event.Source = events.Sources[i]
		}
		if events.Filtered[i] {
			event.Role = flow.Filtered
			continue
		}
		// The decoder reuses its cells, and the event waits for the rest of its batch.
		if len(f.cells)+len(cells) > cap(f.cells) {
			f.cells = make(job.Cells, 0, 256*len(cells))
		}
		f.cells = append(f.cells, cells...)
		if event.Key, event.Value = events.Keys[i], f.cells[len(f.cells)-len(cells):]; len(events.Zones) > 0 {
			event.Zone = events.Zones[i]
		}
	}
	return events.Len(), nil
}

func (f *jsonDecoder) State() []byte {
	var state bytes.Buffer
	_ = codec.Write(&state, f.fields, 1, func(e *codec.Encoder) { e.Bytes(f.decoder.State()) }) // a buffer does not fail
	return state.Bytes()
}

func (f *jsonDecoder) Restore(state []byte) error {
	var learned decoderState
	if err := codec.Read(bytes.NewReader(state), f.fields, learned.decodeV1); err != nil {
		return err
	}
	return f.decoder.Restore(learned)
}

type decoderState []byte

func (s *decoderState) decodeV1(d *codec.Decoder) { *s = d.Bytes() }

// NewEncoder returns an encoder that writes the same JSON rows as "tidemark run". With jsonKeys, it also encodes
// the record's key as JSON.
func NewEncoder(o rows.Options, jsonKeys bool) Encoder {
	const chunkSize = 32 << 10
	encoder, chunk := rows.NewEncoder(o), []byte(nil)
	return func(r job.Result) (key, value []byte, err error) {
		// Rows are cut from shared chunks to save allocations. The next commit frees them all together.
		if chunk = chunk[len(chunk):]; cap(chunk) < chunkSize/32 {
			chunk = make([]byte, 0, chunkSize)
		}
		if jsonKeys {
			chunk = encoder.AppendKey(chunk, r.Key)
		} else {
			chunk = append(chunk, r.Key...)
		}
		split := len(chunk)
		chunk = encoder.AppendJSON(chunk, r)
		return chunk[:split:split], slices.Clip(chunk[split:]), r.Err
	}
}
