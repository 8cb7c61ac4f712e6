package generate

import (
	"cmp"
	"container/heap"
	"math/rand/v2"
	"strconv"
	"time"
)

// network delays messages, and delivers them in order of arrival.
type network struct {
	cfg      Config
	delays   *rand.Rand
	troubles []strike
	underWay queue
	next     message // a field, so that passing it to the troubles does not allocate
}

func newNetwork(cfg Config) *network {
	n := &network{cfg: cfg, delays: rand.New(rand.NewPCG(cfg.Seed, seedOfDelays))}
	random := rand.New(rand.NewPCG(cfg.Seed, seedOfTroubles))
	for _, trouble := range cfg.Troubles {
		n.troubles = append(n.troubles, trouble.start(random))
	}
	return n
}

func (n *network) send(m message) {
	n.next = m
	n.next.arrives = m.happened + n.cfg.Delays.draw(n.delays)
	var repeats []time.Duration
	for _, strike := range n.troubles {
		if after := strike(&n.next); after > 0 {
			repeats = append(repeats, after)
		}
	}
	n.underWay.add(n.next)
	for _, after := range repeats {
		again := n.next
		again.arrives += after
		n.underWay.add(again)
	}
}

// deliverUntil yields the messages that have arrived by now. It returns false if yield does.
func (n *network) deliverUntil(now time.Duration, yield func(Event) bool) bool {
	for len(n.underWay) > 0 && n.underWay[0].arrives <= now {
		m := n.underWay[0]
		heap.Pop(&n.underWay)
		event := Event{
			ID: m.id, Key: "device-" + strconv.Itoa(m.device), Partition: m.partition, Value: m.value,
			Time: n.cfg.Start.Add(m.stamped), Arrival: n.cfg.Start.Add(m.arrives),
		}
		if !yield(event) {
			return false
		}
	}
	return true
}

// queue is a heap ordered by arrival. It avoids heap.Push and the result of heap.Pop, because
// putting a message in an interface would allocate.
type queue []message

func (q *queue) add(m message) {
	m.stamped, m.arrives = m.stamped.Truncate(time.Millisecond), m.arrives.Truncate(time.Millisecond)
	*q = append(*q, m)
	heap.Fix(q, len(*q)-1)
}

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(m any)   { *q = append(*q, m.(message)) }

func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].arrives, q[j].arrives), cmp.Compare(q[i].id, q[j].id)) < 0
}

func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
