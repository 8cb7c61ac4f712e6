package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/connectors/internal/runner"
)

// A task's checkpoint is stored in its partition of the state topic, as chunks with the keys 0, 1, 2 and so on. A
// delta adds further chunks. So compaction keeps exactly the last checkpoint.
const (
	chunkBytes = 512 << 10
	firstKey   = "0"
	claimKey   = "claim"
)

func (l *lease) stateRecord(key string, value []byte) *kgo.Record {
	return &kgo.Record{Topic: l.state, Partition: l.partition, Key: []byte(key), Value: value}
}

// stateRecords returns a layer's chunks, and tombstones for those that the last
// checkpoint had beyond them. It also returns how many the checkpoint then has.
func (l *lease) stateRecords(layer []byte, delta bool) (records []*kgo.Record, chunks int) {
	if delta {
		chunks = l.chunks
	}
	for chunk := range slices.Chunk(layer, min(chunkBytes, l.MaxOutput())) {
		records, chunks = append(records, l.stateRecord(strconv.Itoa(chunks), chunk)), chunks+1
	}
	for n := chunks; n < l.chunks; n++ {
		records = append(records, l.stateRecord(strconv.Itoa(n), nil))
	}
	return records, chunks
}

// claim fences earlier owners and returns the last checkpoint. It commits a
// record first: whatever others have committed then lies before that record,
// and the rest is aborted.
func (l *lease) claim(ctx context.Context) ([]byte, error) {
	// The client would ask for its ID by itself, but without a context.
	if _, _, err := l.client.ProducerID(ctx); errors.Is(err, kerr.CoordinatorNotAvailable) {
		return nil, fmt.Errorf("claiming the partition, which needs as many brokers as their transaction.state.log.replication.factor: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("claiming the partition: %w", l.w.vet(err, l.rightToTransact()))
	}
	mark := l.stateRecord(claimKey, []byte{})
	if err := l.transact(ctx, []*kgo.Record{mark}); err != nil {
		return nil, fmt.Errorf("claiming the partition: %w", err)
	}
	// Much may still await compaction, so the search starts from the end.
	for back := int64(8); ; back *= 4 {
		from := max(0, mark.Offset-back)
		chunks, err := l.lastChunks(ctx, from, mark.Offset)
		if err != nil {
			return nil, fmt.Errorf("reading the checkpoint: %w", err)
		}
		if chunks != nil || from == 0 {
			l.chunks = len(chunks)
			return slices.Concat(chunks...), nil
		}
	}
}

// lastChunks returns the last checkpoint that starts between from and the claim.
func (l *lease) lastChunks(ctx context.Context, from, claim int64) (chunks [][]byte, err error) {
	l.consume(l.state, kgo.NewOffset().At(from))
	defer l.client.RemoveConsumePartitions(map[string][]int32{l.state: {l.partition}})
	for {
		fetches := l.client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, l.w.vet(err, "Read on topic "+l.state)
		}
		for r := range fetches.RecordsAll() {
			if r.Offset == claim {
				return chunks, nil
			} else if r.Offset > claim {
				return nil, runner.ErrFenced // a later claim has compacted this one away
			}
			chunks = appendChunk(chunks, r)
		}
	}
}

// appendChunk returns the chunks of the last checkpoint, given the next record of its partition.
func appendChunk(chunks [][]byte, r *kgo.Record) [][]byte {
	switch key := string(r.Key); {
	case r.Attrs.IsControl() || r.Value == nil:
	case key == firstKey:
		return [][]byte{r.Value}
	case key == strconv.Itoa(len(chunks)):
		return append(chunks, r.Value)
	}
	return chunks
}
