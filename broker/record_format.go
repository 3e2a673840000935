package broker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file tells a file of records from one of an application's own JSON, for FormatAuto.

// A seed file has no flag for its format, so the advice has a way that needs none.
const otherLinesAdvice = `to store a line as it is, wrap it as {"value":LINE} or give kafsim produce --format lines`

// lineKind is what one line suggests about its file.
type lineKind int

const (
	plainLine  lineKind = iota
	otherJSON           // an object with no key or value
	ownJSON             // one with a key or a value, and a field that no record has
	recordLine          // a record, or what is meant as one and is to be refused
	brokenLine          // it begins like an object and is not valid JSON
)

// classify also returns, for ownJSON and otherJSON, a field that no record has.
func classify(line []byte) (kind lineKind, foreign string) {
	var o object
	var list []object
	switch {
	case bytes.HasPrefix(line, []byte("[")) && json.Unmarshal(line, &list) == nil:
		i := slices.IndexFunc(list, object.hasContent)
		if i < 0 {
			return plainLine, ""
		}
		o = list[i]
	case !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")):
		return plainLine, ""
	case json.Unmarshal(line, &o) != nil:
		return brokenLine, ""
	}
	beyond := o.fieldsBeyond(o.knownFields())
	switch misspelt := slices.ContainsFunc(beyond, o.misspells); {
	case !o.hasContent() && (len(beyond) == 0 || misspelt):
		return plainLine, ""
	case !o.hasContent():
		return otherJSON, beyond[0]
	case len(beyond) == 0 || misspelt || o.isKcat():
		return recordLine, ""
	}
	return ownJSON, beyond[0]
}

// recordSign returns the index of the line that makes the file one of records, or -1. The first
// object decides, so that a file is read in one way throughout; but broken JSON is never stored.
func (f *RecordFile) recordSign() (int, error) {
	own, field, alike := -1, "", false
	for i, line := range f.Records {
		kind, foreign := classify(line.Value)
		switch {
		case kind >= recordLine && own < 0:
			return i, nil
		case kind == brokenLine:
			_, err := readObject(line.Value, "record")
			return 0, f.Locate(&RecordError{i, fmt.Errorf("%w (%s)", err, otherLinesAdvice)})
		case foreign != "" && own < 0:
			own, field = i, foreign
		}
		alike = alike || kind >= ownJSON
	}
	if alike {
		f.notice("%s:%d has the field %.100q, which no record has, so every line is stored whole, as a value with no key (as --format lines does)", f.name, f.lines[own], field)
	}
	return -1, nil
}

func (f *RecordFile) notice(format string, args ...any) {
	f.Notices = append(slices.Clip(f.Notices), fmt.Sprintf(format, args...))
}

// fieldsBeyond returns, in order, the fields that are not among the known ones.
func (o object) fieldsBeyond(known []string) (names []string) {
	for name := range maps.Keys(o) {
		if !slices.Contains(known, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// misspells reports whether a name is one slip away from a record's field that the object lacks.
func (o object) misspells(name string) bool {
	name = withoutSeparators.Replace(strings.ToLower(name))
	return slices.ContainsFunc(recordFields, func(field string) bool { return o[field] == nil && withinOneSlip(name, strings.ToLower(field)) })
}

// withinOneSlip allows one letter added, dropped, changed, or swapped with the next.
func withinOneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
