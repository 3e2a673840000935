package store

import (
	"github.com/kafsim/kafsim/broker/registry/internal/avro"
	"github.com/kafsim/kafsim/broker/registry/internal/jsonschema"
	"github.com/kafsim/kafsim/broker/registry/internal/protobuf"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// The types of schemas.
const (
	Avro     = "AVRO"
	Protobuf = "PROTOBUF"
	JSON     = "JSON"
)

// Types lists them in Confluent's order.
func Types() []string { return []string{JSON, Protobuf, Avro} }

// parserOf returns nil for an unknown type.
func parserOf(schemaType string) func(schema.Source) (schema.Schema, error) {
	switch schemaType {
	case Avro:
		return avro.Parse
	case Protobuf:
		return protobuf.Parse
	case JSON:
		return jsonschema.Parse
	}
	return nil
}
