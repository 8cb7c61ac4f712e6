package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/base/zones"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// fieldFlags say how a record becomes an event, wherever it comes from.
type fieldFlags struct {
	Time       string   `group:"Events" placeholder:"COL" help:"Column of the event time. In JSON, a.b reaches into objects."`
	Key        []string `group:"Events" placeholder:"COL" sep:"none" help:"Column to group by. May repeat."`
	Source     string   `group:"Late events" placeholder:"COL" help:"Column of the partition or device. Each has its own watermark, and the job follows the least."`
	Let        []string `group:"Events" placeholder:"NAME=EXPR" sep:"none" help:"A computed column, such as 'failed=status >= 500', for use wherever a column is. May repeat."`
	Where      []string `group:"Events" placeholder:"EXPR" sep:"none" help:"Only the rows for which this holds reach the windows. The others still move the watermark. May repeat."`
	Year       int      `group:"Events" placeholder:"Y" help:"The year of the first time that names none. It moves on at New Year."`
	TimeFormat string   `group:"Events" placeholder:"F" help:"unix, unix_ms, unix_us, unix_ns, excel, or a layout such as '%d/%m/%Y %H:%M' or '2006-01-02 15:04'. Default: found from the data."`
	TZ         zone     `group:"Events" name:"tz" placeholder:"ZONE" help:"Zone of times and calendar windows that name none, and of printed times, such as Europe/Paris or +05:30. Default UTC."`
	DateOrder  string   `group:"Events" placeholder:"O" help:"dmy, mdy or ymd, for dates such as 01/02/2024. Default: the data must settle it."`
	Decimal    string   `group:"Events" placeholder:"M" help:"point or comma: the decimal mark in numbers such as 1,234. Default: the data must settle it."`
	Null       []string `group:"Events" placeholder:"TEXT" sep:"none" help:"A spelling of a missing value, in place of NA, N/A, null and the like. May repeat."`
	NullBad    bool     `group:"Events" help:"Read a value that cannot be read as missing, and keep the rest of its row."`
	ExactNames bool     `group:"Events" help:"Match column names exactly, never in another case."`
	MaxLine    int      `group:"Limits" placeholder:"BYTES" help:"Longest record, in bytes after decompression. Default 16777216."`
	MaxDepth   int      `group:"Limits" placeholder:"N" help:"Deepest JSON nesting. Default 200."`
}

func (f *fieldFlags) options(j *job.Job) record.Options {
	return record.Options{
		Time: f.Time, Keys: f.Key, Source: f.Source, Columns: j.Columns, Zone: f.TZ.Location,
		Lets: f.Let, Where: f.Where, Year: f.Year, NullBad: f.NullBad,
		TimeFormat: f.TimeFormat, DateOrder: f.DateOrder, Decimal: f.Decimal, Null: f.Null,
		ExactNames: f.ExactNames, MaxLine: f.MaxLine, MaxDepth: f.MaxDepth,
	}
}

// keyFlags say how a row gives its key.
type keyFlags struct {
	KeyColumns bool `group:"Output" help:"Give each --key a column of its own, in place of key."`
}

func (f *keyFlags) rowOptions(j *job.Job, fields *fieldFlags) (rows.Options, error) {
	o := rows.Options{Job: j, Keys: len(fields.Key), Zone: fields.TZ.Location}
	if !f.KeyColumns {
		return o, nil
	}
	taken := slices.Concat(job.RowFields, j.Aggregates)
	for i, name := range fields.Key {
		if name != "key" && slices.Contains(taken, name) || slices.Contains(fields.Key[:i], name) {
			return o, usageError(fmt.Errorf("--key-columns would give a row %q twice; rename that key with --let", name))
		}
	}
	o.KeyNames = fields.Key
	return o, nil
}

