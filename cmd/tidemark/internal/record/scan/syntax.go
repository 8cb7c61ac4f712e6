package scan

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	quotedText = `(?:[^"\\]|\\.)*`
	// client matches a list of addresses, to which each proxy has appended one, and captures the
	// first.
	client = `(?P<host>[^\s,]+)(?:, ?[^\s,]+)*`
)

var (
	// accessLine matches the common and the combined log format, optionally with a virtual host in
	// front and more fields behind. The ident field is nearly always a dash, which distinguishes a
	// virtual host from the client.
	accessLine = regexp.MustCompile(`^(?:(?:\S+:\d+ |[\w.-]*[A-Za-z_][\w.-]* )??` + client + ` (?P<ident>-)|(?:\S+:\d+ )?` + client + ` (?P<ident>\S+))` +
		` (?P<user>[^\[]+) \[(?P<time>[^\]]+)\] ` +
		`"(?P<request>(?P<method>[A-Z_-]+) (?P<path>` + quotedText + `?)(?: (?P<protocol>HTTP/[\d.]+))?|` + quotedText + `)" (?P<status>\d{3}|-) (?P<bytes>\d+|-)` +
		`(?: "(?P<referrer>` + quotedText + `)" "(?P<agent>` + quotedText + `)"(?:\s.*)?|\s+[^"\s].*|\s*)$`)

	// syslogLine matches RFC 5424, and RFC 3164 both as it is sent and as daemons write it to
	// files.
	syslogLine = regexp.MustCompile(`^(?:<(?P<priority>\d{1,3})>1 (?P<time>\S+) (?P<host>\S+) (?P<app>\S+) (?P<pid>\S+) (?P<msgid>\S+)` +
		`(?: (?P<data>-|(?:\[(?:[^\]"]|"` + quotedText + `")*\])+))?(?: \x{feff}?(?P<message>.*))?` +
		`|(?:<(?P<priority>\d{1,3})>)?(?P<time>[A-Z][a-z]{2} +\d{1,2} (?:\d{4} )?\d\d:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\dT\S+) +` +
		`(?:(?P<host>\S*[^\s:]) +)?(?:(?P<app>[^:\[]+)\[(?P<pid>\d+)\](?: \([^)]*\))?: ?|(?P<app>[^\s:]+):(?: |$))?(?P<message>.*))$`)

	escapeInLog = regexp.MustCompile(`\\x[0-9a-fA-F]{2}|\\["\\]`)
)

// pattern is the syntax whose fields are the named groups of a regular expression. Several groups
// may share a name.
type pattern struct {
	line     *regexp.Regexp
	mismatch error
	// dashes is true if a lone dash is a missing value, and escapes if a backslash escapes a quote
	// or a byte.
	dashes, escapes bool

	names  []string
	places []int // of each group among the names, or -1
	fields []Field
}

func newPattern(p pattern) *pattern {
	for _, name := range p.line.SubexpNames() {
		if name != "" && !slices.Contains(p.names, name) {
			p.names = append(p.names, name)
		}
		p.places = append(p.places, slices.Index(p.names, name))
	}
	p.fields = make([]Field, len(p.names))
	return &p
}

func (p *pattern) split(line []byte) ([]string, []Field, error) {
	bounds := p.line.FindSubmatchIndex(line)
	if bounds == nil {
		return nil, nil, p.mismatch
	}
	for i := range p.fields {
		p.fields[i] = Field{Kind: Null}
	}
	for group, place := range p.places {
		if place < 0 || bounds[2*group] < 0 {
			continue
		}
		text := line[bounds[2*group]:bounds[2*group+1]]
		if p.escapes && bytes.IndexByte(text, '\\') >= 0 {
			if plain := escapeInLog.ReplaceAllFunc(text, unescapeInLog); utf8.Valid(plain) { // otherwise it is binary junk, as port scanners send
				text = plain
			}
		}
		p.fields[place] = textField(text, p.dashes)
	}
	return p.names, p.fields, nil
}

func unescapeInLog(escape []byte) []byte {
	if n, err := strconv.ParseUint(string(escape[2:]), 16, 8); err == nil {
		return []byte{byte(n)}
	}
	return escape[1:]
}

func textField(text []byte, dashes bool) Field {
	if dashes && string(text) == "-" {
		return Field{Kind: Null}
	}
	return Field{Text: text, Kind: String}
}

