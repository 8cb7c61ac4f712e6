package record_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// sale is a row of the table that each format spells in its own way. A nil field is missing.
type sale struct {
	At    time.Time `parquet:"t,timestamp(millisecond)" json:"t"`
	Units *int64    `parquet:"units,optional" json:"units"`
	Price *float64  `parquet:"price,optional" json:"price,omitempty"`
	Paid  bool      `parquet:"paid" json:"paid"`
	Shop  string    `parquet:"shop" json:"shop"`
}

var (
	opening = time.Date(2024, time.May, 13, 9, 0, 0, 0, time.UTC)
	athens  = time.FixedZone("", 3*3600)
	shops   = []string{"north", "Süd", "007"}
)

func drawSales(random *rand.Rand) []sale {
	sales := make([]sale, 1+random.IntN(600))
	for i := range sales {
		s := &sales[i]
		*s = sale{At: opening.Add(time.Duration(random.IntN(48)) * time.Hour), Paid: random.IntN(2) == 0, Shop: shops[random.IntN(len(shops))]}
		if i == 0 || random.IntN(5) > 0 {
			s.Units = new(random.Int64N(12))
		}
		if i == 0 || random.IntN(5) > 0 {
			s.Price = new(float64(random.IntN(20)-4) / 4)
		}
	}
	return sales
}

// spelling writes a table as lines of text.
type spelling struct {
	header, line, units, null, mark string
	truths                          map[bool]string
	time                            func(time.Time) string
}

func (p spelling) write(sales []sale) string {
	text := []byte(p.header)
	for _, s := range sales {
		units, price := p.null, p.null
		if s.Units != nil {
			units = fmt.Sprintf(p.units, *s.Units)
		}
		if s.Price != nil {
			price = strings.Replace(strconv.FormatFloat(*s.Price, 'f', 2, 64), ".", p.mark, 1)
		}
		text = fmt.Appendf(text, p.line, p.time(s.At), units, price, p.truths[s.Paid], s.Shop)
	}
	return string(text)
}

func spellingsOf(t *testing.T, sales []sale) map[string]string {
	in := func(zone *time.Location, layout string) func(time.Time) string {
		return func(at time.Time) string { return at.In(zone).Format(layout) }
	}
	millis := func(at time.Time) string { return fmt.Sprint(at.UnixMilli()) }
	words, capitals := map[bool]string{true: "true", false: "false"}, map[bool]string{true: "TRUE", false: "False"}
	texts := map[string]string{}
	for name, p := range map[string]spelling{
		"csv":     {"t,units,price,paid,shop\n", "%s,%s,%s,%s,%s\n", "%d", "", ".", words, in(time.UTC, time.RFC3339)},
		"padded":  {"T,Units,Price,Paid,Shop\r\n", "%s, %s,\"%s\",%s,%s\r\n", "%03d", "NA", ".", capitals, millis},
		"german":  {"t;units;price;paid;shop\n", "%s;%s;%s;%s;%s\n", "%d", "-", ",", map[bool]string{true: "1", false: "0"}, in(athens, "02.01.2006 15:04")},
		"tabs":    {"t\tunits\tprice\tpaid\tshop\n", "%s\t%s\t%s\t%s\t%s\n", "%+d", `\N`, ".", words, in(athens, "Jan 2, 2006 3:04 PM")},
		"strings": {"", `{"t":%q,"units":%q,"price":%q,"paid":%q,"shop":%q}` + "\n", "%02d", "", ".", words, in(time.FixedZone("", -7200), time.RFC1123Z)},
		"logfmt":  {"", "t=%s units=%s price=%s paid=%s shop=%s\n", "%d", "nil", ".", words, millis},
	} {
		texts[name] = p.write(sales)
	}
	var table bytes.Buffer
	require.NoError(t, parquet.Write(&table, sales))
	array, err := json.Marshal(sales)
	require.NoError(t, err)
	texts["parquet"], texts["json"] = table.String(), string(array)
	return texts
}

// term is an expression, and what a naive program makes of it. True and false are 1 and 0, and nil is missing.
type term struct {
	text  string
	value func(*sale) *float64
}

func truth(is bool) *float64 {
	if is {
		return new(1.0)
	}
	return new(0.0)
}

func joinTerms(a term, operator string, b term, apply func(x, y float64) *float64) term {
	return term{"(" + a.text + " " + operator + " " + b.text + ")", func(s *sale) *float64 {
		if x, y := a.value(s), b.value(s); x != nil && y != nil {
			return apply(*x, *y)
		}
		return nil
	}}
}

type terms struct{ *rand.Rand }

