package simulation

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/kafsim/kafsim/broker/internal/core"
)

// This file reads a cluster's state by reflection, so that a check of saved state owes nothing to the code that saves.

const fieldsFile = "testdata/fields.txt"

// declared gives each field's fate, such as "saved", by a name such as "log.Log.start".
var declared = sync.OnceValue(func() map[string]string {
	text, err := os.ReadFile(fieldsFile)
	must(err)
	fates := map[string]string{}
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 0 {
			for _, field := range words[2:] {
				fates[words[0]+"."+field] = words[1]
			}
		}
	}
	return fates
})

func ours(t reflect.Type) bool { return strings.HasPrefix(t.PkgPath(), "github.com/kafsim/kafsim/") }

// collectFields adds the fields of t, and of the types that its saved fields lead to.
func collectFields(t reflect.Type, found map[string]bool) {
	switch t.Kind() {
	case reflect.Map:
		collectFields(t.Key(), found)
		collectFields(t.Elem(), found)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		collectFields(t.Elem(), found)
	case reflect.Struct:
		for f := range t.Fields() {
			if name := t.String() + "." + f.Name; ours(t) && !found[name] {
				found[name] = true
				if declared()[name] == "saved" {
					collectFields(f.Type, found)
				}
			}
		}
	}
}

func TestEveryFieldIsSavedOrDeclaredTransient(t *testing.T) {
	found := map[string]bool{}
	collectFields(reflect.TypeFor[core.Runner](), found)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if !slices.Contains([]string{"saved", "whole", "transient"}, declared()[name]) {
			t.Errorf("%s: if it must outlive a process, export and restore it (see core/durable.go); either way, declare it in %s", name, fieldsFile)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declared())) {
		if !found[name] {
			t.Errorf("%s is gone, or no saved field leads to it: delete it from %s", name, fieldsFile)
		}
	}
}

// A dump is the saved fields of a cluster as text, in which each part is name{content}. A part with no content is left out.
type dump struct {
	text []byte
	// used gathers the fields that have been seen with a value other than zero, unless it is nil.
	used map[string]bool
}

// dumpState must be called in a step of r.
func dumpState(r *core.Runner, used map[string]bool) []byte {
	d := dump{text: make([]byte, 0, 128<<10), used: used}
	d.add(reflect.ValueOf(r), false)
	return d.text
}

// part encloses what content adds, under the name that the text has from an index on.
func (d *dump) part(from int, content func()) {
	d.text = append(d.text, '{')
	empty := len(d.text)
	content()
	d.text = append(d.text, '}')
	if len(d.text) == empty+1 {
		d.text = d.text[:from]
	}
}

// add shows v. Within a whole value, it shows every field.
func (d *dump) add(v reflect.Value, whole bool) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		if !v.IsNil() {
			d.add(v.Elem(), whole)
		}
	case kind == reflect.Struct:
		d.addStruct(v, whole)
	case kind == reflect.Map:
		var entries [][]byte
		for key, value := range v.Seq2() {
			entries = append(entries, d.cut(func() {
				from := len(d.text)
				d.text = appendValue(d.text, key)
				d.part(from, func() { d.add(value, whole) })
			}))
		}
		d.addSorted(entries)
	case (kind == reflect.Slice || kind == reflect.Array) && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			from := len(d.text)
			d.text = strconv.AppendInt(d.text, int64(i), 10)
			d.part(from, func() { d.add(v.Index(i), whole) })
		}
	case kind == reflect.Interface:
		d.text = fmt.Append(d.text, v)
	default:
		d.text = appendValue(d.text, v)
	}
}

// cut takes back what content adds, and returns it.
func (d *dump) cut(content func()) []byte {
	from := len(d.text)
	content()
	added := bytes.Clone(d.text[from:])
	d.text = d.text[:from]
	return added
}

func (d *dump) addSorted(items [][]byte) {
	slices.SortFunc(items, bytes.Compare)
	for _, item := range items {
		d.text = append(d.text, item...)
	}
}

type declaredField struct {
	reflect.StructField
	name, fate string
}

var knownFields sync.Map // of []declaredField, by type

func fieldsOf(t reflect.Type) (fields []declaredField) {
	if known, ok := knownFields.Load(t); ok {
		return known.([]declaredField)
	}
	for f := range t.Fields() {
		name := t.String() + "." + f.Name
		fields = append(fields, declaredField{f, name, declared()[name]})
		if !ours(t) {
			fields[len(fields)-1].fate = "whole"
		}
	}
	knownFields.Store(t, fields)
	return fields
}

func (d *dump) addStruct(v reflect.Value, whole bool) {
	if !v.CanAddr() {
		copied := reflect.New(v.Type()).Elem()
		copied.Set(v)
		v = copied
	}
	if v.Type() == reflect.TypeFor[time.Time]() {
		d.text = timeOf(v).UTC().AppendFormat(d.text, time.RFC3339Nano)
		return
	}
	fields := fieldsOf(v.Type())
	for i := range fields {
		f := &fields[i]
		if f.fate == "transient" && !whole {
			continue
		}
		field := v.Field(i)
		if field.Kind() == reflect.Map {
			field = reflect.NewAt(f.Type, unsafe.Pointer(field.UnsafeAddr())).Elem() // lets a private map's values be copied
		}
		if d.used != nil && !d.used[f.name] && !field.IsZero() {
			d.used[f.name] = true
		}
		from := len(d.text)
		d.text = append(d.text, f.Name...)
		d.part(from, func() { d.addField(v, f.name, field, whole || f.fate == "whole") })
	}
}

func (d *dump) addField(owner reflect.Value, name string, field reflect.Value, whole bool) {
	switch name {
	case "log.snapshot.producers", "acl.Authorizer.prefixed": // their order means nothing
		d.addSorted(d.items(field))
	case "acl.Authorizer.literal":
		var all [][]byte
		for _, bindings := range field.Seq2() {
			all = append(all, d.items(bindings)...)
		}
		d.addSorted(all)
	case "log.producer.window": // the rest is left over from an earlier epoch
		d.add(field.Slice(0, int(owner.FieldByName("sent").Int())), false)
	case "log.savedProducer.last":
		if owner.FieldByName("sent").Int() > 0 {
			d.add(field, false)
		}
	case "log.producerState.sent": // shown by the two above
	default:
		d.add(field, whole)
	}
}

func (d *dump) items(list reflect.Value) (items [][]byte) {
	for i := range list.Len() {
		items = append(items, append(d.cut(func() { d.add(list.Index(i), false) }), ';'))
	}
	return items
}

// firstDifference returns nothing for equal dumps.
func firstDifference(before, after []byte) string {
	if bytes.Equal(before, after) {
		return ""
	}
	i := 0
	for i < min(len(before), len(after)) && before[i] == after[i] {
		i++
	}
	return fmt.Sprintf("after %q, %.80q became %.80q", before[max(i-200, 0):i], before[i:], after[i:])
}
