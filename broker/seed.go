package broker

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
)

// seed is a topic to create, with its records.
type seed struct {
	spec config.TopicSpec
	file *RecordFile
}

// readSeeds reads the files that the options name. It gives opts.Schemas their texts.
func readSeeds(opts config.Options) (seeds []seed, err error) {
	for i, spec := range opts.Schemas {
		opts.Schemas[i], err = spec.Load()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(spec.Origin, fmt.Sprint("schema ", i+1)), err)
		}
	}
	for _, spec := range opts.Topics {
		file, err := readSeed(spec.SeedFile)
		if err != nil {
			return nil, fmt.Errorf("topic %q: %w", spec.Name, err)
		}
		seeds = append(seeds, seed{spec, file})
	}
	return seeds, nil
}

// addTo creates the seed's topic in a restored state, or appends to the registry's if the state has that.
func (s seed) addTo(state *core.Core) error {
	if state.Cluster().Topic(s.spec.Name) == nil {
		return prepareSeed(state, s.spec, s.file, false).create(state, "configured")
	}
	if s.spec.Name != schemasTopic || len(s.file.Records) == 0 {
		return nil
	}
	to, err := state.Destination(s.spec.Name)
	if err != nil {
		return err
	}
	batches, err := buildBatches(to, s.file.Records)
	if err == nil {
		_, err = batches.store(state, to)
	}
	return err
}

// seededTopic is a topic that is about to be created, with its seed records in batches.
type seededTopic struct {
	spec    config.TopicSpec
	records *batchedRecords // nil if there are none
	err     error           // why they are refused
	notices []string
}

// prepareSeed builds the batches without the lock. With atStart it uses the settings that a reset restores.
func prepareSeed(state *core.Core, spec config.TopicSpec, seed *RecordFile, atStart bool) seededTopic {
	t := seededTopic{spec: spec}
	if len(seed.Records) == 0 {
		return t
	}
	if core.IsInternal(spec.Name) {
		t.err = fmt.Errorf("topic %s is Kafka's own, and takes no records", spec.Name)
	} else if to, ok := state.SeedDestination(spec, atStart); ok {
		state.Unlocked(func() {
			seed = seed.ForPartitions(to.Partitions)
			t.records, t.err = buildBatches(to, seed.Records)
		})
		t.err, t.notices = seed.Locate(t.err), seed.Notices
	}
	return t
}

// create creates the topic with its seed records in one step, so that they get the first offsets, or does nothing.
func (t seededTopic) create(state *core.Core, cause string) error {
	if t.err != nil {
		return cmp.Or(plainError(state.Cluster().CheckNewTopic(t.spec.Name)), t.err)
	}
	topic, refused := state.CreateTopic(t.spec, cause)
	if refused != nil || t.records == nil {
		return plainError(refused)
	}
	if _, err := t.records.store(state, t.records.to.Of(topic)); err != nil {
		return errors.Join(err, state.DeleteTopic(t.spec.Name))
	}
	for _, notice := range t.notices {
		state.NoteSeed(t.spec.Name, notice)
	}
	return nil
}
