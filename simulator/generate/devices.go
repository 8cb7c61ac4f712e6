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
	for misses := 1; ; misses++ {
		d.steady += d.random.ExpFloat64() / d.rate
		at, device := d.cfg.Bursts.compress(d.steady), d.pick()
		if d.cfg.Sessions.nextAwake(d.cfg.Seed, device, at) == at {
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
		} else if misses%(1<<20) == 0 {
			d.skipSilence(at)
		}
	}
}

// skipSilence jumps to the next session if all devices are silent, and drawing through the silence
// would take minutes. A jump changes the random numbers that follow, so a shorter silence must be
// drawn in full: a seed has to give the same stream in every release.
func (d *devices) skipSilence(at time.Duration) {
	const mostDraws = 1e10
	end := latest
	for device := 0; device < d.cfg.Keys && end > at; device++ {
		end = min(end, d.cfg.Sessions.nextAwake(d.cfg.Seed, device, at))
	}
	// The extra millisecond keeps compress from rounding the time back into the silence.
	if steady := d.cfg.Bursts.expand(end + time.Millisecond); end > at && (steady-d.steady)*d.rate > mostDraws {
		d.steady = steady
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

// expand is the inverse of compress.
func (b Bursts) expand(at time.Duration) float64 {
	if b.Every == 0 {
		return at.Seconds()
	}
	inBursts := time.Duration(int64(at/b.Every))*b.Length + min(at%b.Every, b.Length)
	return at.Seconds() + inBursts.Seconds()*(b.Factor-1)
}

func (s Sessions) cycle() time.Duration { return s.Length*3/2 + s.Pause }

// nextAwake returns at if a device is in a session, and otherwise the start of its next one. It
// needs no state, because hashes give each device's phase and each session's length.
func (s Sessions) nextAwake(seed uint64, device int, at time.Duration) time.Duration {
	if s.Length == 0 {
		return at
	}
	own := hash(seed, uint64(device))
	shifted := at + time.Duration(own%uint64(s.cycle()))
	length := s.Length/2 + time.Duration(hash(own, uint64(shifted/s.cycle()))%uint64(s.Length))
	if phase := shifted % s.cycle(); phase >= length {
		return at + s.cycle() - phase
	}
	return at
}

func hash(a, b uint64) uint64 { return rand.NewPCG(a, b).Uint64() }
