package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/expression"
	"github.com/tidemark/tidemark/internal/spec/number"
	"github.com/tidemark/tidemark/internal/spec/stamp"
)

// column is a column of the input, or one defined by --let. All its uses share one type and one set
// of inferred formats.
type column struct {
	columnID
	field    int       // its index in a block, unless it is computed
	computed *computed // nil unless it is a --let

	// numeric is true if the job does arithmetic on the column, and asText if the job uses it as
	// anything but a time.
	numeric, asText bool
	mark            number.Mark // the decimal mark; 0 until it is known
	times           *timeReader // nil unless it is read as a time
}

// columnID distinguishes a --let from a column or an earlier --let of the same name.
type columnID struct {
	name string
	let  int // its index in Options.Lets, or -1
}

// planner works out which columns a job reads, and how.
type planner struct {
	*converter
	options *Options
	// earlier is the result of the first planning pass, or nil during that pass. It gives each
	// column's type across all its uses.
	earlier *converter
	order   stamp.Order
	err     error
}

// newConverter plans a job's columns. supplies, which may be nil, reports whether a column comes
// from broker metadata and not from the record.
func newConverter(o *Options, supplies func(name string) bool) (c *converter, err error) {
	for range 2 {
		p := planner{converter: &converter{zone: cmp.Or(o.Zone, time.UTC), nullBad: o.NullBad}, options: o, earlier: c}
		if p.plan(); p.err != nil {
			return nil, p.err
		}
		c = p.converter
	}
	for _, supplied := range []bool{false, true} {
		for _, col := range c.columns {
			if col.computed == nil && supplied == (supplies != nil && supplies(col.name)) {
				col.field, c.read = len(c.read), append(c.read, col)
			}
		}
	}
	return c, nil
}

func (p *planner) check(err error) { p.err = cmp.Or(p.err, err) }

func (p *planner) plan() {
	o, all := p.options, len(p.options.Lets)
	var err error
	p.givenMark, err = choose("--decimal", o.Decimal, marks, "point or comma")
	p.check(err)
	p.order, err = choose("--date-order", o.DateOrder, dateOrders, "dmy, mdy or ymd")
	p.check(err)
	p.checkLets()
	if p.err != nil {
		return
	}
	p.times = append(p.times, p.timeReader(p.column(o.Time, all), "--time-format", o.TimeFormat))
	if o.Arrival != "" {
		p.times = append(p.times, p.timeReader(p.column(o.Arrival, all), "--arrival-format", o.ArrivalFormat))
	}
	for _, name := range o.Keys {
		p.keys.columns = append(p.keys.columns, p.textColumn(name))
	}
	for _, wanted := range o.Columns {
		p.values = append(p.values, p.valueReader(p.column(wanted.Name, all), wanted))
	}
	if o.Source != "" {
		p.source.columns = append(p.source.columns, p.textColumn(o.Source))
	}
	if o.ZoneColumn != "" {
		p.zoneColumn = p.textColumn(o.ZoneColumn)
	}
	for _, text := range o.Where {
		p.conditions = append(p.conditions, p.compile(expression.CompileCondition, "--where", text, all))
	}
}

func cutLet(let string) (name, text string, ok bool) {
	name, text, ok = strings.Cut(let, "=")
	return strings.TrimSpace(name), text, ok && strings.TrimSpace(name) != "" && !strings.HasPrefix(text, "=") && !strings.ContainsAny(name, "<>!")
}

// checkLets compiles every --let to find its errors. The real plan compiles only those that the job
// uses.
func (p *planner) checkLets() {
	trial := planner{converter: &converter{zone: p.zone}, options: p.options, order: p.order}
	for i, let := range p.options.Lets {
		name, _, ok := cutLet(let)
		if !ok {
			p.check(badOption("--let", let, "want NAME=EXPR, such as 'failed=status >= 500'"))
			return
		}
		trial.column(name, i+1)
		p.check(trial.err)
	}
}

// column returns the column that a name refers to, when the first scope lets are visible.
func (p *planner) column(name string, scope int) *column {
	id, text := columnID{name, -1}, ""
	for i, let := range p.options.Lets[:scope] {
		if own, ownText, _ := cutLet(let); own == name {
			id.let, text = i, ownText
		}
	}
	if col := p.find(id); col != nil {
		return col
	}
	col := &column{columnID: id, mark: p.givenMark}
	if p.columns = append(p.columns, col); id.let >= 0 {
		col.computed = &computed{Expression: p.compile(expression.Compile, "--let "+name, text, id.let)}
	}
	return col
}

func (c *converter) find(id columnID) *column {
	if c == nil {
		return nil
	} else if i := slices.IndexFunc(c.columns, func(col *column) bool { return col.columnID == id }); i >= 0 {
		return c.columns[i]
	}
	return nil
}

