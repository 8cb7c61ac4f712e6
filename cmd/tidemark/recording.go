package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/recording"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/slicer"
)

// recordingFlags are those that replay and tune share.
type recordingFlags struct {
	jobFlags       `embed:""`
	topFlags       `embed:""`
	inputFlags     `embed:""`
	watermarkFlags `embed:""`

	SkipBad bool   `group:"Events" help:"Skip a record that cannot be read, and count it. Default: stop with an error."`
	Target  share  `group:"Advice" placeholder:"P" default:"99.9%" help:"The share of events that must be on time with the recommended delay. Default: ${default}."`
	Output  string `group:"Output" placeholder:"F" enum:"table,csv,jsonl,json," default:"" help:"The output format: table for text and tables, json or jsonl for one JSON object, or csv. Default: table."`
	Report  string `group:"Output" placeholder:"FILE.html" help:"Also write an HTML report with charts. It needs no network to display."`
}

type (
	replayed = simulator.Summary[recording.Key, recording.Values]
	advised  = simulator.Advice[recording.Key]
)

// study is a loaded recording, and the job to try on it. Its File must be closed.
type study struct {
	recording.Output
	top   *job.Top // or nil
	flags *recordingFlags
	con   *console
}

func (f *recordingFlags) load(ctx context.Context, con *console) (*study, error) {
	j, err := f.job(&f.fieldFlags, job.Spec{})
	if err != nil {
		return nil, err
	}
	top, err := f.top(j, f.Key)
	if err != nil {
		return nil, err
	}
	marks, err := f.watermarks()
	if err != nil {
		return nil, err
	}
	// Report a mistake in the flags before reading what may be a long file.
	if _, err := slicer.New[string](j.Function, j.Config); err != nil {
		return nil, err
	}
	if f.PerKey && f.Source != "" {
		return nil, fault.ErrKeysAreSources
	}
	if f.isInput(f.Report) {
		return nil, usageError(fmt.Errorf("--report %s would overwrite the input", f.Report))
	}
	input, err := record.Open(f.Files, f.options(j))
	if err != nil {
		return nil, err
	}
	defer input.Close()
	stop := con.progress(input)
	file, err := recording.Load(ctx, input, recording.Options{Job: j, Keys: len(f.Key), SkipBad: f.SkipBad, Note: func(note string) { con.notef("%s", note) }})
	stop()
	if err != nil {
		return nil, interrupted(err)
	}
	if file.Unreadable > 0 {
		con.notef("unreadable rows left out: %s; %s", plain.Number(file.Unreadable), file.Causes.Commonest())
	}
	if file.Filtered > 0 && f.PerKey {
		con.notef("rows left out by --where: %s. They move no key's watermark", plain.Number(file.Filtered))
	} else if file.Filtered > 0 {
		con.notef("rows left out by --where: %s. They still move the watermark", plain.Number(file.Filtered))
	}
	cfg := simulator.Config{Operator: j.Config, Watermark: marks, OneWatermark: top != nil, Zone: cmp.Or(f.TZ.Location, time.UTC)}
	return &study{recording.Output{Job: j, File: file, Config: cfg}, top, f, con}, nil
}

func interrupted(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	}
	return err
}

// watched runs work with a progress bar. The bar is full after that many passes over the recording.
func watched[T any](s *study, label string, passes int, work func(simulator.Config) (T, error)) (T, error) {
	const perPass = 1000
	var done atomic.Int64
	cfg := s.Config
	cfg.Progress = func(pass int, share float64) { done.Store(int64((float64(pass-1) + share) * perPass)) }
	defer s.con.progressOf(label, func() (int64, int64) { return done.Load(), int64(passes) * perPass })()
	found, err := work(cfg)
	return found, interrupted(err)
}

func (s *study) replay(ctx context.Context) (*replayed, error) {
	passes := 1
	if s.Config.Watermark.MaxAheadOfClock > 0 || s.flags.Dedupe != "" {
		passes++
	}
	return watched(s, "replaying", passes, func(cfg simulator.Config) (*replayed, error) {
		return s.replayWith(ctx, cfg, nil)
	})
}

func (s *study) replayWith(ctx context.Context, cfg simulator.Config, emit func(recording.Result)) (*replayed, error) {
	if s.top == nil {
		return simulator.Replay(ctx, s.File.Recording, s.File.Function, cfg, emit)
	}
	return simulator.ReplayTop(ctx, s.File.Recording, s.File.Function, cfg, s.top.N, recording.RankBy(s.top), emit)
}

func (s *study) tune(ctx context.Context) (*advised, error) {
	passes := 9
	if s.flags.Source != "" {
		passes += 4
	}
	return watched(s, "tuning", passes, func(cfg simulator.Config) (*advised, error) {
		return simulator.TuneFunction(ctx, s.File.Recording, s.File.Function, cfg, float64(s.flags.Target))
	})
}

func (s *study) writeReport(command string, summary *replayed, advice *advised) error {
	title := fmt.Sprintf("tidemark %s of %s: %s over windows of %s", command, s.flags.name(), strings.Join(s.Job.Aggregates, ", "), strings.Join(s.Job.Windows, ", "))
	if len(s.flags.Key) > 0 {
		title += ", by " + strings.Join(s.flags.Key, ", ")
	}
	var page bytes.Buffer
	if err := simulator.WriteReport(&page, title, summary, advice); err != nil {
		return err
	}
	return s.write(s.flags.Report, page.Bytes())
}

func (s *study) write(file string, content []byte) error {
	if err := os.WriteFile(file, content, 0o666); err != nil {
		return err
	}
	s.con.notef("wrote %s", file)
	return nil
}

// show prints findings in the format asked for.
func (s *study) show(text string, object recording.Object) error {
	switch s.flags.Output {
	case "json", "jsonl":
		return json.NewEncoder(s.con.stdout).Encode(object)
	case "csv":
		return object.WriteCSV(s.con.stdout)
	}
	_, err := fmt.Fprintln(s.con.stdout, text)
	return err
}

// share is a flag such as 99.9% or 0.999.
type share float64

func (s *share) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(string(text), "%")
	// Exact arithmetic makes 99.9% and 0.999 parse to the same float.
	ratio, ok := new(big.Rat).SetString(digits)
	if ok && percent {
		ratio.Quo(ratio, big.NewRat(100, 1))
	}
	if !ok || ratio.Sign() <= 0 || ratio.Cmp(big.NewRat(1, 1)) > 0 {
		return fmt.Errorf("%q is not a share above 0 and up to 100%%, such as 99.9%%", text)
	}
	value, _ := ratio.Float64()
	*s = share(value)
	return nil
}