// w3c is the syntax of logs in which a #Fields line names the fields.
type w3c struct {
	directive []byte
	names     []string
	fields    []Field
}

const fieldsDirective = "#fields"

var (
	errNoFields = errors.New("no #Fields line has named the fields yet")
	w3cField    = regexp.MustCompile(`"(?:[^"]|"")*"(?: |$)|[^ ]+`)
)

func (w *w3c) nameFields(directive []byte) {
	if w.directive, w.names = bytes.Clone(directive), nil; len(directive) >= len(fieldsDirective) {
		w.names = strings.Fields(strings.TrimPrefix(string(directive[len(fieldsDirective):]), ":"))
	}
}

func (w *w3c) split(line []byte) ([]string, []Field, error) {
	switch {
	case bytes.EqualFold(line[:min(len(line), len(fieldsDirective))], []byte(fieldsDirective)):
		w.nameFields(line)
		return nil, nil, nil
	case line[0] == '#':
		return nil, nil, nil
	case len(w.names) == 0:
		return nil, nil, errNoFields
	}
	w.fields = w.fields[:0]
	for _, text := range w3cTexts(line) {
		if string(text) == "(empty)" { // Zeek's spelling of an empty value
			text = nil
		}
		w.fields = append(w.fields, textField(text, true))
	}
	if len(w.fields) != len(w.names) {
		return nil, nil, fmt.Errorf("the #Fields line names %d fields, but this one has %d", len(w.names), len(w.fields))
	}
	return w.names, w.fields, nil
}

// w3cTexts splits a line at its tabs or, if it has none, at the spaces outside quotes.
func w3cTexts(line []byte) [][]byte {
	switch {
	case bytes.IndexByte(line, '\t') >= 0:
		return bytes.Split(line, []byte("\t"))
	case bytes.IndexByte(line, '"') < 0:
		return bytes.FieldsFunc(line, func(r rune) bool { return r == ' ' })
	}
	texts := w3cField.FindAll(line, -1)
	for i, text := range texts {
		if text = bytes.TrimSuffix(text, []byte(" ")); len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
			texts[i] = bytes.ReplaceAll(text[1:len(text)-1], []byte(`""`), []byte(`"`))
		}
	}
	return texts
}

// syntaxOf returns the syntax of a log format, or nil for any other format.
func syntaxOf(cfg Config) syntax {
	switch cfg.Format {
	case Combined:
		return newPattern(pattern{line: accessLine, mismatch: errors.New("not a line of an access log"), dashes: true, escapes: true})
	case Syslog:
		return newPattern(pattern{line: syslogLine, mismatch: errors.New("not a line of syslog"), dashes: true})
	case Pattern:
		return newPattern(pattern{line: cfg.Pattern, mismatch: errors.New("the line does not match --pattern")})
	case Logfmt:
		return new(pairs)
	case W3C:
		return new(w3c)
	}
	return nil
}

var likenesses = []struct {
	line   *regexp.Regexp
	advice string
}{
	{accessLine, "this looks like an access log, so try --format combined"},
	{regexp.MustCompile(`^#(?:Software:|Version:|Fields:|separator )`), "this looks like a log that names its fields, so try --format w3c"},
	{regexp.MustCompile(`^[\w.@-]+=(?:"[^"]*"|\S*) +[\w.@-]+=`), "this looks like key=value pairs, so try --format logfmt"},
	{regexp.MustCompile(`^(?:<\d+>|[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d |\d{4}-\d\d-\d\dT\S+ \S+ [^\s\[]+(?:\[\d+\])?: )`), "this looks like syslog, so try --format syslog"},
	{regexp.MustCompile(`^\s*(?:\[\s*(?:\[|$)|\[\s*(?:"|-?[\d.]+\s*,).*\],?\s*$)`), "these look like JSON arrays, whose fields go by position, as in --time 0"},
	{regexp.MustCompile(`\d\d:\d\d:\d\d[^,;|\t]* [^,;|\t]* `), "if this is a log, give --pattern with a named group for each column"},
}

// adviceOn suggests the flags for the format that a line seems to be in, or returns "".
func adviceOn(line []byte) string {
	for _, like := range likenesses {
		if like.line.Match(line) {
			return like.advice
		}
	}
	return ""
}
