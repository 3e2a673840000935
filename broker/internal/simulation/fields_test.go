package simulation

import (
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

// A dump is the saved fields of a cluster, as lines of text.
type dump struct {
	lines []string
	// used gathers the fields that have been seen with a value other than zero.
	used map[string]bool
}

// dumpState must be called in a step of r.
func dumpState(r *core.Runner, used map[string]bool) []string {
	d := dump{used: used}
	d.add("", reflect.ValueOf(r), false)
	return d.lines
}

// add shows v. Within a whole value, it shows every field.
func (d *dump) add(path string, v reflect.Value, whole bool) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		d.lines = append(d.lines, path+" = "+v.Interface().(time.Time).UTC().Format(time.RFC3339Nano))
	case kind == reflect.Pointer:
		if !v.IsNil() {
			d.add(path, v.Elem(), whole)
		}
	case kind == reflect.Struct:
		d.addStruct(path, v, whole)
	case kind == reflect.Map:
		from := len(d.lines)
		for key, value := range v.Seq2() {
			d.add(fmt.Sprintf("%s[%v]", path, key), value, whole)
		}
		slices.Sort(d.lines[from:])
	case (kind == reflect.Slice || kind == reflect.Array) && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			d.add(path+"["+strconv.Itoa(i)+"]", v.Index(i), whole)
		}
	case kind == reflect.Slice:
		d.lines = append(d.lines, path+" = "+string(v.Bytes()))
	case v.CanInt(): // most values, for which fmt is slow
		d.lines = append(d.lines, path+" = "+strconv.FormatInt(v.Int(), 10))
	default:
		d.lines = append(d.lines, path+" = "+fmt.Sprint(v))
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

func (d *dump) addStruct(path string, v reflect.Value, whole bool) {
	if !v.CanAddr() {
		copied := reflect.New(v.Type()).Elem()
		copied.Set(v)
		v = copied
	}
	for i, f := range fieldsOf(v.Type()) {
		name, fate := f.name, f.fate
		if whole {
			fate = "whole"
		}
		if fate == "transient" {
			continue
		}
		field := reflect.NewAt(f.Type, unsafe.Pointer(v.Field(i).UnsafeAddr())).Elem() // lets a private field be read
		if !d.used[name] && !field.IsZero() {
			d.used[name] = true
		}
		switch name {
		case "log.snapshot.producers", "acl.Authorizer.prefixed": // their order means nothing
			d.addUnordered(path+"."+f.Name, field)
		case "acl.Authorizer.literal":
			from := len(d.lines)
			for _, bindings := range field.Seq2() {
				d.addUnordered(path+"."+f.Name, bindings)
			}
			slices.Sort(d.lines[from:])
		case "log.producer.window": // the rest is left over from an earlier epoch
			d.add(path+".window", field.Slice(0, int(v.FieldByName("sent").Int())), false)
		case "log.savedProducer.last":
			if v.FieldByName("sent").Int() > 0 {
				d.add(path+".last", field, false)
			}
		case "log.producerState.sent": // shown by the two above
		default:
			d.add(path+"."+f.Name, field, fate == "whole")
		}
	}
}

func (d *dump) addUnordered(path string, list reflect.Value) {
	from := len(d.lines)
	for i := range list.Len() {
		item := dump{used: d.used}
		item.add("", list.Index(i), false)
		d.lines = append(d.lines, path+"[] "+strings.Join(item.lines, " "))
	}
	slices.Sort(d.lines[from:])
}

// firstDifference returns nothing for equal dumps.
func firstDifference(before, after []string) string {
	for i := range max(len(before), len(after)) {
		if i >= min(len(before), len(after)) || before[i] != after[i] {
			return fmt.Sprintf("%q became %q", before[min(i, len(before)):min(i+1, len(before))], after[min(i, len(after)):min(i+1, len(after))])
		}
	}
	return ""
}