// inputFlags say how a file becomes events.
type inputFlags struct {
	Files         []string `arg:"" name:"file" optional:"" sep:"none" help:"CSV, TSV, JSON, a log or Parquet; plain, gzip or zstd. Several are read in turn. Standard input if it is - or missing."`
	fieldFlags    `embed:""`
	Arrival       string   `group:"Events" placeholder:"COL" help:"Take the events in order of this time, ties in file order. Default: file order."`
	ArrivalFormat string   `group:"Events" placeholder:"F" help:"As --time-format, for --arrival."`
	Format        string   `group:"The file" placeholder:"F" help:"csv, tsv, jsonl, parquet; or a log: combined (Apache, nginx), logfmt, syslog, w3c (IIS, CloudFront, Zeek). Default: found from the content, but for logs."`
	Pattern       string   `group:"The file" placeholder:"REGEX" help:"Any other log. The named groups, such as (?P<time>\\S+), are the columns."`
	Unnest        string   `group:"The file" placeholder:"PATH" help:"Each element of this JSON array is a record."`
	Separator     string   `group:"The file" placeholder:"C" help:"The character between CSV cells, or tab. Default: found from the header."`
	Encoding      string   `group:"The file" placeholder:"E" help:"Such as windows-1252, shift_jis or utf-16le. Default: UTF-8, or UTF-16 after its byte order mark."`
	Header        []string `group:"The file" placeholder:"NAME" help:"Column names for a CSV file that has no header."`
}

func (f *inputFlags) options(j *job.Job) record.Options {
	o := f.fieldFlags.options(j)
	o.Arrival, o.ArrivalFormat = f.Arrival, f.ArrivalFormat
	o.Format, o.Separator, o.Encoding, o.Header = f.Format, f.Separator, f.Encoding, f.Header
	o.Pattern, o.Unnest = f.Pattern, f.Unnest
	return o
}

// name is what a title calls the input.
func (f *inputFlags) name() string {
	switch {
	case len(f.Files) > 1:
		return plain.Count(int64(len(f.Files)), "file")
	case len(f.Files) == 0 || record.IsStdin(f.Files[0]):
		return "stdin"
	}
	return filepath.Base(f.Files[0])
}

// jobFlags say what is computed.
type jobFlags struct {
	Window             []string `group:"The job" placeholder:"DEF" sep:"none" help:"5m, tumbling:1d-8h, sliding:1h/10s, cumulative:1d/1h, session:30s, session:30s/1h (at most 1h long), trailing:10m, calendar:day+6h@Europe/Paris or count:100/10. May repeat."`
	Agg                []string `group:"The job" placeholder:"LIST" sep:"none" help:"Such as count,sum,p99 or 'sum(fare) as takings,argmax(fare,zone)'. Also min, max, range, mean, variance, stddev, variance_pop, stddev_pop, first, last, collect, argmin, median, tdigest_p99, gk_p99, distinct, approx_distinct, union, bit_or, bit_and, top3, top3_counts, weighted_mean(x,w), increase, rate, integral, time_weighted_mean, ewma(x,30s), histogram(x,10,100). Default count."`
	Value              string   `group:"The job" placeholder:"COL" help:"Column of the aggregates that name none."`
	Until              string   `group:"The job" placeholder:"EXPR" help:"A session also ends at an event for which this holds, such as 'event == \"logout\"'."`
	Gap                string   `group:"The job" placeholder:"COL" help:"Column of an event's own session gap: seconds, or a duration such as 5m. An empty cell takes the window's."`
	Dedupe             string   `group:"The job" placeholder:"COL" help:"Column of an event's id. Only the first arrival of each key and id counts."`
	Closed             string   `group:"The job" placeholder:"SIDE" help:"right puts an event on an edge in the window that ends there. Default left."`
	Lateness           duration `group:"Late events" placeholder:"D" help:"How long after its end a window still takes events, and is corrected. Default 0; may be forever."`
	EvictAfter         duration `group:"The job" placeholder:"D" help:"Forget a key's place in its count windows, and its last value for increase and the like, after this much event time without an event. With --per-key, also complete and forget a key after this long by the clock. Default: never."`
	MaxKeys            int      `group:"Limits" placeholder:"N" help:"Most live keys. Default 50000000."`
	MaxSlices          int      `group:"Limits" placeholder:"N" help:"Most live slices. Default 200000000."`
	MaxWindowsPerEvent int      `group:"Limits" placeholder:"N" help:"Most windows of one definition that may overlap. Default 10000000."`
}

