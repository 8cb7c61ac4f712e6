package benchmarks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for the tenants' zones

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// perKeyGroups compare a watermark for each key with the shared one, on jobs in which no event is late under either.
func perKeyGroups(o Options) (groups []Group) {
	million := uint64(o.size(1_000_000))
	for _, job := range []struct {
		name   string
		key    func(int64, uint64) int32
		window geometry
		target float64
	}{
		{"10000-tumbling", among(10_000), geometry{size: 10_000, slide: 10_000}, 2.5},
		{"million-skewed-tumbling", skewed, geometry{size: 60_000, slide: 60_000}, 2.5},
		{"million-tumbling", among(million), geometry{size: 60_000, slide: 60_000}, 2.5},
		{"10000-sliding", among(10_000), geometry{size: 60_000, slide: 10_000}, 0},
		{"passing-sessions", passing, geometry{gap: 3000}, 1.5},
		{"million-sessions", among(million), geometry{gap: 30_000}, 1.5},
	} {
		trial := (&trialMaker{generate: userJob[summary]{source: o.users(job.key)}.purchases}).checkedBy(job.window.byHand)
		groups = append(groups, Group{"per-key-" + job.name, []Trial{
			trial("shared", summaries(job.window, false)), trial("PerKey", summaries(job.window, true)).against("shared", job.target),
		}})
	}
	return append(groups, Group{"per-key-memory", []Trial{
		o.liveAlone("tumbling", windowtypes.Tumbling(time.Minute)), o.liveAlone("sessions", windowtypes.Session(time.Minute)),
	}})
}

func summaries(window geometry, perKey bool) way {
	cfg := tidemark.Config{Windows: []windowtypes.Definition{window.window()}, Watermark: watermark.Config{Strategy: watermark.Bounded(jobDelay), PerKey: perKey}}
	return func(events []purchase, into *Tally) func() error {
		return func() error {
			p, err := tidemark.New(purchase.time, purchase.key, func(e purchase) float64 { return e.amount }, summarize, cfg)
			return tallyOf(p, err, slices.Values(events), into, summary.weight)
		}
	}
}

// liveAlone gives each of a million keys with their own watermarks three events, and reads the heap before the first result.
func (o Options) liveAlone(name string, window windowtypes.Definition) Trial {
	keys := int64(o.size(1_000_000))
	readings := func(yield func(reading) bool) {
		for i := int64(0); i < 3*keys && yield(reading{eventtime.Unix(i / keys), 1, int32(i % keys)}); {
			i++
		}
	}
	run := func(watch *Watch) (sample Sample, err error) {
		before := liveHeap()
		p, err := newReadings(aggregate.Sum[int64](), tidemark.Config{
			Windows: []windowtypes.Definition{window}, Watermark: watermark.Config{Strategy: watermark.Bounded(jobDelay), PerKey: true},
		})
		if err != nil {
			return sample, err
		}
		watch.measure(func() {
			err = p.Run(context.Background(), tidemark.FromSeq(readings), func(r slicer.Result[int32, int64]) error {
				if sample.Tally.add(r.Value); sample.Tally.Results == 1 {
					sample.Memory = (liveHeap() - before) / float64(keys)
				}
				return nil
			})
		})
		sample.Units = 3 * keys
		return sample, errors.Join(err, sample.Tally.check(Tally{keys, 3 * keys}))
	}
	return Trial{Name: name, Per: "event", MemoryPer: "key", MemoryTarget: 250, Prepare: func() (Run, error) { return run, nil }}
}

var tenantZones = strings.Fields(`Europe/Berlin Europe/London Europe/Athens Africa/Lagos Africa/Cairo Asia/Dubai Asia/Kolkata Asia/Kathmandu
	Asia/Shanghai Asia/Tokyo Australia/Sydney Australia/Adelaide Pacific/Auckland Pacific/Honolulu America/Anchorage America/Los_Angeles
	America/Chicago America/New_York America/Sao_Paulo America/St_Johns`)

// usage is an event of a tenant.
type usage struct {
	tenant string
	time   eventtime.Time
	zone   *time.Location
	units  int64
}

// zoneGroup bills 200 tenants by the day for two months: in one zone that the definition names, and in 20 that the events name.
func zoneGroup(o Options) Group {
	trial := func(name string, named int) Trial {
		return Trial{Name: name, Per: "event", Prepare: func() (Run, error) {
			events, want, err := o.usages(named)
			cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Calendar(windowtypes.Day, nil)}, Watermark: watermark.Config{Strategy: watermark.Bounded(time.Hour)}}
			option := tidemark.WithZone(func(u usage) *time.Location { return u.zone })
			if named == 1 && err == nil {
				cfg.Windows[0], option = windowtypes.Calendar(windowtypes.Day, events[0].zone), tidemark.Option[usage]{}
			}
			return func(watch *Watch) (sample Sample, err error) {
				watch.measure(func() {
					p, newErr := tidemark.New(func(u usage) eventtime.Time { return u.time }, func(u usage) string { return u.tenant },
						func(u usage) int64 { return u.units }, aggregate.Sum[int64](), cfg, option)
					err = tallyOf(p, newErr, slices.Values(events), &sample.Tally, func(sum int64) int64 { return sum })
				})
				sample.Units = int64(len(events))
				return sample, errors.Join(err, sample.Tally.check(want))
			}, err
		}}
	}
	return Group{"zones", []Trial{trial("1-zone", 1), trial("20-zones", len(tenantZones)).against("1-zone", 1.5)}}
}

// usages returns the events of tenants in so many zones, and the tally of their days.
func (o Options) usages(named int) (events []usage, want Tally, err error) {
	zones := make([]*time.Location, named)
	for i := range zones {
		if zones[i], err = time.LoadLocation(tenantZones[i]); err != nil {
			return nil, want, err
		}
	}
	from := o.users(among(200))
	from.base = func(i int64) int64 { return 1_709_000_000_000 + i*1000 }
	days := map[[2]int]bool{}
	for i := range int64(from.events) {
		key, ms, units := from.next(i)
		u := usage{fmt.Sprintf("tenant-%04d", key), eventtime.UnixMilli(ms), zones[int(key)%named], units}
		days[[2]int{int(key), u.time.Time().In(u.zone).YearDay()}] = true
		events, want.Sum = append(events, u), want.Sum+units
	}
	want.Results = int64(len(days))
	return events, want, nil
}