func (d terms) number(depth int) term {
	if depth == 0 {
		n := d.IntN(10)
		return []term{
			{fmt.Sprint(n), func(*sale) *float64 { return new(float64(n)) }},
			{"price", func(s *sale) *float64 { return s.Price }},
			{"paid", func(s *sale) *float64 { return truth(s.Paid) }},
			{"units", func(s *sale) *float64 {
				if s.Units == nil {
					return nil
				}
				return new(float64(*s.Units))
			}},
		}[d.IntN(4)]
	}
	a, b, when := d.number(d.IntN(depth)), d.number(depth-1), d.condition(depth-1)
	either := func(first bool, s *sale) *float64 { return map[bool]term{true: a, false: b}[first].value(s) }
	return []term{
		joinTerms(a, "+", b, func(x, y float64) *float64 { return new(x + y) }),
		joinTerms(a, "-", b, func(x, y float64) *float64 { return new(x - y) }),
		joinTerms(a, "*", b, func(x, y float64) *float64 { return new(x * y) }),
		{"max(" + a.text + ", " + b.text + ")", joinTerms(a, "", b, func(x, y float64) *float64 { return new(max(x, y)) }).value},
		{"(" + a.text + " ?? " + b.text + ")", func(s *sale) *float64 { return either(a.value(s) != nil, s) }},
		{"(" + when.text + " ? " + a.text + " : " + b.text + ")", func(s *sale) *float64 { return either(holds(when.value(s)), s) }},
	}[d.IntN(6)]
}

func holds(value *float64) bool { return value != nil && *value != 0 }

func (d terms) condition(depth int) term {
	a, b, shop := d.number(depth), d.number(0), shops[d.IntN(len(shops))]
	if depth == 0 || d.IntN(3) == 0 {
		at := opening.Add(time.Duration(d.IntN(48)) * time.Hour)
		return []term{
			joinTerms(a, "<", b, func(x, y float64) *float64 { return truth(x < y) }),
			joinTerms(a, "==", b, func(x, y float64) *float64 { return truth(x == y) }),
			{"(" + a.text + " in [1, 7, 2.5])", joinTerms(a, "", a, func(x, _ float64) *float64 { return truth(x == 1 || x == 7 || x == 2.5) }).value},
			{"(" + a.text + " != nil)", func(s *sale) *float64 { return truth(a.value(s) != nil) }},
			{fmt.Sprintf("(shop == %q)", shop), func(s *sale) *float64 { return truth(s.Shop == shop) }},
			{fmt.Sprintf("(t >= %q)", at.In(athens).Format(time.DateTime)), func(s *sale) *float64 { return truth(!s.At.Before(at)) }},
		}[d.IntN(6)]
	}
	a, b = d.condition(d.IntN(depth)), d.condition(depth-1)
	logic := func(operator string, deciding float64) term {
		unknownOr := joinTerms(a, operator, b, func(_, y float64) *float64 { return &y })
		return term{unknownOr.text, func(s *sale) *float64 {
			if x, y := a.value(s), b.value(s); x != nil && *x == deciding || y != nil && *y == deciding {
				return &deciding
			}
			return unknownOr.value(s)
		}}
	}
	negated := term{"!" + b.text, joinTerms(b, "", b, func(x, _ float64) *float64 { return truth(x == 0) }).value}
	return []term{logic("&&", 0), logic("or", 1), negated}[d.IntN(3)]
}

func TestEverySpellingOfATableGivesTheSameRowsForAnyExpression(t *testing.T) {
	for seed := range uint64(40) {
		d := terms{rand.New(rand.NewPCG(seed, 1))}
		sales, where, computed := drawSales(d.Rand), d.condition(3), d.number(3)
		var want []string
		for i := range sales {
			if s, value := &sales[i], (cell.Cell{}); holds(where.value(s)) {
				if x := computed.value(s); x != nil {
					value = cell.OfReal(*x)
				}
				want = append(want, s.At.Format(time.RFC3339)+" "+s.Shop+" "+showCell(value))
			}
		}
		for name, text := range spellingsOf(t, sales) {
			// A variable sends the whole expression to expr's machine.
			prefix := []string{"", "let unused = 0; "}[d.IntN(2)]
			o := record.Options{
				Time: "t", Keys: []string{"shop"}, Zone: athens, Format: map[string]string{"logfmt": "logfmt"}[name],
				Where: []string{prefix + where.text}, Lets: []string{"x=" + prefix + "1 * " + computed.text, "all=units + price + paid"},
				Columns: []cell.Column{{Name: "x", Type: cell.Number}, {Name: "all", Type: cell.Number}},
			}
			var got []string
			r := open(t, strings.NewReader(text), o)
			for b := range r.Batches() {
				for i := range b.Len() {
					e := b.At(i)
					if !e.Filtered {
						got = append(got, showEvent(e, b.Cells(i)[:1]))
					}
				}
			}
			require.NoError(t, r.Err())
			require.Equal(t, want, got, "seed %d, %s, %q, %q", seed, name, o.Where, o.Lets)
		}
	}
}
