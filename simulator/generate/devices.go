package generate

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Devices, delays and troubles each have their own random generator, so that changing one does not
// change the others.
const (
	seedOfDevices = iota
	seedOfDelays
	seedOfTroubles
)

// message is an event in transit. Its durations count from the start of the stream.
type message struct {
	id                         int64
	device, partition          int
	value                      int64
	happened, stamped, arrives time.Duration
}

// devices generates the events: when each happens, on which device, and with what value.
type devices struct {
	cfg    Config
	random *rand.Rand
	shares []float64 // cumulative weights of the devices; nil if all are equal
	rate   float64   // draws a second; a draw for a device between sessions is discarded
	steady float64   // the time of the last draw in seconds, before bursts compress it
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
			// Time no longer advances, so if every device is between sessions the loop would never
			// end.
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

// latest caps the time of a stream that runs far longer than expected.
const latest = 2 * longest

// compress converts seconds at the steady rate to elapsed time, which bursts shorten.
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

// awake reports whether a device is in a session. It needs no state, because hashes give each
// device's phase and each session's length.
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
