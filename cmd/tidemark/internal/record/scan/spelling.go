package scan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// spelling says how a wanted name is written in a JSON input. It is decided once for the whole
// input: if some records have "T" and others only "t", the latter lack the field T.
type spelling int

// Checkpoints store these values.
const (
	unseen spelling = iota
	loose           // in another case, or with spaces round it
	exact
)

// aim tells the walker which names to look for.
func (j *jsonScanner) aim() {
	w := &j.walker
	w.targets, j.settled = w.targets[:0], true
	for i, name := range j.cfg.Names {
		w.targets = append(w.targets, target{hit: hitIndex(i, false), path: name})
		if j.spellings[i] == exact {
			continue
		}
		if j.settled = false; !j.cfg.ExactNames {
			w.targets = append(w.targets, target{hit: hitIndex(i, true), path: fold(name), loose: true})
		}
	}
}

// learnSpellings notes which of the wanted names the record just walked has.
func (j *jsonScanner) learnSpellings(row *Row) error {
	first := j.firstRecord == nil
	if first {
		j.firstRecord = bytes.Clone(row.Text)
	}
	for i, name := range j.cfg.Names {
		switch was := j.spellings[i]; {
		case name == "":
			row.Line = 0 // the error is not about this line
			return noColumn(name, pathsOf(row.Text))
		case was != exact && j.walker.hits[hitIndex(i, false)].kind != Absent:
			if was == loose && !j.probing {
				return fmt.Errorf("%w %q was in the earlier records, so one in another case was read for it; give --exact-names", ErrNoColumn, name)
			}
			j.spellings[i] = exact
			j.aim()
		case was == unseen && j.walker.hits[hitIndex(i, true)].kind != Absent:
			j.spellings[i] = loose
		case was == unseen && first && !j.probing && !j.cfg.MayLack:
			j.warn(row.Line, fmt.Sprintf("in this record there is %v", noColumn(name, pathsOf(row.Text))))
		}
	}
	return nil
}

// resolveNames reads ahead in a file until every name has been seen as it is spelled.
func (j *jsonScanner) resolveNames() error {
	start := j.Cursor()
	if err := j.probe(j); err != nil {
		return err
	}
	return j.moveTo(start)
}

// probe reads records from through, which feeds j, until every spelling is exact or the input ends.
func (j *jsonScanner) probe(through Scanner) error {
	row := Row{Fields: make([]Field, len(j.cfg.Names))}
	j.probing = true
	for !j.settled {
		err := through.Next(&row)
		if _, lacks := errors.AsType[*Lack](err); errors.Is(err, ErrNoColumn) && (!lacks || !j.cfg.MayLack) {
			return err
		} else if err != nil {
			break // any other error recurs when the file is read for real
		}
	}
	j.probing, j.inArray = false, false
	return nil //nolint:nilerr // it comes again
}

// pathsOf lists the fields of a record.
func pathsOf(record []byte) []string {
	const deepest = 6
	var paths []string
	var list func(prefix string, text []byte, depth int) bool
	list = func(prefix string, text []byte, depth int) bool {
		var object map[string]json.RawMessage
		var items []json.RawMessage
		if depth == 0 && json.Unmarshal(text, &items) == nil {
			for i := range items {
				paths = append(paths, strconv.Itoa(i))
			}
		}
		if held := ""; json.Unmarshal(text, &held) == nil {
			text = []byte(held)
		}
		if depth == deepest || json.Unmarshal(text, &object) != nil {
			return false
		}
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if !list(prefix+name+".", object[name], depth+1) {
				paths = append(paths, prefix+name)
			}
		}
		return len(object) > 0
	}
	// encoding/json knows neither NaN nor Infinity.
	for _, word := range []string{"NaN", "Infinity"} {
		record = bytes.ReplaceAll(record, []byte(word), []byte("0"))
	}
	list("", record, 0)
	return paths
}
