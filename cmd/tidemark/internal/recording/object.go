package recording

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Object is a JSON object whose fields keep their order. It maps the simulator's structs to the
// field names that the command documents.
type Object []field

// field is one member of an Object. A field without a name is omitted.
type field struct {
	name  string
	value any
}

// absent is the value of a field that is omitted from JSON, but keeps an empty column in CSV.
type absent struct{}

// onlyIf returns a field that is omitted unless wanted is true.
func onlyIf[T any](wanted bool, name string, value T) field {
	if !wanted {
		return field{}
	}
	return field{name, value}
}

// unlessZero returns a field that is omitted if its value is zero.
func unlessZero[T comparable](name string, value T) field {
	return onlyIf(value != *new(T), name, value)
}

// MarshalJSON returns null for a nil Object.
func (o Object) MarshalJSON() ([]byte, error) {
	if o == nil {
		return []byte("null"), nil
	}
	var members [][]byte
	for _, f := range o {
		if _, isAbsent := f.value.(absent); isAbsent || f.name == "" {
			continue
		}
		value, err := json.Marshal(f.value)
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Appendf(nil, "%q:%s", f.name, value))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// WriteCSV writes a header and one row. It omits the fields that are not single figures.
func (o Object) WriteCSV(w io.Writer) error {
	var names, cells []string
	for _, f := range o {
		switch value := f.value.(type) {
		case int, int64, float64, bool, duration:
			names, cells = append(names, f.name), append(cells, fmt.Sprint(value))
		case nil, absent:
			if f.name != "" {
				names, cells = append(names, f.name), append(cells, "")
			}
		}
	}
	return csv.NewWriter(w).WriteAll([][]string{names, cells})
}

// duration prints in the syntax of the command's flags.
type duration time.Duration

func (d duration) String() string               { return eventtime.FormatDuration(time.Duration(d)) }
func (d duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
