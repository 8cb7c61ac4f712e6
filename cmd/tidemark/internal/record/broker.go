package record

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
)

// brokerColumn returns one field of a message's broker metadata. It may append the text to room.
type brokerColumn func(from int, m *partition.Message, room []byte) scan.Field

// brokerColumnNamed returns the metadata column with the given name, or nil. isTime is true if the
// job reads the column only as a time.
func brokerColumnNamed(name string, isTime bool) brokerColumn {
	switch name {
	case "_broker.time":
		return func(_ int, m *partition.Message, room []byte) scan.Field {
			switch {
			case m.Time == eventtime.MinTime:
				return scan.Field{Text: room, Kind: scan.Null}
			case isTime:
				return scan.Field{Bits: uint64(m.Time), Kind: scan.Instant}
			}
			return scan.Field{Text: m.Time.Time().UTC().AppendFormat(room, time.RFC3339Nano), Kind: scan.String}
		}
	case "_broker.key":
		return func(_ int, m *partition.Message, room []byte) scan.Field {
			return textField(append(room, m.Key...), m.Key != nil)
		}
	case "_broker.partition":
		return func(from int, _ *partition.Message, room []byte) scan.Field {
			return scan.Field{Text: strconv.AppendInt(room, int64(from), 10), Kind: scan.Number}
		}
	case "_broker.offset":
		return func(_ int, m *partition.Message, room []byte) scan.Field {
			return scan.Field{Text: strconv.AppendInt(room, m.Position, 10), Kind: scan.Number}
		}
	}
	header, ok := strings.CutPrefix(name, "_broker.headers.")
	if !ok {
		return nil
	}
	return func(_ int, m *partition.Message, room []byte) scan.Field {
		value, present := partition.Find(m.Headers, header)
		return textField(append(room, value...), present)
	}
}

func textField(text []byte, present bool) scan.Field {
	if !present {
		return scan.Field{Text: text, Kind: scan.Null}
	}
	return scan.Field{Text: text, Kind: scan.String}
}
