package recording

import (
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/windowtypes"
)

// Output turns findings into structs whose JSON is the command's promise.
type Output struct {
	Job  *job.Job
	Zone *time.Location
	File *File
	// Config is the job that is tried.
	Config simulator.Config
}

// duration prints as a flag takes it.
type duration time.Duration

func (d duration) String() string               { return eventtime.FormatDuration(time.Duration(d)) }
func (d duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// waits are null if no result came before the end of the input.
func waits(w simulator.Waits) (median, p99, longest *duration) {
	if w.Results == 0 {
		return nil, nil, nil
	}
	return new(duration(w.Median)), new(duration(w.P99)), new(duration(w.Max))
}

func (o Output) time(t eventtime.Time) string { return plain.Time(t, o.Zone) }

// window returns a definition as it was typed.
func (o Output) window(d windowtypes.Definition) string {
	for i, window := range o.Job.Config.Windows {
		if window == d {
			return o.Job.Windows[i]
		}
	}
	return d.String()
}

type eventFields struct {
	Line    int64  `json:"line"`
	Key     Key    `json:"key"`
	Time    string `json:"time"`
	Arrival string `json:"arrival,omitempty"`
}

func (o Output) event(e simulator.Event[Key]) eventFields {
	fields := eventFields{Line: e.Line, Key: e.Key, Time: o.time(e.Time)}
	if e.Arrival != 0 {
		fields.Arrival = o.time(e.Arrival)
	}
	return fields
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// WriteCSV writes the fields of records that are not lists, under their JSON names.
// It leaves out one that is tagged omitzero, if no record has it.
func WriteCSV[T any](w io.Writer, records ...T) error {
	table := make([][]string, 1+len(records))
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		isSet := func(record T) bool { return !reflect.ValueOf(record).FieldByIndex(field.Index).IsZero() }
		if field.Anonymous || field.Type.Kind() == reflect.Slice || option == "omitzero" && !slices.ContainsFunc(records, isSet) {
			continue
		}
		table[0] = append(table[0], name)
		for i, record := range records {
			cell := ""
			if value := reflect.Indirect(reflect.ValueOf(record).FieldByIndex(field.Index)); value.IsValid() {
				cell = fmt.Sprint(value)
			}
			table[1+i] = append(table[1+i], cell)
		}
	}
	return csv.NewWriter(w).WriteAll(table)
}
