package live

import (
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
)

// batchQueue converts events to a batch as they are pushed. That moves the calls of the accessors,
// a third of a simple job's work, to the pushing goroutines. They also encode the rows for the log.
type batchQueue[E any, K comparable, V, R any] struct {
	feeder *feeder[E, K, V, R]
	batch  *flow.Batch[K, V, E]
	size   int // the number of valid rows; after a failed Append the batch has more

	// The rest is for a journal.
	rows        *flow.RowCodec[K, V, E]
	encoded     codec.Encoder
	encodedSize int
	receipt     chan struct{}
}

func (f *feeder[E, K, V, R]) NewQueue() queue[E] {
	q := &batchQueue[E, K, V, R]{feeder: f, batch: f.NewBatch()}
	if f.journal != nil {
		q.rows, _ = flow.NewRowCodec[K, V, E]() // recovery has already checked the error
	}
	return q
}

func (q *batchQueue[E, K, V, R]) Len() int { return q.size }

// rewind removes the rows that a failed Append left behind.
func (q *batchQueue[E, K, V, R]) rewind() {
	q.batch.Truncate(q.size)
	q.encoded.Rewind(q.encodedSize)
}

func (q *batchQueue[E, K, V, R]) Append(events []E) (receipt <-chan struct{}, err error) {
	q.rewind()
	if q.feeder.extend(q.batch, events); q.rows != nil && len(events) > 0 {
		q.rows.Encode(&q.encoded, q.batch, q.size)
		if _, err := q.encoded.Finish(); err != nil {
			return nil, err
		}
		if q.encodedSize = q.encoded.Size(); q.receipt == nil {
			q.receipt = make(chan struct{})
		}
	}
	q.size += len(events)
	return q.receipt, nil
}

func (q *batchQueue[E, K, V, R]) Step() {
	q.rewind()
	if q.feeder.stamp(q.batch); q.receipt != nil {
		q.feeder.logBatch(q.batch.Now, drain(&q.encoded), q.receipt)
	}
	q.feeder.Step(q.batch)
	q.batch, q.size, q.encodedSize, q.receipt = q.feeder.NewBatch(), 0, 0, nil
}
