package record

import (
	"errors"
	"io"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
)

// settle reads ahead for a row that clears up an ambiguous one, and then goes
// back, so that the next row is that one again. It returns bad if no row does.
func (r *Reader) settle(bad *Error) error {
	d, ok := errors.AsType[*doubt](bad)
	if !ok {
		return bad
	}
	back := r.scanner.Before(&r.row)
	if err := r.scanner.MoveTo(back); err != nil {
		return err
	}
	if d.hasty && r.buf.Live() {
		d.presume()
		return nil
	}
	r.buf.Hold(back.Offset)
	defer r.buf.Release()
	if r.buf.Live() {
		r.warn(&Error{Line: bad.Line, Column: bad.Column, Content: bad.Content}, "waiting for a row that settles this, as it is "+d.Error())
	}
	settled, err := r.lookAhead(d)
	switch {
	case err != nil:
		return err
	case !settled && d.presume == nil:
		return bad
	}
	if err := r.scanner.MoveTo(back); err != nil || settled {
		return err
	}
	// A presumption warns about the row in doubt, so that must be the current one.
	if err := r.scanner.Next(&r.row); err != nil {
		return err
	}
	d.presume()
	return r.scanner.MoveTo(back)
}

func (r *Reader) lookAhead(d *doubt) (settled bool, err error) {
	row, blanked := &r.row, r.blanked
	defer func() { r.blanked = blanked }() // these rows come again
	for r.ctx.Err() == nil {
		err := r.scanner.Next(row)
		switch {
		case errors.Is(err, io.EOF) || r.buf.Overheld():
			return false, nil
		case err != nil:
			return false, &Error{File: r.file, Line: row.Line, Err: err}
		case row.Fault == nil && d.learn(r.supplied()):
			return true, nil
		}
	}
	return false, nil
}

// supplied returns the fields of r.row, with those that cannot be computed missing.
func (r *Reader) supplied() []scan.Field {
	r.forgetRow()
	for field := range r.row.Fields {
		if r.supply(field) != nil {
			r.row.Fields[field] = scan.Field{}
		}
	}
	return r.row.Fields
}
