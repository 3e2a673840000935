// Package schemaseed lets package broker register the configured schemas without linking a schema library.
// The registry imports broker, so neither can name the other's part: R is always broker.Record.
package schemaseed

import "github.com/kafsim/kafsim/config"

// Registered holds the [Seeder] of package registry, if the program imports that.
var Registered any

// A Seeder registers opts.Schemas in a registry whose topic holds the stored records, and that has no cluster.
type Seeder[R any] func(opts config.Options, stored []R) (Result[R], error)

// Result is the outcome of a [Seeder].
type Result[R any] struct {
	// Topic is the registry's, and Records are what it must hold after the stored ones.
	Topic   config.TopicSpec
	Records []R
	// Encode encodes a topic's seed records.
	Encode func(config.TopicSpec, []R) ([]R, error)
}
