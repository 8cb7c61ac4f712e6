package generate

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Each concern draws from a generator of its own, so that it leaves the others alone.
const (
	seedOfDevices = iota
	seedOfDelays
	seedOfTroubles
)

// message is an event on its way. Its durations count from the stream's start.
type message struct {
	id                         int64
	device, partition          int
	value                      int64
	happened, stamped, arrives time.Duration
}

// devices decides what happens, when, and to whom.
type devices struct {
	cfg    Config
	random *rand.Rand
	shares []float64 // cumulative; nil if all are equal
	rate   float64   // of draws, some of which find their device asleep
	steady float64   // seconds that the draws so far would have taken without bursts
	count  int64
}

func newDevices(cfg Config) *devices {
	d := &devices{cfg: cfg, random: rand.New(rand.NewPCG(cfg.Seed, seedOfDevices)), rate: cfg.Rate}
	if cfg.Sessions.Length > 0 {
		d.rate *= float64(cfg.Sessions.cycle()) / float64(cfg.Sessions.Length)
	}
	if cfg.Skew > 0 {
		d.shares = make([]float64, cfg.Keys)
		total := 0.0
		for i := range d.shares {
			total += math.Pow(float64(i+1), -cfg.Skew)
			d.shares[i] = total
		}
	}
	return d
}

func (d *devices) next() message {
	for {
		d.steady += d.random.ExpFloat64() / d.rate
		at, device := d.cfg.Bursts.compress(d.steady), d.pick()
		if d.cfg.Sessions.awake(d.cfg.Seed, device, at) {
			d.count++
			return message{
				id: d.count, device: device, partition: device % d.cfg.Partitions,
				value: 1 + d.random.Int64N(100), happened: at, stamped: at,
			}
		}
		if at == latest {
			// Time has stopped at its cap, where every device may be asleep.
			d.cfg.Sessions = Sessions{}
		}
	}
}

func (d *devices) pick() int {
	if d.shares == nil {
		return d.random.IntN(d.cfg.Keys)
	}
	device, _ := slices.BinarySearch(d.shares, d.random.Float64()*d.shares[len(d.shares)-1])
	return device
}

// latest caps a stream that runs far longer than expected.
const latest = 2 * longest

// compress turns seconds at the steady rate into the time that passes with bursts.
func (b Bursts) compress(steady float64) time.Duration {
	seconds := steady
	if b.Every > 0 {
		inBurst := b.Length.Seconds() * b.Factor
		period := inBurst + (b.Every - b.Length).Seconds()
		rest := math.Mod(steady, period)
		seconds = math.Round((steady-rest)/period)*b.Every.Seconds() + min(rest, inBurst)/b.Factor + max(rest-inBurst, 0)
	}
	return time.Duration(min(seconds, latest.Seconds())*1000) * time.Millisecond
}

func (s Sessions) cycle() time.Duration { return s.Length*3/2 + s.Pause }

// awake needs no state: a device's cycles are shifted, and its sessions sized, by hashes.
func (s Sessions) awake(seed uint64, device int, at time.Duration) bool {
	if s.Length == 0 {
		return true
	}
	own := hash(seed, uint64(device))
	shifted := at + time.Duration(own%uint64(s.cycle()))
	length := s.Length/2 + time.Duration(hash(own, uint64(shifted/s.cycle()))%uint64(s.Length))
	return shifted%s.cycle() < length
}

func hash(a, b uint64) uint64 { return rand.NewPCG(a, b).Uint64() }
