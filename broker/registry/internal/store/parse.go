package store

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// parser bounds the memory that parsed schemas take. Readers of the state share it.
type parser struct {
	turns chan struct{}

	mu     sync.Mutex
	stored map[*Version]parsedVersion
	bytes  int
}

type parsedVersion struct {
	schema schema.Schema
	bytes  int
}

func newParser() *parser {
	return &parser{turns: make(chan struct{}, maxParsing), stored: map[*Version]parsedVersion{}}
}

// forget follows the removal of a version, which others may have referred to. No reader is in progress.
func (p *parser) forget() {
	if len(p.stored) > 0 {
		p.stored, p.bytes = map[*Version]parsedVersion{}, 0
	}
}

func (p *parser) get(v *Version) schema.Schema {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stored[v].schema
}

// keep makes room by dropping others at random.
func (p *parser) keep(v *Version, parsed parsedVersion) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bytes += parsed.bytes - p.stored[v].bytes
	delete(p.stored, v)
	for other, old := range p.stored {
		if p.bytes <= maxParsedBytes {
			break
		}
		p.bytes -= old.bytes
		delete(p.stored, other)
	}
	p.stored[v] = parsed
}

// Parsed returns a version's schema, with its references.
func (s *State) Parsed(v *Version) (schema.Schema, error) {
	if parsed := s.parser.get(v); parsed != nil {
		return parsed, nil
	}
	r := resolver{state: s, deleted: true}
	parsed, _, err := r.parse(v.Subject, v.Definition, false)
	if err == nil && v.identity != nil { // or it is not one of the state's
		s.parser.keep(v, parsedVersion{parsed, r.bytes + itemBytes})
	}
	return parsed, err
}

// candidate is a request's schema, parsed, with its definition as it would be stored.
type candidate struct {
	Definition
	schema schema.Schema
}

// prepare parses a request's schema. A new one gets Avro's checks of defaults, and may not refer to what is deleted.
func (s *State) prepare(subject string, d Definition, config *Config, isNew, normalize bool) (*candidate, error) {
	validate := !s.imports(subject)
	strict := validate
	if d.Type == Avro {
		strict = isNew
	}
	r := resolver{state: s, deleted: !isNew}
	parsed, references, err := r.parse(subject, d, strict)
	if err != nil {
		return nil, err
	}
	if validate && isTrue(config.ValidateFields) {
		err = parsed.CheckFields()
	}
	if err == nil && (normalize || isTrue(config.Normalize)) {
		parsed, err = parsed.Normalize()
		references = sortedReferences(references)
	}
	if err != nil {
		return nil, d.invalid(err)
	}
	d.Text, d.References = parsed.Text(), references
	return &candidate{d, parsed}, nil
}

func sortedReferences(references []Reference) (distinct []Reference) {
	sorting.SortStable(references, func(a, b Reference) int {
		return cmp.Or(jsontree.CompareUTF16(a.Subject, b.Subject), cmp.Compare(a.Version, b.Version))
	})
	for _, r := range references {
		if !slices.Contains(distinct, r) {
			distinct = append(distinct, r)
		}
	}
	return distinct
}

// resolver gathers one schema's references.
type resolver struct {
	state   *State
	deleted bool // whether soft-deleted versions are found
	// sources has nil for a version whose references are being gathered.
	sources      map[*Version]*schema.Source
	count, bytes int
}

// parse also returns the definition's references, each with the number of the version that it found.
func (r *resolver) parse(subject string, d Definition, strict bool) (schema.Schema, []Reference, error) {
	parse := parserOf(d.Type)
	if parse == nil {
		return nil, nil, Errorf(InvalidSchema, "Invalid schema type %s", d.Type)
	}
	r.sources = map[*Version]*schema.Source{}
	source, pinned, err := r.source(subject, d)
	if err != nil {
		return nil, nil, d.invalid(err)
	}
	source.Strict = strict
	r.state.parser.turns <- struct{}{}
	defer func() { <-r.state.parser.turns }()
	parsed, err := parse(*source)
	if err != nil {
		return nil, nil, d.invalid(err)
	}
	return parsed, pinned, nil
}

func (r *resolver) source(subject string, d Definition) (*schema.Source, []Reference, error) {
	r.count += len(d.References)
	r.bytes += len(d.Text)
	if r.count > maxReferences {
		return nil, nil, fmt.Errorf("kafsim follows at most %d references from one schema", maxReferences)
	}
	if r.bytes > maxSourceBytes {
		return nil, nil, fmt.Errorf("kafsim parses at most %d MiB of a schema and its references", maxSourceBytes>>20)
	}
	source, pinned := &schema.Source{Text: d.Text}, slices.Clone(d.References)
	for i, reference := range d.References {
		target := Resolve(subject, reference.Subject)
		v := r.state.get(target, reference.Version, r.deleted)
		if v == nil {
			return nil, nil, fmt.Errorf("No schema reference found for subject \"%s\" and version %d", target, reference.Version) //nolint:staticcheck // Confluent's words
		}
		pinned[i].Version = v.Number
		referenced, seen := r.sources[v]
		if !seen {
			r.sources[v] = nil
			var err error
			referenced, _, err = r.source(v.Subject, v.Definition)
			if err != nil {
				return nil, nil, err
			}
			r.sources[v] = referenced
		}
		if referenced == nil { // a cycle, which only an import can make
			referenced = &schema.Source{Text: v.Text}
		}
		source.References = append(source.References, schema.Reference{Name: reference.Name, Source: referenced})
	}
	return source, pinned, nil
}
