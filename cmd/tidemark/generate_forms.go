package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/generate"
)

// form parses a flag's value piece by piece, and remembers whether any piece was invalid.
type form struct {
	rest string
	bad  bool
}

// until consumes and returns the text before separator. An empty separator takes the rest of the text.
func (f *form) until(separator string) string {
	piece, found := f.rest, true
	if f.rest = ""; separator != "" {
		piece, f.rest, found = strings.Cut(piece, separator)
	}
	f.bad = f.bad || !found
	return piece
}

func readPiece[T any](f *form, separator string, parse func(string) (T, error)) T {
	value, err := parse(f.until(separator))
	f.bad = f.bad || err != nil
	return value
}

func (f *form) duration(separator string) time.Duration {
	return readPiece(f, separator, eventtime.ParseDuration)
}

func (f *form) number(separator string) float64 {
	return readPiece(f, separator, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) })
}

func (f *form) index(separator string) int {
	return readPiece(f, separator, func(text string) (int, error) { return strconv.Atoi(strings.TrimPrefix(text, "device-")) })
}

func (f *form) fault(flag, text, want string) error {
	if f.bad {
		return fmt.Errorf("--%s %q: want %s", flag, text, want)
	}
	return nil
}

func parseBursts(text string) (b generate.Bursts, err error) {
	if text == "" {
		return b, nil
	}
	f := &form{rest: text}
	b = generate.Bursts{Factor: f.number("x:"), Length: f.duration("/"), Every: f.duration("")}
	return b, f.fault("bursts", text, "FACTORx:LENGTH/EVERY, such as 10x:5s/1m")
}

func parseSessions(text string) (s generate.Sessions, err error) {
	if text == "" {
		return s, nil
	}
	f := &form{rest: text}
	s = generate.Sessions{Length: f.duration("/"), Pause: f.duration("")}
	return s, f.fault("sessions", text, "LENGTH/PAUSE, such as 30s/2m")
}

func parseDelays(text string) (d generate.Delays, err error) {
	name, figures, _ := strings.Cut(text, ":")
	f := &form{rest: figures}
	switch name {
	case "uniform":
		d = generate.Uniform(f.duration(""))
	case "exponential":
		d = generate.Exponential(f.duration(""))
	case "lognormal":
		d = generate.LogNormal(f.duration("/"), f.number(""))
	case "pareto":
		d = generate.Pareto(f.duration("/"), f.number(""))
	default:
		f.bad = text != "none"
	}
	return d, f.fault("delays", text, "none, or one like uniform:2s, exponential:300ms, lognormal:200ms/0.7 or pareto:50ms/1.5")
}

func parseTrouble(text string, cfg generate.Config) (t generate.Trouble, err error) {
	name, figures, given := strings.Cut(text, ":")
	if !given {
		figures = suitableFigures(name, cfg)
	}
	f := &form{rest: figures}
	switch name {
	case "offline":
		t = generate.Offline(f.index("@"), f.duration("+"), f.duration(""))
	case "stall":
		t = generate.Stall(f.index("@"), f.duration("+"), f.duration(""))
	case "skew":
		t = generate.SkewedClock(f.index("@"), f.duration(""))
	case "duplicates":
		t = generate.Duplicates(readPiece(f, "", func(text string) (float64, error) {
			var s share
			err := s.UnmarshalText([]byte(text))
			return float64(s), err
		}))
	case "future":
		t = generate.FarFuture(f.duration("+"), f.duration(""))
	default:
		f.bad = true
	}
	return t, f.fault("trouble", text, "one like offline:3@5m+2m, stall:0@5m+30s, skew:7@-40s, duplicates:1% or future:5m+365d, or just its name")
}

// suitableFigures returns the default arguments of a trouble, chosen so that it falls within the stream's expected
// duration.
func suitableFigures(trouble string, cfg generate.Config) string {
	rate := cfg.Rate
	if b := cfg.Bursts; b.Every > 0 {
		rate *= 1 + (b.Factor-1)*b.Length.Seconds()/b.Every.Seconds()
	}
	part := func(percent float64) string { return fmt.Sprintf("%.0fms", float64(cfg.Events)/rate*percent*10) }
	return map[string]string{
		"offline":    fmt.Sprintf("%d@%s+%s", min(3, cfg.Keys-1), part(30), part(35)),
		"stall":      fmt.Sprintf("0@%s+%s", part(70), part(10)),
		"skew":       fmt.Sprintf("%d@-%s", min(7, cfg.Keys-1), part(5)),
		"duplicates": "1%",
		"future":     part(50) + "+365d",
	}[trouble]
}