// job takes a spec with the parts that only some commands have.
func (f *jobFlags) job(fields *fieldFlags, spec job.Spec) (*job.Job, error) {
	spec.Windows, spec.Aggregates, spec.Value, spec.Closed = f.Window, f.Agg, f.Value, f.Closed
	spec.Until, spec.Gap, spec.Dedupe = f.Until, f.Gap, f.Dedupe
	spec.Zone, spec.DateOrder = fields.TZ.Location, record.Order(fields.DateOrder)
	j, err := job.Parse(spec)
	if err != nil {
		return nil, usageError(err)
	}
	j.Config.Lateness, j.Config.EvictAfter = time.Duration(f.Lateness), time.Duration(f.EvictAfter)
	j.Config.Limits = slicer.Limits{Keys: f.MaxKeys, Slices: f.MaxSlices, WindowsPerEvent: f.MaxWindowsPerEvent}
	return j, nil
}

// watermarkFlags say how the watermark follows the events.
type watermarkFlags struct {
	Delay           *duration `group:"Late events" placeholder:"D" help:"Keep the watermark this far behind the largest event time. Default: it moves only at the end of the input."`
	Watermark       string    `group:"Late events" placeholder:"S" help:"adaptive:p99 makes the delay follow that percentile of the recent disorder; adaptive:p99/1s..1m bounds it."`
	PerKey          bool      `group:"Late events" help:"Give each key a watermark of its own, for devices that do not share a clock. A key then gets the rows that it would get alone."`
	SourceIdle      duration  `group:"Late events" placeholder:"D" help:"Go on without a --source that has been silent this long. Default: wait for it."`
	MaxAhead        *duration `group:"Late events" placeholder:"D" help:"An event this far ahead of the stream moves the watermark only once the stream follows it. 0 turns that off. Default: ten times the usual step in time, and at least 10m."`
	MaxAheadOfClock duration  `group:"Late events" placeholder:"D" help:"Reject an event that is this far ahead of its --arrival, or without that, of this machine's clock."`
}

// alertFlags say when a silent key is reported.
type alertFlags struct {
	AlertAfter duration `group:"Output" placeholder:"D" help:"Give a row of the kind silence when a key has sent nothing for this long, whatever the times of its events."`
}

func (f *watermarkFlags) watermarks() (cfg watermark.Config, err error) {
	cfg.MaxAheadOfClock, cfg.SourceIdle, cfg.PerKey = time.Duration(f.MaxAheadOfClock), time.Duration(f.SourceIdle), f.PerKey
	if f.MaxAhead != nil {
		cfg.MaxAhead = cmp.Or(time.Duration(*f.MaxAhead), eventtime.Forever)
	}
	switch {
	case f.Delay != nil && f.Watermark != "":
		err = errors.New("give --delay or --watermark, not both; adaptive:p99/1s..1m bounds an adaptive delay")
	case f.Delay != nil:
		cfg.Strategy = watermark.Bounded(time.Duration(*f.Delay))
	case f.Watermark != "":
		cfg.Strategy, err = watermark.Parse(f.Watermark)
	}
	return cfg, usageError(err)
}

