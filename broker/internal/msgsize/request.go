// Package msgsize says how much memory a request will take before it is decoded,
// and a response before it is encoded. It knows no API by name: it learns each
// message's shape from kmsg, so a new API is covered without a change here.
package msgsize

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// itemBytes covers one item of a list: decoded, in a handler's maps, and answered.
	itemBytes = 512
	// nameCopies covers a topic's or group's name in the error message or the
	// record of each item below it. Quoting can make a name four times as long.
	nameCopies = 6
	// tagFactor covers a tagged field, which is not looked into and may hold tags of its own.
	tagFactor = 64
)

var errCutShort = errors.New("it is cut short or has an impossible length")

// Request returns the memory that serving a request may take, beside its frame and
// what the reply tells of the cluster. The key must be one that kmsg knows.
func Request(key kmsg.Key, version int16, body []byte) (int64, error) {
	l := layoutOf(key, version)
	w := walker{Reader: kbin.Reader{Src: body}, flexible: l.flexible}
	w.object(l.fields)
	if !w.Ok() {
		return 0, errCutShort
	}
	return w.bytes + w.items*itemBytes, nil
}

// walker passes over a body without allocating.
type walker struct {
	kbin.Reader
	flexible     bool
	items, bytes int64
}

func (w *walker) object(fields []field) {
	before, names := w.items, int64(0)
	for i := range fields {
		names += w.field(&fields[i])
	}
	w.bytes += (w.items - before) * names * nameCopies
	if !w.flexible {
		return
	}
	for tags := w.Uvarint(); tags > 0 && w.Ok(); tags-- {
		w.Uvarint()
		w.bytes += tagFactor * int64(2+len(w.Span(int(w.Uvarint()))))
	}
}

// field passes over one field, and returns its length if it is a name.
func (w *walker) field(f *field) int64 {
	switch f.kind {
	case fixed:
		w.Span(f.size)
	case name:
		return w.text()
	case nullableText:
		w.text()
	case blob:
		w.blob()
	case object:
		w.object(f.fields)
	case nullableObject:
		if w.Int8() != -1 {
			w.object(f.fields)
		}
	case list:
		w.list(&f.fields[0])
	}
	return 0
}

func (w *walker) text() int64 {
	var n int
	if w.flexible {
		n = int(w.Uvarint()) - 1
	} else {
		n = int(w.Int16())
	}
	size := int64(len(w.Span(max(n, 0))))
	w.bytes += size
	return size
}

func (w *walker) blob() {
	if w.flexible {
		w.CompactNullableBytes()
	} else {
		w.NullableBytes()
	}
}

func (w *walker) list(item *field) {
	var n int32
	if w.flexible {
		n = w.CompactArrayLen()
	} else {
		n = w.ArrayLen()
	}
	for ; n > 0 && w.Ok(); n-- {
		w.items++
		w.field(item)
	}
}
