package codec

import "strings"

// Skip skips one value with the given layout (see Of.Layout), for which the program may no longer have a type.
func (d *Decoder) Skip(layout string) {
	if rest := d.skip(layout, true); rest != "" {
		d.Check(false, "a layout cannot be read")
	}
}

// skip parses the first value's description in layout, and returns the rest of layout. If read is set, it also
// skips that value's bytes.
func (d *Decoder) skip(layout string, read bool) (rest string) {
	if item, ok := strings.CutPrefix(layout, "map"); ok {
		return d.skipList(item, read)
	}
	if item, ok := strings.CutPrefix(layout, "["); ok {
		return strings.TrimPrefix(d.skipList(item, read), "]")
	}
	if rest, ok := strings.CutPrefix(layout, "{"); ok && !strings.HasPrefix(rest, "}") {
		for rest != "" && rest[0] != '}' && d.OK() {
			rest = strings.TrimPrefix(d.skip(rest, read), " ")
		}
		return strings.TrimPrefix(rest, "}")
	}
	name := layout[:strings.IndexAny(layout+" ", " ]}")]
	switch {
	case name == "{": // a struct without fields is stored as a flag
		return d.skip("bool"+strings.TrimPrefix(layout[1:], "}"), read)
	case !d.Check(name != "", "a layout cannot be read") || !read:
	case name == "string" || name == "bytes":
		d.Bytes()
	case strings.HasPrefix(name, "complex"):
		d.Float()
		fallthrough
	case strings.HasPrefix(name, "float"):
		d.Float()
	default:
		d.Uint()
	}
	return layout[len(name):]
}

func (d *Decoder) skipList(item string, read bool) (rest string) {
	if read {
		for n := d.Len(); n > 0 && d.OK(); n-- {
			d.skip(item, true)
		}
	}
	return d.skip(item, false)
}
