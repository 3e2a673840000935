package store

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// Version is a schema under a subject. It never changes.
type Version struct {
	Subject    string
	Number, ID int32
	Deleted    bool
	// Timestamp is that of its record, in milliseconds. It is zero in the answer to a request that brought the text.
	Timestamp int64
	GUID      GUID
	Definition

	// identity caches the hash of its parsed schema's Identity, so that a lookup parses each version at most once.
	identity *atomic.Pointer[[sha256.Size]byte]
}

// ContextID is an id with the context that numbers it.
type ContextID struct {
	Context string `json:"context"`
	ID      int32  `json:"id"`
}

type versionKey struct {
	subject string
	number  int32
}

type contextGUID struct {
	context string
	guid    GUID
}

// State is the index of a log. Where Confluent's InMemoryCache remembers or forgets more than the log says, so does this.
type State struct {
	subjects map[string][]*Version // by number
	configs  map[string]*Config    // by scope
	modes    map[string]string     // by scope
	contexts []string              // in order, without the default

	holders   map[ContextID]*holders
	ids       map[contextGUID]int32 // outlives an id's last version
	maxIDs    map[string]int32      // by context
	referrers map[versionKey]map[ContextID]bool

	versionCount, bytes int
	parser              *parser
}

func newState() *State {
	return &State{
		subjects: map[string][]*Version{}, configs: map[string]*Config{}, modes: map[string]string{},
		holders: map[ContextID]*holders{}, ids: map[contextGUID]int32{}, maxIDs: map[string]int32{},
		referrers: map[versionKey]map[ContextID]bool{}, parser: newParser(),
	}
}

func (v *Version) contextID() ContextID { return ContextID{contextOf(v.Subject), v.ID} }

func (v *Version) size() int { return len(v.Subject) + v.Definition.size() }

func (v *Version) target(r Reference) versionKey {
	return versionKey{Resolve(v.Subject, r.Subject), r.Version}
}

func (s *State) search(subject string, number int32) (int, bool) {
	return slices.BinarySearchFunc(s.subjects[subject], number, func(v *Version, number int32) int { return cmp.Compare(v.Number, number) })
}

func (s *State) setVersion(v *Version) {
	if same := s.withID(v.contextID()); same != nil && same.Text != v.Text {
		return // an id never changes its text
	}
	i, replaces := s.search(v.Subject, v.Number)
	if replaces {
		old := s.subjects[v.Subject][i]
		if !s.hasRoom(0, v.size()-old.size()) {
			return
		}
		s.subjects[v.Subject][i] = v
		s.bytes -= old.size()
		s.parser.forget()
	} else {
		if !s.hasRoom(1, v.size()) {
			return
		}
		s.subjects[v.Subject] = slices.Insert(s.subjects[v.Subject], i, v)
		s.versionCount++
	}
	s.bytes += v.size()
	v.GUID, v.identity = v.Definition.GUID(), new(atomic.Pointer[[sha256.Size]byte])
	s.index(v)
	if v.Deleted {
		return
	}
	for _, r := range v.References {
		if s.referrers[v.target(r)] == nil {
			s.referrers[v.target(r)] = map[ContextID]bool{}
		}
		s.referrers[v.target(r)][v.contextID()] = true
	}
}

func (s *State) index(v *Version) {
	id := v.contextID()
	if s.holders[id] == nil {
		s.holders[id] = &holders{}
	}
	s.holders[id].set(v.Subject, v.Number)
	s.ids[contextGUID{id.Context, v.GUID}] = v.ID
	s.maxIDs[id.Context] = max(s.maxIDs[id.Context], v.ID, 1)
	if len(s.ids) > 2*maxEntries {
		maps.DeleteFunc(s.ids, func(key contextGUID, id int32) bool {
			v := s.withID(ContextID{key.context, id})
			return v == nil || v.GUID != key.guid
		})
	}
}

func (s *State) softDelete(subject string, upTo int32) {
	for i, v := range s.subjects[subject] {
		if v.Number <= upTo && !v.Deleted {
			deleted := *v
			deleted.Deleted = true
			s.subjects[subject][i] = &deleted
			s.index(&deleted)
		}
	}
}

func (s *State) removeVersion(subject string, number int32) {
	i, found := s.search(subject, number)
	if !found {
		return
	}
	v := s.subjects[subject][i]
	s.subjects[subject] = slices.Delete(s.subjects[subject], i, i+1)
	if len(s.subjects[subject]) == 0 {
		delete(s.subjects, subject)
	}
	s.versionCount--
	s.bytes -= v.size()
	s.parser.forget()
	id := v.contextID()
	if s.holders[id] == nil {
		return
	}
	if s.holders[id].remove(subject, number) == 0 {
		delete(s.holders, id)
	}
	for _, r := range v.References {
		delete(s.referrers[v.target(r)], id)
		if len(s.referrers[v.target(r)]) == 0 {
			delete(s.referrers, v.target(r))
		}
	}
}

func (s *State) setConfig(scope string, config *Config) {
	if old := s.configs[scope]; old != nil {
		s.bytes -= len(scope) + old.size()
		delete(s.configs, scope)
	}
	if config != nil && s.hasRoom(1, len(scope)+config.size()) {
		s.bytes += len(scope) + config.size()
		s.configs[scope] = config
	}
}

func (s *State) setMode(scope, mode string) {
	if s.modes[scope] != "" {
		s.bytes -= len(scope)
		delete(s.modes, scope)
	}
	if isMode(mode) && s.hasRoom(1, len(scope)) {
		s.bytes += len(scope)
		s.modes[scope] = mode
	}
}

func (s *State) setContext(context string, present bool) {
	switch i, found := slices.BinarySearchFunc(s.contexts, context, jsontree.CompareUTF16); {
	case found && !present:
		s.contexts = slices.Delete(s.contexts, i, i+1)
		s.bytes -= len(context)
	case !found && present && s.hasRoom(1, len(context)):
		s.contexts = slices.Insert(s.contexts, i, context)
		s.bytes += len(context)
	}
}
