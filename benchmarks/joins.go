package benchmarks

import (
	"context"
	"errors"
	"math"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// The joins have the events of tumbling-10k-keys. Those with an odd number of quarters are the right stream.
// A left one has two partners on average within joinReach milliseconds.
const joinReach = 1000

func (p purchase) isRight() bool { return int64(4*p.amount)&1 == 1 }

func pairWeight(left, right float64) int64 { return int64(4 * (left + 2*right)) }

type (
	eitherPurchase = tidemark.Either[purchase, purchase]
	purchasePair   = tidemark.Joined[purchase, purchase]
	purchaseStream = tidemark.Stream[purchase, string]
	purchaseJoin   = tidemark.Pipeline[eitherPurchase, string, purchasePair]
)

func joinGroups(o Options) (groups []Group) {
	for _, job := range []struct {
		name   string
		byHand way
		join   func(purchaseStream) (*purchaseJoin, error)
	}{
		{"interval-join", intervalByHand, func(s purchaseStream) (*purchaseJoin, error) {
			return tidemark.IntervalJoin(s, s, joinReach*time.Millisecond, joinReach*time.Millisecond, tidemark.InnerJoin, tidemark.Config{})
		}},
		{"asof-join", asOfByHand, func(s purchaseStream) (*purchaseJoin, error) {
			return tidemark.AsOfJoin(s, s, eventtime.Forever, tidemark.InnerJoin, tidemark.Config{})
		}},
	} {
		events := userJob[summary]{source: o.users(among(10_000))}
		trial := (&trialMaker{generate: events.purchases}).checkedBy(job.byHand)
		events.source.events = max(events.source.events/10, 1)
		tenth := (&trialMaker{generate: events.purchases}).checkedBy(job.byHand)
		groups = append(groups, Group{job.name, []Trial{
			trial("hand", job.byHand), trial("Pipeline", joined(job.join)).against("hand", 1), tenth("a-tenth", joined(job.join)).against("Pipeline", 0),
		}})
	}
	return append(groups, answerGroup(o))
}

func joined(join func(purchaseStream) (*purchaseJoin, error)) way {
	return func(events []purchase, into *Tally) func() error {
		both := func(yield func(eitherPurchase) bool) {
			for _, e := range events {
				side := tidemark.Left[purchase, purchase](e)
				if e.isRight() {
					side = tidemark.Right[purchase](e)
				}
				if !yield(side) {
					return
				}
			}
		}
		return func() error {
			p, err := join(tidemark.NewStream(purchase.time, purchase.key, watermark.Config{Strategy: watermark.Bounded(jobDelay)}))
			return tallyOf(p, err, both, into, func(r purchasePair) int64 { return pairWeight(r.Left.amount, r.Right.amount) })
		}
	}
}

// sides is a user's events of both streams, each sorted by time.
type sides struct{ left, right []purchase }

// upTo returns how many of some sorted events are at or before a time.
func upTo(events []purchase, ms int64) int {
	return sort.Search(len(events), func(i int) bool { return events[i].ms > ms })
}

func inserted(events []purchase, e purchase) []purchase {
	return slices.Insert(events, upTo(events, e.ms), e)
}

// intervalByHand gives each pair as soon as it has both events, and trims a user's events when the next one comes.
func intervalByHand(events []purchase, into *Tally) func() error {
	return func() error {
		users, newest := map[string]*sides{}, int64(0)
		for _, e := range events {
			s := stateOf(users, e.user)
			own, other := &s.left, &s.right
			if newest = max(newest, e.ms); e.isRight() {
				own, other = other, own
			}
			*other = (*other)[upTo(*other, newest-jobDelay.Milliseconds()-joinReach-1):]
			for _, partner := range (*other)[upTo(*other, e.ms-joinReach-1):upTo(*other, e.ms+joinReach)] {
				if e.isRight() {
					into.add(pairWeight(partner.amount, e.amount))
				} else {
					into.add(pairWeight(e.amount, partner.amount))
				}
			}
			*own = inserted(*own, e)
		}
		return nil
	}
}

// asOfByHand looks once a second for the left events that the watermark has passed.
func asOfByHand(events []purchase, into *Tally) func() error {
	return func() error {
		users, nextLook := map[string]*sides{}, int64(0)
		settle := func(watermark int64) {
			for _, s := range users {
				for ; len(s.left) > 0 && s.left[0].ms < watermark; s.left = s.left[1:] {
					if n := upTo(s.right, s.left[0].ms); n > 0 {
						into.add(pairWeight(s.left[0].amount, s.right[n-1].amount))
					}
				}
				s.right = s.right[max(upTo(s.right, watermark)-1, 0):]
			}
		}
		for _, e := range events {
			if e.ms >= nextLook {
				nextLook = e.ms + 1000
				settle(e.ms - jobDelay.Milliseconds())
			}
			if s := stateOf(users, e.user); e.isRight() {
				s.right = inserted(s.right, e)
			} else {
				s.left = inserted(s.left, e)
			}
		}
		settle(math.MaxInt64)
		return nil
	}
}

// answerGroup has 16 goroutines call PushAndQuery. With one key, ten minutes hold up to a million events.
func answerGroup(o Options) Group {
	const callers, length = 16, 10 * time.Minute
	trial := func(name string, keys uint64, calls int, cfg tidemark.Config) Trial {
		return Trial{Name: name, Per: "call", Prepare: func() (Run, error) {
			job := userJob[summary]{source: o.users(among(keys))}
			job.source.events, job.source.base = o.size(calls), func(i int64) int64 { return 1_700_000_000_000 + i }
			events := job.purchases()
			cfg.Windows, cfg.Watermark = []windowtypes.Definition{windowtypes.Trailing(length)}, watermark.Config{Strategy: watermark.Bounded(time.Minute)}
			return func(watch *Watch) (sample Sample, err error) {
				p, err := tidemark.New(purchase.time, purchase.key, func(e purchase) float64 { return e.amount }, aggregate.Count[float64](), cfg)
				if err != nil {
					return sample, err
				}
				svc, err := p.Serve(context.Background(), func(slicer.Result[string, int64]) error { return nil })
				if err != nil {
					return sample, err
				}
				watch.measure(func() { err = askAll(svc, events, callers, length) })
				sample.Units = int64(len(events))
				return sample, errors.Join(err, svc.Stop(context.Background()))
			}, nil
		}}
	}
	return Group{"PushAndQuery", []Trial{
		trial("10000-keys", 10_000, 1_000_000, tidemark.Config{AnswersOnly: true}),
		trial("1000-keys", 1000, 1_000_000, tidemark.Config{AnswersOnly: true}),
		trial("with-rows", 10_000, 1_000_000, tidemark.Config{}),
		trial("2-shards", 10_000, 1_000_000, tidemark.Config{AnswersOnly: true, Shards: 2}),
		trial("1-key-a-tenth", 1, 100_000, tidemark.Config{AnswersOnly: true}),
		trial("1-key", 1, 1_000_000, tidemark.Config{AnswersOnly: true}).against("1-key-a-tenth", 2),
	}}
}

func askAll(svc *tidemark.Service[purchase, string, int64], events []purchase, callers int, length time.Duration) error {
	var running sync.WaitGroup
	var next atomic.Int64
	errs := make([]error, callers)
	for caller := range callers {
		running.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(events)) && errs[caller] == nil; i = next.Add(1) - 1 {
				count, err := svc.PushAndQuery(context.Background(), events[i], length)
				switch {
				case errors.Is(err, slicer.ErrNotRetained): // the scheduler has held this caller up for a minute's events
				case err == nil && count < 1:
					errs[caller] = errors.New("an answer lacks its own event")
				default:
					errs[caller] = err
				}
			}
		})
	}
	running.Wait()
	return errors.Join(errs...)
}
