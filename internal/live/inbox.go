package live

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// inboxSize is how many events may be queued before a push blocks.
const inboxSize = 2 * batchSize

// inbox is the Reader of a service. Other goroutines put events and requests into it.
type inbox[E any] struct {
	// settle delivers the results of all events taken so far, and reports whether the run
	// continues. stop ends the run.
	settle func() bool
	stop   func()
	ready  chan struct{}

	lock     sync.Mutex
	events   queue[E]
	requests []*request
	room     chan struct{} // set while a push is blocked, and closed to make it retry
	opened   bool
	refusal  error // set once no more events are accepted

	// Only the pipeline's goroutine uses these.
	taken queue[E]
	due   []*request
}

// push waits for room and queues the events. It then calls also, if not nil, with the queue, under
// the same lock. The receipt is the one from queue.Append.
func (in *inbox[E]) push(ctx context.Context, events []E, also func(queue[E])) (receipt <-chan struct{}, err error) {
	for ctx.Err() == nil {
		room, receipt, err := in.tryPush(events, also)
		if room == nil {
			return receipt, err
		}
		select {
		case <-room:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

func (in *inbox[E]) tryPush(events []E, also func(queue[E])) (room, receipt <-chan struct{}, err error) {
	in.lock.Lock()
	defer in.lock.Unlock()
	switch {
	case in.refusal != nil:
		return nil, nil, in.refusal
	case in.opened && in.events.Len() < inboxSize:
		if in.events.Len() == 0 {
			signal(in.ready)
		}
		if receipt, err = in.events.Append(events); err == nil && also != nil {
			also(in.events)
		}
		return nil, receipt, err
	case in.room == nil:
		in.room = make(chan struct{})
	}
	return in.room, nil, nil
}

// change calls f under the lock, and wakes the blocked pushes.
func (in *inbox[E]) change(f func()) {
	in.lock.Lock()
	defer in.lock.Unlock()
	if f(); in.room != nil {
		close(in.room)
		in.room = nil
	}
}

// shut refuses all further events. It returns the reason given to the first call.
func (in *inbox[E]) shut(reason error) error {
	in.change(func() {
		in.refusal = cmp.Or(in.refusal, reason)
		reason = in.refusal
	})
	signal(in.ready)
	return reason
}

func (in *inbox[E]) ask(r *request) {
	in.lock.Lock()
	defer in.lock.Unlock()
	if in.refusal == nil {
		in.requests = append(in.requests, r)
		signal(in.ready)
	}
}

// open starts to accept pushes. Until then they block, because a run that ended before reading its
// input would lose them.
func (in *inbox[E]) open() Reader[E] {
	in.change(func() { in.opened = true })
	return in
}

// answer serves the requests that arrived together with the last events taken.
func (in *inbox[E]) answer() {
	if len(in.due) > 0 && in.settle() {
		for _, r := range in.due {
			r.serve()
		}
	}
	in.due = nil
}

func (in *inbox[E]) Take(func([]E)) (n int, ended bool) {
	in.answer()
	in.change(func() {
		in.taken, in.events = in.events, in.taken
		in.due, in.requests = in.requests, nil
		ended = errors.Is(in.refusal, ErrFinished)
	})
	n = in.taken.Len()
	in.taken.Step()
	return n, ended
}

func (in *inbox[E]) Wait(done <-chan struct{}, ticks <-chan time.Time) {
	in.answer()
	in.lock.Lock()
	waiting, refusal := in.events.Len(), in.refusal
	in.lock.Unlock()
	switch {
	case waiting > 0 || errors.Is(refusal, ErrFinished):
	case refusal != nil:
		in.stop()
	default:
		select {
		case <-in.ready:
		case <-done:
		case <-ticks:
		}
	}
}

func (in *inbox[E]) Close(add func([]E)) (n int) {
	in.change(func() { in.opened = false })
	if add != nil {
		n = in.events.Len()
		in.events.Step()
	}
	return n
}

func (in *inbox[E]) Err() error { return nil }
