package record

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/intake"
	"github.com/tidemark/tidemark/internal/spec/number"
	"github.com/tidemark/tidemark/internal/spec/stamp"
)

// The limits that apply where Options give none.
const (
	DefaultMaxLine  = 16 << 20
	DefaultMaxDepth = 200
)

// deepestAllowed keeps the stack of the JSON scanner small.
const deepestAllowed = 10_000

// Options say what to read, and how. Most fields hold the command's flag of the same name, as it
// was typed. Time is required. Any other field that is zero is inferred from the input, or not
// used.
type Options struct {
	Time, Arrival string
	Keys          []string
	Source        string
	ZoneColumn    string
	Columns       []cell.Column
	// Zone is the time zone of timestamps that have none. The default is UTC.
	Zone *time.Location
	// KeepRaw enables [Batch.Raw], and KeepPositions enables [Batch.Position].
	KeepRaw, KeepPositions bool

	Lets, Where               []string
	NullBad                   bool
	Year                      int
	Format, Pattern, Unnest   string
	TimeFormat, ArrivalFormat string
	DateOrder                 string
	Decimal                   string
	Separator                 string
	Encoding                  string
	Header                    []string
	Null                      []string
	ExactNames                bool
	MaxLine, MaxDepth         int
}

var (
	formats = map[string]scan.Format{
		"": scan.Detect, "auto": scan.Detect, "csv": scan.CSV, "tsv": scan.CSV, "jsonl": scan.JSON, "ndjson": scan.JSON, "json": scan.JSON,
		"combined": scan.Combined, "logfmt": scan.Logfmt, "syslog": scan.Syslog, "w3c": scan.W3C, "parquet": scan.Parquet,
	}
	dateOrders  = map[string]stamp.Order{"": stamp.UnknownOrder, "dmy": stamp.DMY, "mdy": stamp.MDY, "ymd": stamp.YMD}
	marks       = map[string]number.Mark{"": 0, "point": number.Point, ".": number.Point, "comma": number.Comma, ",": number.Comma}
	utf32Orders = map[string]utf32.Endianness{"utf-32": utf32.LittleEndian, "utf-32le": utf32.LittleEndian, "utf-32be": utf32.BigEndian}
	separators  = map[string]string{"tab": "\t", `\t`: "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
)

func badOption(flag, value, want string) error {
	return fmt.Errorf("%w %s %q: %s", ErrOption, flag, value, want)
}

func choose[T any](flag, value string, choices map[string]T, want string) (T, error) {
	choice, ok := choices[strings.ToLower(value)]
	if !ok {
		return choice, badOption(flag, value, "want "+want)
	}
	return choice, nil
}

func (o *Options) sourceConfig() (cfg intake.Config, err error) {
	if cfg.MaxRecord = cmp.Or(o.MaxLine, DefaultMaxLine); cfg.MaxRecord < 0 {
		return cfg, badOption("--max-line", fmt.Sprint(o.MaxLine), "want a number of bytes")
	}
	if order, isUTF32 := utf32Orders[strings.ToLower(o.Encoding)]; isUTF32 { // its byte order mark would be mistaken for that of UTF-16
		cfg.Encoding, cfg.OwnMark = utf32.UTF32(order, utf32.UseBOM), true
	} else if o.Encoding != "" && !strings.EqualFold(o.Encoding, "utf-8") { // a UTF-8 decoder would hide invalid bytes
		if cfg.Encoding, err = htmlindex.Get(strings.Replace(o.Encoding, "latin-", "latin", 1)); err != nil {
			return cfg, badOption("--encoding", o.Encoding, "want a name such as utf-8, utf-16le, windows-1250 or shift_jis")
		}
	}
	return cfg, nil
}

func (o *Options) scanConfig(c *converter, scanned []*column) (cfg scan.Config, err error) {
	cfg = scan.Config{
		Header: o.Header, Unnest: o.Unnest, KeepRaw: o.KeepRaw, ExactNames: o.ExactNames, MaxDepth: cmp.Or(o.MaxDepth, DefaultMaxDepth), Warn: c.warnAtLine,
		Footer: func(line int64, text []byte) {
			c.remark(&Error{Line: line, Content: excerpt(text)}, "skipped, as a total or a note under the table")
		},
	}
	for _, col := range scanned {
		cfg.Names, cfg.Times = append(cfg.Names, col.name), append(cfg.Times, !col.asText)
	}
	if len(scanned) == 0 {
		return cfg, fmt.Errorf("%w: the job reads no column of the input", ErrOption)
	}
	if cfg.MaxDepth < 0 || cfg.MaxDepth > deepestAllowed {
		return cfg, badOption("--max-depth", fmt.Sprint(o.MaxDepth), fmt.Sprintf("want 1 to %d", deepestAllowed))
	}
	if slices.Contains(cfg.Names[1:], "") || slices.Contains(o.Keys, "") {
		return cfg, fmt.Errorf("%w: the name of a column is empty", ErrOption)
	}
	if err = o.chooseFormat(&cfg); err != nil {
		return cfg, err
	}
	switch separator := cmp.Or(separators[o.Separator], o.Separator); {
	case len(separator) == 1 && scan.CanSeparate(separator[0]):
		cfg.Separator = separator[0]
	case separator != "":
		return cfg, badOption("--separator", o.Separator, "want tab, or one ASCII character other than a quote")
	case strings.EqualFold(o.Format, "tsv"):
		cfg.Separator = '\t'
	}
	return cfg, nil
}

func (o *Options) chooseFormat(cfg *scan.Config) (err error) {
	if cfg.Format, err = choose("--format", o.Format, formats, "csv, tsv, jsonl, parquet, combined, logfmt, syslog or w3c"); err != nil {
		return err
	}
	switch {
	case o.Unnest != "" && (o.Pattern != "" || cfg.Format != scan.Detect && cfg.Format != scan.JSON):
		return badOption("--unnest", o.Unnest, "it is for JSON input only")
	case o.Pattern == "":
		return nil
	case cfg.Format != scan.Detect:
		return badOption("--pattern", o.Pattern, "it is a format itself, so it cannot go with --format")
	}
	if cfg.Pattern, err = regexp.Compile(o.Pattern); err != nil {
		return badOption("--pattern", o.Pattern, err.Error())
	}
	if cfg.Format = scan.Pattern; strings.Join(cfg.Pattern.SubexpNames(), "") == "" {
		return badOption("--pattern", o.Pattern, `it needs a named group for each column, such as (?P<time>\S+)`)
	}
	return nil
}

// Order returns the order of day and month that --date-order names, if it is valid.
func Order(flag string) stamp.Order { return dateOrders[strings.ToLower(flag)] }
