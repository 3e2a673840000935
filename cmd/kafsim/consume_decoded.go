package main

import (
	"fmt"
	"io"

	"github.com/kafsim/kafsim/broker"
)

// maxSchemaNotices bounds what is remembered so that it is said once.
const maxSchemaNotices = 1000

// notifyOnce writes a notice unless it has been written.
func (f *consumeFlags) notifyOnce(stderr io.Writer, notice string) {
	if f.said == nil {
		f.said = map[string]bool{}
	}
	if !f.said[notice] && len(f.said) < maxSchemaNotices {
		f.said[notice] = true
		notify(stderr, "%s", notice)
	}
}

// explainDecoded names, beside values that are printed alone, each schema once and each value that could not be decoded.
func (f *consumeFlags) explainDecoded(stderr io.Writer, r broker.Record) {
	if r.Decoded == nil || r.Decoded.ValueSchema == nil {
		return
	}
	schema := r.Decoded.ValueSchema
	name := fmt.Sprintf("%s version %d (id %d, %s)", schema.Subject, schema.Version, schema.ID, schema.Type)
	if schema.Message != "" {
		name = schema.Message + " of " + name
	}
	switch {
	case schema.Warning != "":
		f.notifyOnce(stderr, "a value is decoded as "+name+", but "+schema.Warning)
	case schema.Error == "":
		f.notifyOnce(stderr, "values are decoded as "+name)
	case schema.Subject == "":
		notify(stderr, "the value at offset %d of partition %d is shown as bytes: %s", r.Offset, *r.Partition, schema.Error)
	default:
		notify(stderr, "the value at offset %d of partition %d is shown as bytes, since it is not valid as %s: %s", r.Offset, *r.Partition, name, schema.Error)
	}
}