// streamFlags are the job of run and of the workers. Each sets max_empty, since a
// worker holds its rows until it commits.
type streamFlags struct {
	jobFlags       `embed:""`
	watermarkFlags `embed:""`
	alertFlags     `embed:""`
	keyFlags       `embed:""`

	ZoneColumn   string   `group:"The job" placeholder:"COL" help:"Column of each event's time zone, such as Asia/Tokyo or +05:30. Calendar windows that name no zone follow it."`
	Idle         duration `group:"Late events" placeholder:"D" help:"When a live input or a partition has been quiet this long, let its event time move on with the clock. With --per-key, give a quiet key's open windows as early rows."`
	Having       string   `group:"Output" placeholder:"EXPR" help:"Give only the rows whose aggregates meet this, such as 'count >= 10 && errors > 0.05'. A correction that fails it retracts the row."`
	Final        bool     `group:"Output" help:"Give each window once, with its last value, when it expires."`
	Empty        bool     `group:"Output" help:"Also give the empty windows between a key's first and last event."`
	Fill         string   `group:"Output" placeholder:"HOW" help:"previous, linear or a number: the value of an empty window's null aggregates. Implies --empty."`
	Silent       duration `group:"Output" placeholder:"D" help:"Go on giving a key's empty windows for this long after its last event. Implies --empty."`
	Early        duration `group:"Output" placeholder:"D" help:"Give incomplete windows this often."`
	EarlyChanged bool     `group:"Output" help:"With --early, give only the windows that have had an event since the last time."`
	CorrectEvery duration `group:"Late events" placeholder:"D" help:"Gather a window's corrections into one, at most this often and always before it expires. Default: one for each late event."`
	MaxEmpty     int      `group:"Limits" placeholder:"N" default:"${max_empty}" help:"Most empty windows in a row that --empty gives. Default ${default}."`
}

func (f *streamFlags) pacing() flow.Pacing {
	return flow.Pacing{Early: time.Duration(f.Early), EarlyChanged: f.EarlyChanged, CorrectEvery: time.Duration(f.CorrectEvery), AlertAfter: time.Duration(f.AlertAfter)}
}

// having returns nil if none is asked for.
func (f *streamFlags) having(j *job.Job) (job.Having, error) {
	if f.Having == "" {
		return nil, nil
	}
	having, err := j.ParseHaving(f.Having)
	return having, usageError(err)
}

func (f *streamFlags) streamJob(fields *fieldFlags) (*job.Job, watermark.Config, error) {
	if f.EarlyChanged && f.Early == 0 {
		return nil, watermark.Config{}, usageError(errors.New("--early-changed needs --early D, which says how often"))
	}
	if f.PerKey && fields.Source != "" {
		return nil, watermark.Config{}, usageError(errors.New("give --per-key or --source, not both: with --per-key no key waits for another, so there is no least watermark to follow"))
	}
	j, err := f.job(fields, job.Spec{Fill: f.Fill, Zoned: f.ZoneColumn != ""})
	if err != nil {
		return nil, watermark.Config{}, err
	}
	j.Config.Final, j.Config.Silent = f.Final, time.Duration(f.Silent)
	if f.Empty || f.Fill != "" || f.Silent > 0 {
		j.Config.EmptyWindows = f.MaxEmpty
	}
	marks, err := f.watermarks()
	marks.Idle = time.Duration(f.Idle)
	return j, marks, err
}

// rowFlags say how results are written.
type rowFlags struct {
	Output string `group:"Output" placeholder:"F" enum:"table,csv,jsonl," default:"" help:"table (default on a terminal), csv, or jsonl (default otherwise)."`
}

// duration is a flag that takes the units d and w, and forever, and is not negative.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := eventtime.ParseDuration(string(text))
	if err == nil && parsed < 0 {
		err = fmt.Errorf("%s is negative", text)
	}
	*d = duration(parsed)
	return err
}

func (d duration) String() string { return eventtime.FormatDuration(time.Duration(d)) }

// zone is a flag that names a time zone. Its Location is nil if it was not given.
type zone struct{ Location *time.Location }

func (z *zone) UnmarshalText(text []byte) (err error) {
	z.Location, err = zones.Parse(string(text))
	return err
}

func (z zone) String() string { return z.Location.String() }
