// Package capture copies part of a Kafka topic or a JetStream stream to JSON Lines, in order of
// arrival. It changes nothing on the broker.
package capture

import (
	"bufio"
	"context"
	"errors"
	"io"
	"time"
)

// patience is how long a broker may give no answer before the capture fails.
const patience = 30 * time.Second

// Stretch selects the records to capture. The zero value selects all that the broker holds.
type Stretch struct {
	// From and Until, unless zero, select the records whose broker timestamps are in [From, Until).
	From, Until time.Time
	// Newest and First, unless 0, keep only that many records from the end or from the start.
	Newest, First int64
	// Live, unless 0, captures the records that arrive during this time, instead of the stored
	// ones.
	Live time.Duration
}

// Record is a message with its broker metadata.
type Record struct {
	Partition  int32
	Offset     int64
	Subject    string
	Key, Value []byte
	// Time is the broker's timestamp. Arrival is the best estimate of when a consumer could first
	// have read the record.
	Time, Arrival time.Time
	// Estimated is true if Arrival is derived from the producers' timestamps.
	Estimated bool
}

// Source calls emit for each record of a stretch, in order, until emit returns an error. It ignores
// Stretch.First, which Write enforces.
type Source func(ctx context.Context, s Stretch, emit func(Record) error) error

// Summary says what has been written.
type Summary struct {
	Records, NotObjects, Estimated int64
	Partitions                     map[int32]bool
	First, Last                    time.Time // arrivals
	// TimeField is a field of the first event that seems to hold a time, or empty.
	TimeField string
}

var errEnough = errors.New("enough records")

// Write writes each record as a line of JSON, with the broker metadata in a member named field. It
// never leaves a partial line. Cancelling ctx ends the capture without an error.
func Write(ctx context.Context, out io.Writer, source Source, s Stretch, field string) (Summary, error) {
	sum := Summary{Partitions: map[int32]bool{}}
	buffered, lines := bufio.NewWriterSize(out, 64<<10), newEncoder(field)
	err := source(ctx, s, func(r Record) error {
		line, isObject, err := lines.encode(r)
		if err != nil {
			return err
		}
		if _, err = buffered.Write(line); err == nil && s.Live > 0 {
			err = buffered.Flush()
		}
		if sum.add(r, isObject); err == nil && sum.Records == s.First {
			return errEnough
		}
		return errors.Join(err, ctx.Err())
	})
	if errors.Is(err, errEnough) || ctx.Err() != nil {
		err = nil
	}
	if failure := buffered.Flush(); failure != nil {
		return sum, failure
	}
	return sum, err
}

func (s *Summary) add(r Record, isObject bool) {
	if s.Records++; s.Records == 1 {
		s.First = r.Arrival
	}
	s.Last, s.Partitions[r.Partition] = r.Arrival, true
	if r.Estimated {
		s.Estimated++
	}
	if !isObject {
		s.NotObjects++
	} else if s.Records-s.NotObjects == 1 {
		s.TimeField = timeField(r.Value)
	}
}
