package rolling

// minCapacity is the size below which a ring does not shrink.
const minCapacity = 8

// queue is a ring of the items at the positions in [head, tail).
type queue[T any] struct {
	items      []T // a power of two of them
	head, tail int64
}

func (q *queue[T]) len() int { return int(q.tail - q.head) }

func (q *queue[T]) at(position int64) *T { return &q.items[position&int64(len(q.items)-1)] }

func (q *queue[T]) push(item T) {
	if q.len() == len(q.items) {
		q.resize(max(minCapacity, 2*len(q.items)))
	}
	*q.at(q.tail) = item
	q.tail++
}

// pop removes the oldest item.
func (q *queue[T]) pop() (item T) {
	oldest := q.at(q.head)
	item, *oldest = *oldest, item
	if q.head++; q.len() < len(q.items)/4 && len(q.items) > minCapacity {
		q.resize(len(q.items) / 2)
	}
	return item
}

// dropNewest removes the newest item.
func (q *queue[T]) dropNewest() {
	var zero T
	q.tail--
	*q.at(q.tail) = zero
}

func (q *queue[T]) resize(capacity int) {
	old := *q
	q.items = make([]T, capacity)
	for p := q.head; p < q.tail; p++ {
		*q.at(p) = *old.at(p)
	}
}
