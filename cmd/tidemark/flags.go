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
	Time       string   `group:"Events" placeholder:"COL" help:"The column with each event's timestamp. In JSON, a.b is the field b of the object a."`
	Key        []string `group:"Events" placeholder:"COL" sep:"none" help:"The column to group by. Repeat the flag to group by several columns. Default: one total for all events."`
	Source     string   `group:"Late events" placeholder:"COL" help:"The column that names each event's partition or device. Each source has its own watermark, and the job follows the slowest."`
	Let        []string `group:"Events" placeholder:"NAME=EXPR" sep:"none" help:"Define a computed column, such as 'failed=status >= 500', which other flags can use like any column. Repeatable."`
	Where      []string `group:"Events" placeholder:"EXPR" sep:"none" help:"Aggregate only the records for which this expression is true. The others still move the watermark, except with --per-key. Repeatable."`
	Year       int      `group:"Events" placeholder:"Y" help:"For timestamps without a year, as in syslog: the year of the first one. Later timestamps roll over into the next year."`
	TimeFormat string   `group:"Events" placeholder:"F" help:"The format of the timestamps: unix, unix_ms, unix_us, unix_ns, excel, or a layout such as '%d/%m/%Y %H:%M' or '2006-01-02 15:04'. Default: inferred from the data."`
	TZ         zone     `group:"Events" name:"tz" placeholder:"ZONE" help:"A time zone, such as Europe/Paris or +05:30. It applies to timestamps without an offset, to calendar windows that name no zone, and to printed times. Default: UTC."`
	DateOrder  string   `group:"Events" placeholder:"O" help:"How to read a date such as 01/02/2024: dmy, mdy or ymd. Default: inferred from the data, which is an error if the data is ambiguous."`
	Decimal    string   `group:"Events" placeholder:"M" help:"The decimal mark in a number such as 1,234: point or comma. Default: inferred from the data, which is an error if the data is ambiguous."`
	Null       []string `group:"Events" placeholder:"TEXT" sep:"none" help:"A text that means a missing value. It replaces the default list of NA, N/A, null and the like. Repeatable."`
	NullBad    bool     `group:"Events" help:"Treat an unreadable value as missing, and keep the rest of its record."`
	ExactNames bool     `group:"Events" help:"Require column names to match exactly, including their case."`
	MaxLine    int      `group:"Limits" placeholder:"BYTES" help:"The maximum size of a record, in bytes after decompression. Default: 16777216."`
	MaxDepth   int      `group:"Limits" placeholder:"N" help:"The maximum depth of nesting in JSON. Default: 200."`
}

func (f *fieldFlags) options(j *job.Job) record.Options {
	return record.Options{
		Time: f.Time, Keys: f.Key, Source: f.Source, Columns: j.Columns, Zone: f.TZ.Location,
		Lets: f.Let, Where: f.Where, Year: f.Year, NullBad: f.NullBad,
		TimeFormat: f.TimeFormat, DateOrder: f.DateOrder, Decimal: f.Decimal, Null: f.Null,
		ExactNames: f.ExactNames, MaxLine: f.MaxLine, MaxDepth: f.MaxDepth,
	}
}

// keyFlags say how the key is printed in a row.
type keyFlags struct {
	KeyColumns bool `group:"Output" help:"Print each --key column as a field of its own, instead of the one field named key."`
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
	Files         []string `arg:"" name:"file" optional:"" sep:"none" help:"CSV, TSV, JSON, log or Parquet files, which may be compressed with gzip or zstd. They are read one after another. Default, or -: standard input."`
	fieldFlags    `embed:""`
	Arrival       string   `group:"Events" placeholder:"COL" help:"The column with the time at which each event arrived. Events are processed in that order, and ties in file order. Default: file order."`
	ArrivalFormat string   `group:"Events" placeholder:"F" help:"The format of the --arrival column. It takes the same values as --time-format."`
	Format        string   `group:"Input files" placeholder:"F" help:"The input format: csv, tsv, jsonl or parquet, or one of the log formats combined (Apache, nginx), logfmt, syslog and w3c (IIS, CloudFront, Zeek). Default: inferred from the content, except that a log format must be named."`
	Pattern       string   `group:"Input files" placeholder:"REGEX" help:"Read any other log with a regular expression. Its named groups, such as (?P<time>\\S+), become the columns."`
	Unnest        string   `group:"Input files" placeholder:"PATH" help:"Read each element of the JSON array at this path as a record."`
	Separator     string   `group:"Input files" placeholder:"C" help:"The character between CSV cells, or the word tab. Default: inferred from the header."`
	Encoding      string   `group:"Input files" placeholder:"E" help:"The text encoding, such as windows-1252, shift_jis or utf-16le. Default: UTF-8, or UTF-16 if the file starts with its byte order mark."`
	Header        []string `group:"Input files" placeholder:"NAME" help:"The column names, separated by commas, for a CSV file that has no header line."`
}

