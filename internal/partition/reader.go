package partition

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
)

// reader turns messages of the input into the rows of a batch.
type reader[K comparable, V any] struct {
	Decoder[K, V]
	events [256]Event[K, V]
}

// read appends a row for each message, except one that is filtered out and has no timestamp.
func (r *reader[K, V]) read(p *Processor, messages []Message, b *flow.Batch[K, V, origin]) {
	named, zoned := false, false
	for len(messages) > 0 {
		n, err := r.Decode(p.task.Index, messages[:min(len(messages), len(r.events))], r.events[:])
		for i := range n {
			e, failed := &r.events[i], err != nil && i == n-1
			if !failed && e.Role == flow.Filtered {
				if p.out.filtered++; e.Time == eventtime.MinTime {
					continue
				}
			}
			if b.Add(e.Role, e.Key, e.Time, e.Value); failed {
				b.Refuse(b.Len()-1, flow.Fault{Outcome: flow.NoEvent, Err: err})
			}
			b.Tags, b.Sources, named = append(b.Tags, messages[i].origin()), append(b.Sources, e.Source), named || e.Source != ""
			b.Zones, zoned = append(b.Zones, e.Zone), zoned || e.Zone != nil
		}
		messages = messages[n:]
	}
	if !zoned {
		b.Zones = b.Zones[:0]
	}
	if b.Now = eventtime.FromTime(p.now); !named {
		b.Sources = b.Sources[:0]
	}
}
