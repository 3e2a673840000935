package simulation

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// A describer shows what a coordinator has in memory, by reflection. It runs at every request to a
// group, so it looks each name up once, and writes the names only in a trace.
type describer struct {
	text       []byte
	selections map[string][]selection // by their paths
}

// A selection is some paths of private fields, resolved for one type.
type selection struct {
	of      reflect.Type
	paths   []string
	indexes [][]int
}

func (d *describer) selection(t reflect.Type, paths string) *selection {
	known := d.selections[paths]
	for i := range known {
		if known[i].of == t {
			return &known[i]
		}
	}
	s := selection{of: t, paths: strings.Fields(paths)}
	for _, path := range s.paths {
		var index []int
		within := t
		for name := range strings.SplitSeq(path, ".") {
			if within.Kind() == reflect.Pointer {
				within = within.Elem()
			}
			f, found := within.FieldByName(name)
			if !found {
				panic(within.String() + " has no field " + name)
			}
			index, within = append(index, f.Index...), f.Type
		}
		s.indexes = append(s.indexes, index)
	}
	d.selections[paths] = append(known, s)
	return &s
}

func follow(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		v = reflect.Indirect(v).Field(i)
	}
	return v
}

// at follows a path of private fields.
func (d *describer) at(v reflect.Value, path string) reflect.Value {
	return follow(v, d.selection(v.Type(), path).indexes[0])
}

func (d *describer) add(text string) { d.text = append(d.text, text...) }

func (d *describer) show(v reflect.Value, paths string) {
	s := d.selection(v.Type(), paths)
	for i, index := range s.indexes {
		if *trace {
			d.add(s.paths[i] + "=")
		}
		d.text = appendValue(d.text, follow(v, index))
	}
}

// appendValue shows plain data.
func appendValue(text []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		text = append(text, v.String()...)
	case v.CanInt():
		text = strconv.AppendInt(text, v.Int(), 10)
	case kind == reflect.Bool:
		text = strconv.AppendBool(text, v.Bool())
	case v.CanUint():
		text = strconv.AppendUint(text, v.Uint(), 10)
	case v.CanFloat():
		text = strconv.AppendFloat(text, v.Float(), 'g', -1, 64)
	case kind == reflect.Pointer && v.IsNil():
		text = append(text, "nil"...)
	case kind == reflect.Pointer:
		return appendValue(text, v.Elem())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			text = appendValue(text, v.Field(i))
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		text = append(text, v.Bytes()...)
	case kind == reflect.Map && v.Len() > 0:
		panic("a " + v.Type().String() + " has no order")
	default:
		text = append(text, '[')
		for i := range v.Len() {
			text = appendValue(text, v.Index(i))
		}
		text = append(text, ']')
	}
	return append(text, ' ')
}

func timeOf(v reflect.Value) time.Time { return *(*time.Time)(unsafe.Pointer(v.UnsafeAddr())) }

// transaction shows an old coordinator's id by the transition that it is writing.
func (d *describer) transaction(t reflect.Value, writing, kafka43 bool) {
	m := d.at(t, "metadata")
	if writing {
		m = d.at(t, "pending.next")
	}
	d.add("transaction ")
	d.show(m, "producer state style timeout partitions")
	if kafka43 {
		d.show(m, "previousID nextID") // version 0 of the record has neither
	}
	for _, path := range []string{"started.Time", "updated.Time"} {
		d.text = append(strconv.AppendInt(d.text, timeOf(d.at(m, path)).UnixMilli(), 10), ' ')
	}
}

func (d *describer) classicGroup(g reflect.Value) {
	d.add("classic ")
	d.show(g, "epoch protocolType protocol")
	if leader := d.at(g, "leader"); !leader.IsNil() {
		d.show(leader, "id")
	}
	for _, m := range d.at(g, "members").Seq2() {
		d.add("\n")
		d.show(m, "id instanceID sessionTimeout rebalanceTimeout classic.listed.ClientID classic.listed.Host")
		for _, protocol := range d.at(m, "classic.protocols").Seq2() {
			if d.at(protocol, "Name").String() == d.at(g, "protocol").String() {
				d.show(protocol, "Metadata")
			}
		}
	}
}

func (d *describer) consumerGroup(g reflect.Value) {
	d.add("consumer ")
	d.show(g, "epoch targetEpoch targetMs metadataHash")
	listed, members := d.at(g, "members"), make([]reflect.Value, 0, 8)
	for i := range listed.Len() {
		members = append(members, listed.Index(i))
	}
	slices.SortFunc(members, func(a, b reflect.Value) int { return strings.Compare(d.at(a, "id").String(), d.at(b, "id").String()) })
	owners := d.at(g, "owners")
	for _, m := range members {
		d.add("\n")
		d.show(m, "id instanceID rack clientID host rebalanceTimeout assignor subscription.names subscription.regex consumerMember.epoch previousEpoch hasTarget")
		if !d.at(m, "classic").IsNil() {
			d.show(m, "sessionTimeout classic.protocols")
		}
		if d.at(m, "revoking").Len() == 0 {
			d.show(m, "unreleased")
		}
		for _, name := range []string{"target", "assigned", "revoking"} {
			d.add(name)
			d.add(": ")
			list := d.at(m, name)
			for i := range list.Len() {
				d.show(list.Index(i), "topic.name index")
				if name != "target" {
					d.show(owners.MapIndex(list.Index(i)), "epoch")
				}
			}
		}
	}
}
