package registry

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/schemaseed"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
	"github.com/kafsim/kafsim/config"
)

func init() { schemaseed.Registered = schemaseed.Seeder[broker.Record](seed) }

// sliceLog is a log with no cluster, for one goroutine.
type sliceLog struct{ records []store.Record }

func (l *sliceLog) Read(after store.Position) (iter.Seq[store.Record], store.Position) {
	return slices.Values(l.records[after.Offset:]), store.Position{Offset: int64(len(l.records))}
}

func (l *sliceLog) Append(_ context.Context, _ store.Position, records []store.Record) error {
	l.records = append(l.records, records...)
	return nil
}

type seedResult = schemaseed.Result[broker.Record]

// seed is the [schemaseed.Seeder].
func seed(opts config.Options, stored []broker.Record) (seedResult, error) {
	log := &sliceLog{}
	for _, r := range stored {
		log.records = append(log.records, store.Record{Key: r.Key, Value: r.Value})
	}
	s := &seeding{store: store.New(log), listed: map[string]int32{}}
	for i, spec := range opts.Schemas {
		if err := s.register(spec); err != nil {
			origin := cmp.Or(spec.Origin, fmt.Sprint("schema ", i+1))
			return seedResult{}, fmt.Errorf("%s: %s cannot take %s as %s: %s", origin, spec.Subject, cmp.Or(spec.File, "the schema"), spec.Type, Reason(err.Error()))
		}
	}
	seeded := seedResult{Topic: topicSpec(opts.Brokers), Encode: s.encode}
	for _, r := range log.records[len(stored):] {
		seeded.Records = append(seeded.Records, broker.Record{Key: r.Key, Value: r.Value})
	}
	return seeded, nil
}

type seeding struct {
	store *store.Store
	// listed has the version of each subject's last spec so far. It stands for the latest, since a saved state may have later ones.
	listed map[string]int32
}

func (s *seeding) register(spec config.SchemaSpec) error {
	subject := store.Canonical(spec.Subject)
	if _, name := store.Split(subject); name == "" {
		return fmt.Errorf("%q names no subject", spec.Subject)
	}
	if spec.Compatibility != "" {
		if err := s.setLevel(subject, spec.Compatibility); err != nil {
			return err
		}
	}
	return s.store.Write(func(c *store.Change) error {
		r := store.Registration{Definition: store.Definition{Type: spec.Type, Text: spec.Text}, Normalize: spec.Normalize}
		for _, reference := range spec.References {
			target := store.Resolve(subject, reference.Subject)
			v, err := findVersion(c.State, target, cmp.Or(reference.Version, int(s.listed[target])))
			if err != nil {
				return fmt.Errorf("the reference %s must be listed before it: %w", reference.Name, err)
			}
			r.References = append(r.References, store.Reference{Name: reference.Name, Subject: reference.Subject, Version: v.Number})
		}
		v, err := c.Register(c.Unalias(subject), r)
		if err == nil {
			s.listed[subject] = v.Number
		}
		return err
	})
}

func (s *seeding) setLevel(subject, name string) error {
	level, err := store.ParseLevel(name)
	if err != nil {
		return err
	}
	return s.store.Write(func(c *store.Change) (err error) {
		if own := c.Config(subject); own == nil || own.Level != level {
			_, err = c.UpdateConfig(subject, func(config *store.Config) { config.Level = level })
		}
		return err
	})
}

func (s *seeding) encode(spec config.TopicSpec, records []broker.Record) ([]broker.Record, error) {
	named := spec.SeedEncoding
	encoding := named
	encoding.KeySchema = cmp.Or(named.KeySchema, s.listedVersion(spec.Name+"-key"))
	encoding.ValueSchema = cmp.Or(named.ValueSchema, s.listedVersion(spec.Name+"-value"))
	if encoding == (config.Encoding{}) {
		return records, nil
	}
	encoders, err := newEncoders(s.store, encoding)
	if err != nil {
		return nil, err
	}
	encoders[0].keepsFramed, encoders[1].keepsFramed = named.KeySchema == "", named.ValueSchema == ""
	return encodeAll(encoders, records)
}

// listedVersion returns SUBJECT@VERSION, or nothing for a subject that is not listed.
func (s *seeding) listedVersion(subject string) string {
	if s.listed[subject] == 0 {
		return ""
	}
	return fmt.Sprint(subject, "@", s.listed[subject])
}
