package partition

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidemark/tidemark/internal/base/plain"
)

// The headers of a dead letter.
const (
	OutcomeHeader   = "Tidemark-Outcome"
	ReasonHeader    = "Tidemark-Reason"
	PositionHeader  = "Tidemark-Position"
	PartitionHeader = "Tidemark-Partition"
	SizeHeader      = "Tidemark-Original-Size"
)

// The outcomes of dead letters, beside those of events.
const (
	unreadable    = "unreadable"
	unpublishable = "unpublishable"
)

const (
	maxReason = 800
	// perOutput is roughly what an output takes beside its key and value.
	perOutput = 128
)

// Outbox holds the outputs of the next commit. Each fits into a message, since
// one that the broker refused would stop its partition for good.
type Outbox struct {
	partition int
	limit     int

	outputs  []Output
	bytes    int
	dead     map[string]int // by outcome
	filtered int
}

func (o *Outbox) add(output Output) {
	o.outputs = append(o.outputs, output)
	o.bytes += output.Size() + perOutput
}

func (o *Outbox) addResult(key, value []byte) error {
	result := Output{Key: key, Value: value}
	if result.Size() > o.limit {
		return fmt.Errorf("the result has %d bytes, and a message holds %d", result.Size(), o.limit)
	}
	o.add(result)
	return nil
}

func (o *Outbox) addDead(m Message, outcome string, reason error) {
	letter := Output{Key: m.Key, Value: m.Value, Headers: []Header{
		{OutcomeHeader, outcome},
		{ReasonHeader, headerText(reason.Error())},
		{PartitionHeader, strconv.Itoa(o.partition)},
		{PositionHeader, strconv.FormatInt(m.Position, 10)},
	}}
	if letter.Size() > o.limit {
		letter.Headers = append(letter.Headers, Header{SizeHeader, strconv.Itoa(len(m.Value))})
		letter.Key = m.Key[:min(len(m.Key), o.limit/2)]
		letter.Value = m.Value[:min(len(m.Value), o.limit-len(letter.Key))]
	}
	o.add(letter)
	if o.dead == nil {
		o.dead = map[string]int{}
	}
	o.dead[outcome]++
}

// Address says whose outbox this is, and how many bytes a message may have.
func (o *Outbox) Address(partition, limit int) { o.partition, o.limit = partition, limit }

// Outputs returns what waits for the commit.
func (o *Outbox) Outputs() []Output { return o.outputs }

// Bytes is roughly the memory that the outputs take.
func (o *Outbox) Bytes() int { return o.bytes }

// Clear follows a commit.
func (o *Outbox) Clear() { o.outputs, o.bytes, o.dead, o.filtered = nil, 0, nil, 0 }

// headerText makes a short line of a text that may quote the input.
func headerText(text string) string {
	if text = plain.Safe(text); len(text) > maxReason {
		return strings.ToValidUTF8(text[:maxReason], "") + "..."
	}
	return text
}