func (p *planner) textColumn(name string) *column {
	col := p.column(name, len(p.options.Lets))
	col.asText = true
	return col
}

// typeOf returns the type that the whole job gives a column.
func (p *planner) typeOf(col *column) expression.Type {
	switch whole := cmp.Or(p.earlier.find(col.columnID), col); {
	case whole.times != nil, col.computed != nil && col.computed.Expression != nil && col.computed.Type == expression.Time:
		return expression.Time
	case whole.numeric:
		return expression.Number
	}
	return expression.Open
}

func (p *planner) compile(compile func(string, expression.Scope) (*expression.Expression, error), flag, text string, scope int) *expression.Expression {
	c := p.converter
	e, err := compile(text, expression.Scope{
		Zone: p.zone, ReadTime: stamp.Alone(p.zone, p.order),
		TypeOf:   func(name string) expression.Type { return p.typeOf(p.column(name, scope)) },
		Column:   func(name string, as expression.Type) expression.Values { return p.operand(p.column(name, scope), as) },
		Entries:  func(name string) func() cell.Entries { return c.entries(p.column(name, scope)) },
		Troubled: func() bool { return c.troubled || c.question != nil || c.surveying },
		Fail: func(row uint8, err error) {
			c.fail(row, c.rowError(row, fmt.Errorf("%s %w", flag, err)))
		},
	})
	if err != nil {
		p.check(fmt.Errorf("%w %s %w", ErrOption, flag, err))
	}
	return e
}

// operand returns a function that reads a column for an expression.
func (p *planner) operand(col *column, as expression.Type) expression.Values {
	wanted := cell.Column{Computed: as == expression.NumberOrText}
	switch as {
	case expression.Time:
		return p.timeReader(col, "date(text, layout)", "").operand
	case expression.Number:
		wanted.Type = cell.Number
	case expression.Text:
		wanted.Type = cell.Written
	default:
	}
	v, out := p.valueReader(col, wanted), new(expression.Vector)
	v.borrows = true
	return func(rows []uint8) *expression.Vector {
		v.read(rows, out[:], 1, 0)
		return out
	}
}

// entries returns a function that gives a column's dictionary for the current block.
func (c *converter) entries(col *column) func() cell.Entries {
	if col.computed != nil {
		return func() cell.Entries { return cell.Entries{} }
	}
	return func() cell.Entries { return c.block.Entries(col.field) }
}

// computed holds the values of a --let for the current block. They are stored as fields, like those
// of the input, so that a --let can be a time, a key or a value.
type computed struct {
	*expression.Expression
	fields scan.Fields
	done   rowSet
}

// rowSet marks the rows of a block that need no more work.
type rowSet struct {
	has  [scan.BlockRows]bool
	used bool
	room [scan.BlockRows]uint8
}

func (s *rowSet) reset(size int) {
	clear(s.has[:size])
	s.used = false
}

// others returns the rows that are not in s. The caller must then mark them in s.has.
func (s *rowSet) others(rows []uint8) []uint8 {
	if !s.used {
		s.used = true
		return rows
	}
	others := s.room[:0]
	for _, row := range rows {
		if !s.has[row] {
			others = append(others, row)
		}
	}
	return others
}

// fields returns a column's fields for the given rows. A --let is computed only for the rows that
// need it.
func (c *converter) fields(col *column, rows []uint8) *scan.Fields {
	let := col.computed
	if let == nil {
		return c.block.Column(col.field, rows)
	}
	rows = let.done.others(rows)
	values := let.Values(rows)
	for _, row := range rows {
		if f, value := &let.fields[row], &values[row]; value.Kind <= cell.Float {
			f.Text, f.Kind, f.Bits = nil, kindsOfFields[value.Kind], value.Uint()
		} else {
			setField(f, value)
		}
		let.done.has[row] = c.faults[row] == nil // recompute a row that failed, so that each use sees the error
	}
	return &let.fields
}

var kindsOfFields = [...]scan.Kind{cell.Null: scan.Null, cell.Int: scan.Int, cell.Float: scan.Float, cell.Instant: scan.Instant}

func setField(f *scan.Field, value *cell.Cell) {
	switch value.Kind {
	case cell.Text:
		*f = scan.Field{Kind: scan.Literal, Text: borrowedBytes(value.Text())}
	case cell.Uint:
		*f = scan.Field{Kind: scan.Number, Text: fmt.Append(nil, value.Uint())}
	case cell.Duration:
		*f = scan.Field{Kind: scan.Float, Bits: cell.OfFloat(time.Duration(value.Int()).Seconds()).Uint()}
	default:
		*f = scan.Field{Kind: kindsOfFields[value.Kind], Bits: value.Uint()}
	}
}