func (f *inputFlags) options(j *job.Job) record.Options {
	o := f.fieldFlags.options(j)
	o.Arrival, o.ArrivalFormat = f.Arrival, f.ArrivalFormat
	o.Format, o.Separator, o.Encoding, o.Header = f.Format, f.Separator, f.Encoding, f.Header
	o.Pattern, o.Unnest = f.Pattern, f.Unnest
	return o
}

// name returns the input's name for the title of a report.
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
	Window             []string `group:"Job" placeholder:"DEF" sep:"none" help:"A window definition, such as 5m, tumbling:1d-8h (with an offset), sliding:1h/10s (size/slide), cumulative:1d/1h, session:30s (the gap), session:30s/1h (at most 1h long), trailing:10m, calendar:day+6h@Europe/Paris or count:100/10. Repeat the flag to compute several in one pass."`
	Agg                []string `group:"Job" placeholder:"LIST" sep:"none" help:"The aggregates to compute, such as count,sum,p99 or 'sum(fare) as takings,argmax(fare,zone)'. The other functions are min, max, range, mean, variance, stddev, variance_pop, stddev_pop, first, last, collect, argmin, median, tdigest_p99, gk_p99, distinct, approx_distinct, union, bit_or, bit_and, top3, top3_counts, weighted_mean(x,w), increase, rate, integral, time_weighted_mean, ewma(x,30s) and histogram(x,10,100). Default: count."`
	Value              string   `group:"Job" placeholder:"COL" help:"The column for aggregates that name none, so that '--agg sum --value fare' means sum(fare)."`
	Until              string   `group:"Job" placeholder:"EXPR" help:"Also end a session at an event for which this expression is true, such as 'event == \"logout\"'."`
	Gap                string   `group:"Job" placeholder:"COL" help:"The column with a session gap for each event, in seconds or as a duration such as 5m. If the cell is empty, the gap in --window applies."`
	Dedupe             string   `group:"Job" placeholder:"COL" help:"The column with each event's ID. An event is ignored if an earlier one had the same key and ID."`
	Closed             string   `group:"Job" placeholder:"SIDE" help:"Which edge a window includes: left or right. With right, an event exactly on an edge belongs to the window that ends there. Default: left."`
	Lateness           duration `group:"Late events" placeholder:"D" help:"How long after its end, in event time, a window still accepts late events and emits corrections. It may be 'forever'. Default: 0."`
	EvictAfter         duration `group:"Job" placeholder:"D" help:"After this much event time without an event, forget a key's position in its count windows, and its last value for series functions such as increase. With --per-key, also complete a key's windows and forget the key after this long by the clock. Default: never."`
	MaxKeys            int      `group:"Limits" placeholder:"N" help:"The maximum number of keys in memory. Default: 50000000."`
	MaxSlices          int      `group:"Limits" placeholder:"N" help:"The maximum number of slices in memory. A slice is the time between two neighbouring window edges. Default: 200000000."`
	MaxWindowsPerEvent int      `group:"Limits" placeholder:"N" help:"The maximum number of overlapping windows of one definition. Default: 10000000."`
}

