package broker

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/schemaseed"
	"github.com/kafsim/kafsim/config"
)

// Configured schemas become the first records of the registry's topic. So they are there before any client can
// connect, and a reset brings them back in the step that brings back the other seeds.

const schemasTopic = "_schemas"

func (s seed) namesSchema() bool { return s.spec.SeedEncoding != config.Encoding{} }

// withSchemas returns seeds that are encoded, after one for what opts.Schemas add to the registry's topic.
// State is nil for a cluster that is still empty.
func withSchemas(opts config.Options, seeds []seed, state *core.Core) ([]seed, error) {
	if len(opts.Schemas) == 0 && !slices.ContainsFunc(seeds, seed.namesSchema) {
		return seeds, nil
	}
	seeder, linked := schemaseed.Registered.(schemaseed.Seeder[Record])
	if !linked {
		return nil, errors.New(`schemas need the registry: import _ "github.com/kafsim/kafsim/broker/registry"`)
	}
	stored, err := storedSchemas(state)
	if err != nil {
		return nil, err
	}
	schemas := seed{file: &RecordFile{}}
	if i := slices.IndexFunc(seeds, func(s seed) bool { return s.spec.Name == schemasTopic }); i >= 0 {
		schemas, stored = seeds[i], seeds[i].file.Records
		seeds = slices.Delete(slices.Clone(seeds), i, i+1)
	}
	seeded, err := seeder(opts, stored)
	if err != nil {
		return nil, err
	}
	if schemas.spec.Name == "" {
		schemas.spec = seeded.Topic
	}
	if schemas.spec.Partitions > 1 { // the registry reads only the first
		return nil, fmt.Errorf("topic %q holds the schemas, so it must have 1 partition, not %d", schemasTopic, schemas.spec.Partitions)
	}
	schemas.file = schemas.file.with(slices.Concat(schemas.file.Records, seeded.Records))
	all := []seed{schemas}
	for _, s := range seeds {
		records, err := seeded.Encode(s.spec, s.file.Records)
		if err != nil {
			return nil, fmt.Errorf("topic %q: %w", s.spec.Name, s.file.Locate(err))
		}
		all = append(all, seed{s.spec, s.file.with(records)})
	}
	return all, nil
}

// with returns a copy of the file whose lines stand for other records.
func (f *RecordFile) with(records []Record) *RecordFile {
	changed := *f
	changed.Records = records
	return &changed
}

var errSchemasLeaderless = errors.New("topic " + schemasTopic + " has no leader")

func storedSchemas(state *core.Core) (records []Record, err error) {
	if state == nil || state.Cluster().Topic(schemasTopic) == nil {
		return nil, nil
	}
	l := state.Cluster().Topic(schemasTopic).Partitions[0].LeaderLog()
	if l == nil {
		return nil, errSchemasLeaderless
	}
	batches, _ := core.ReadBatches(l, l.StartOffset(), l.EndOffset(), false, &core.ReadBudget{Records: math.MaxInt, Bytes: math.MaxInt})
	for _, b := range batches {
		for r := range b.Records() {
			records = append(records, fromLogRecord(r, 0))
		}
	}
	return records, nil
}
