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
	limit int

	outputs           []Output
	bytes             int
	dead              map[string]int // by outcome
	results, filtered int
	lost              int64
}

func (o *Outbox) add(output Output) {
	o.outputs = append(o.outputs, output)
	o.bytes += output.Size() + perOutput
}

func (o *Outbox) addResult(result Output) error {
	if result.Size() > o.limit {
		return fmt.Errorf("the result has %d bytes, and a message holds %d", result.Size(), o.limit)
	}
	o.add(result)
	o.results++
	return nil
}

func (o *Outbox) addDead(partition int, m origin, outcome string, reason error) {
	letter := Output{Key: m.key, Value: m.value, Headers: []Header{
		{OutcomeHeader, outcome},
		{ReasonHeader, headerText(reason.Error())},
		{PartitionHeader, strconv.Itoa(partition)},
		{PositionHeader, strconv.FormatInt(m.position, 10)},
	}}
	if letter.Size() > o.limit {
		letter.Headers = append(letter.Headers, Header{SizeHeader, strconv.Itoa(len(m.value))})
		letter.Key = m.key[:min(len(m.key), o.limit/2)]
		letter.Value = m.value[:min(len(m.value), o.limit-len(letter.Key))]
	}
	o.add(letter)
	if o.dead == nil {
		o.dead = map[string]int{}
	}
	o.dead[outcome]++
}

// Outputs returns what waits for the commit.
func (o *Outbox) Outputs() []Output { return o.outputs }

// Clear follows a commit.
func (o *Outbox) Clear() { *o = Outbox{limit: o.limit} }

// headerText escapes and truncates a text that may quote the input, so that it is safe in a header.
func headerText(text string) string {
	if text = plain.Safe(text); len(text) > maxReason {
		return strings.ToValidUTF8(text[:maxReason], "") + "..."
	}
	return text
}