// job completes spec from these flags, and parses it. The caller sets the parts that only some commands have.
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
	Delay           *duration `group:"Late events" placeholder:"D" help:"Keep the watermark this far behind the newest timestamp. Default: the watermark moves only at the end of the input."`
	Watermark       string    `group:"Late events" placeholder:"S" help:"A watermark strategy, instead of --delay. With adaptive:p99, the delay follows that percentile of how far out of order recent events were. With adaptive:p99/1s..1m, it also stays within those bounds. With lag:5s, the watermark is this machine's clock minus 5s."`
	PerKey          bool      `group:"Late events" help:"Give each key its own watermark, for devices that do not share a clock. Each key gets the rows that it would get if it were the only key."`
	SourceIdle      duration  `group:"Late events" placeholder:"D" help:"Stop waiting for a --source that has sent nothing for this long. Default: wait forever."`
	MaxAhead        *duration `group:"Late events" placeholder:"D" help:"Protect against wrong clocks: a timestamp this far ahead of the stream does not move the watermark until later events confirm it. 0 turns the check off. Default: ten times the usual step between timestamps, and at least 10m."`
	MaxAheadOfClock duration  `group:"Late events" placeholder:"D" help:"Reject an event whose timestamp is this far ahead of its --arrival time or, without --arrival, of this machine's clock."`
}

// alertFlags say when a silent key is reported.
type alertFlags struct {
	AlertAfter duration `group:"Output" placeholder:"D" help:"Emit a row of the kind 'silence' when no event has arrived for a key for this long. The events' timestamps play no part."`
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

// streamFlags describe the job of run and of the workers. Each command sets the variable max_empty. The workers'
// is lower, since they keep their rows in memory until they commit.
type streamFlags struct {
	jobFlags       `embed:""`
	watermarkFlags `embed:""`
	alertFlags     `embed:""`
	keyFlags       `embed:""`

	ZoneColumn   string   `group:"Job" placeholder:"COL" help:"The column with each event's time zone, such as Asia/Tokyo or +05:30. Calendar windows that name no zone use it."`
	Idle         duration `group:"Late events" placeholder:"D" help:"Once a pipe or a partition has been quiet for this long, advance its event time with the clock, so that its last windows complete. With --per-key, emit a quiet key's open windows as early rows instead."`
	Having       string   `group:"Output" placeholder:"EXPR" help:"Emit only the rows whose aggregates meet this condition, such as 'count >= 10 && errors > 0.05'. If a correction no longer meets it, the row is retracted."`
	Final        bool     `group:"Output" help:"Emit each window only once, with its final value, when it expires."`
	Empty        bool     `group:"Output" help:"Also emit the empty windows between a key's first and last event."`
	Fill         string   `group:"Output" placeholder:"HOW" help:"What replaces the null aggregates of an empty window: previous, linear or a number. Implies --empty."`
	Silent       duration `group:"Output" placeholder:"D" help:"Keep emitting a key's empty windows for this long after its last event. Implies --empty."`
	Early        duration `group:"Output" placeholder:"D" help:"Emit the values so far of open windows, at this interval by the clock."`
	EarlyChanged bool     `group:"Output" help:"With --early, emit only the windows that have had an event since their last early row."`
	CorrectEvery duration `group:"Late events" placeholder:"D" help:"Combine a window's corrections, and emit them at most this often by the clock, and always before the window expires. Default: one correction for each late event."`
	MaxEmpty     int      `group:"Limits" placeholder:"N" default:"${max_empty}" help:"The maximum number of consecutive empty windows that --empty emits. Default: ${default}."`
}

func (f *streamFlags) pacing() flow.Pacing {
	return flow.Pacing{Early: time.Duration(f.Early), EarlyChanged: f.EarlyChanged, CorrectEvery: time.Duration(f.CorrectEvery), AlertAfter: time.Duration(f.AlertAfter)}
}

// having returns nil without --having.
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
		return nil, watermark.Config{}, usageError(errors.New("give --per-key or --source, not both: with --per-key no key waits for another, so there is no slowest source to follow"))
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
	Output string `group:"Output" placeholder:"F" enum:"table,csv,jsonl," default:"" help:"The format of the rows: table, csv or jsonl. Default: table on a terminal, and jsonl elsewhere."`
}

// duration is a flag for a duration that is not negative. It also accepts the units d and w, and "forever".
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
