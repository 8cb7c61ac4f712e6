package scenario

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/number"
	"github.com/tidemark/tidemark/internal/spec/stamp"
)

// optional reads n, and gives zero for a field that is absent or null.
func optional[T any](n *yaml.Node, read func(*yaml.Node) (T, error)) (value T, err error) {
	if n == nil || isNull(n) {
		return value, nil
	}
	return read(n)
}

// readScalar returns the text as written, so that YAML does not turn 007 into a number or no into
// false.
func readScalar(n *yaml.Node) (string, error) {
	if n.Kind != yaml.ScalarNode {
		return "", errorAt(n, "want a single value, not %s", oneLine(n))
	}
	return n.Value, nil
}

// readList reads a list of texts, or one alone.
func readList(n *yaml.Node) (texts []string, err error) {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	for _, item := range items {
		text, err := readScalar(item)
		if err != nil {
			return nil, fmt.Errorf("%w; a window has no space after its colon", err)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func readBool(n *yaml.Node) (bool, error) {
	switch strings.ToLower(n.Value) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errorAt(n, "want true or false, not %s", oneLine(n))
}

// readName reads the name of an outcome or a kind. last is the highest value of its type.
func readName[T interface {
	~uint8
	fmt.Stringer
}](n *yaml.Node, last T) (T, error) {
	var names []string
	for value := range last + 1 {
		if names = append(names, value.String()); n.Value == value.String() {
			return value, nil
		}
	}
	return 0, errorAt(n, "want one of %s, not %s", strings.Join(names, ", "), oneLine(n))
}

func readDuration(n *yaml.Node) (time.Duration, error) {
	d, err := eventtime.ParseDuration(strings.TrimSpace(n.Value))
	switch {
	case err != nil:
		return 0, errorAt(n, "%w", err)
	case d < 0:
		return 0, errorAt(n, "%s is negative", n.Value)
	}
	return d, nil
}

func readTime(n *yaml.Node) (eventtime.Time, error) {
	text := strings.TrimSpace(n.Value)
	switch text {
	case "-inf", "-.inf":
		return eventtime.MinTime, nil
	case "+inf", "inf", "+.inf", ".inf":
		return eventtime.MaxTime, nil
	}
	if d, err := eventtime.ParseDuration(text); err == nil {
		return eventtime.Time(d), nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return 0, errorAt(n, "the time %s needs a unit, as in %[1]ss or %[1]sms", text)
	}
	parser, err := stamp.New(stamp.Config{Zone: time.UTC, Warn: func(string) {}})
	if err != nil {
		return 0, err
	}
	t, err := parser.Parse([]byte(text))
	if err != nil {
		return 0, errorAt(n, "want a time from 1678 to 2262, such as 90s or 2024-05-01T12:00:00Z, not %s", oneLine(n))
	}
	return t, nil
}

// FormatTime writes a time within a year of the epoch as a duration from it.
func FormatTime(t eventtime.Time) string {
	if d := t.Sub(0); d.Abs() < 365*24*time.Hour {
		return eventtime.FormatDuration(d)
	}
	return t.String()
}

// readCell reads a value as the command reads that column.
func readCell(n *yaml.Node, column cell.Column) (cell.Cell, error) {
	text, err := readScalar(n)
	if err != nil || isNull(n) || text == "" {
		return cell.Cell{}, err
	}
	c, isNumber := parseNumber(text)
	switch reads := column.Type; {
	case reads == cell.Span:
		if !isNumber {
			c = cell.OfText(text)
		}
		if c, err = cell.SpanOf(c); err != nil {
			return c, errorAt(n, "%s is %v", oneLine(n), err)
		}
	case reads == cell.Written, reads == cell.Any && (!isNumber || n.ShortTag() == "!!str" || isLabel(text, c, column)):
		return cell.OfText(text), nil
	case !isNumber:
		return c, errorAt(n, "want a number, such as 1234.5, not %s", oneLine(n))
	case reads == cell.Integer && c.Kind == cell.Float:
		return c, errorAt(n, "want a whole number, not %s", oneLine(n))
	}
	return c, nil
}

// isLabel reports whether text, which parses as the number c, should stay text: a code such as 007,
// or a long id that the job does not compute with.
func isLabel(text string, c cell.Cell, column cell.Column) bool {
	if c.Kind == cell.Int {
		return !number.Unmistakable([]byte(text))
	}
	return !column.Computed && strings.Trim(text, "-0123456789") == ""
}

// parseNumber reads decimals as the command does, so 010 is ten and not eight.
func parseNumber(text string) (cell.Cell, bool) {
	text = strings.TrimSpace(text)
	if special, ok := map[string]float64{".nan": math.NaN(), ".inf": math.Inf(1), "+.inf": math.Inf(1), "-.inf": math.Inf(-1)}[strings.ToLower(text)]; ok {
		return cell.OfFloat(special), true
	}
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0b") || strings.HasPrefix(text, "0o") {
		n, err := strconv.ParseInt(text, 0, 64)
		return cell.OfInt(n), err == nil
	}
	v, ok := number.Parse([]byte(strings.ReplaceAll(text, "_", "")), number.Point)
	ok = ok && !strings.Contains(text, ",") // 1,500 could be 1500 or 1.5
	return cell.OfNumber(v), ok
}
