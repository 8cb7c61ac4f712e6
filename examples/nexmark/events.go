package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

type person struct {
	at   eventtime.Time
	id   int64
	name string
}

func (p person) Time() eventtime.Time { return p.at }
func (p person) ID() int64            { return p.id }
func (p person) Name() string         { return p.name }

type auction struct {
	at         eventtime.Time
	id, seller int64
}

func (a auction) Time() eventtime.Time { return a.at }
func (a auction) ID() int64            { return a.id }
func (a auction) Seller() int64        { return a.seller }

type bid struct {
	at, arrival            eventtime.Time
	auction, bidder, cents int64
}

func (b bid) Time() eventtime.Time    { return b.at }
func (b bid) Arrival() eventtime.Time { return b.arrival }
func (b bid) Auction() int64          { return b.auction }
func (b bid) Bidder() int64           { return b.bidder }
func (b bid) Price() int64            { return b.cents }

// site is the three streams of an auction site, each in order of arrival.
type site struct {
	people   []person
	auctions []auction
	bids     []bid
}

const (
	spacing  = 100 * time.Microsecond
	disorder = 2 * time.Second
)

// generate makes n events, with NEXmark's shares: of every 50, one is a person, three are auctions and the rest
// are bids. A fifth are late. The newest people and auctions are the most active.
func generate(n int, seed uint64) (s site) {
	random := rand.New(rand.NewPCG(seed, 0))
	recent := func(count, reach int) int64 { // skewed towards the last
		return int64(count) - int64(math.Pow(float64(min(count, reach)), random.Float64()))
	}
	arrival := eventtime.FromTime(time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC))
	for i := range n {
		arrival = arrival.Add(spacing)
		at := arrival
		if random.IntN(5) == 0 {
			at = at.Add(-time.Duration(random.Int64N(int64(disorder))))
		}
		switch {
		case i%50 == 0:
			s.people = append(s.people, person{at, int64(len(s.people)), fmt.Sprint("person-", len(s.people))})
		case i%50 <= 3:
			s.auctions = append(s.auctions, auction{at, int64(len(s.auctions)), recent(len(s.people), 10_000)})
		default:
			cents := 100 * int64(math.Pow(1e4, random.Float64())) // whole dollars, so the highest bids often tie
			s.bids = append(s.bids, bid{at, arrival, recent(len(s.auctions), 1000), recent(len(s.people), 10_000), cents})
		}
	}
	return s
}
