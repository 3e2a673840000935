package store

import (
	"bytes"
	"cmp"
	"encoding/json"
)

// This file is Confluent's format of the _schemas topic. Keys are spelled exactly as Confluent spells them,
// because compaction compares their bytes.

// The types of keys. Those of other types, such as NOOP, are skipped.
const (
	schemaKey        = "SCHEMA"
	configKey        = "CONFIG"
	modeKey          = "MODE"
	contextKey       = "CONTEXT"
	deleteSubjectKey = "DELETE_SUBJECT" // soft-deletes the versions up to a number
	clearSubjectKey  = "CLEAR_SUBJECT"  // removes the soft-deleted versions in a scope
)

const tenant = "default"

type recordKey struct {
	Type    string `json:"keytype"`
	Subject string `json:"subject,omitempty"`
	Version int32  `json:"version,omitempty"`
	Tenant  string `json:"tenant,omitempty"`
	Context string `json:"context,omitempty"`
	Magic   int    `json:"magic"`
}

type schemaValue struct {
	Subject string `json:"subject,omitempty"`
	Version int32  `json:"version"`
	ID      int32  `json:"id"`
	Definition
	Deleted bool `json:"deleted"`
}

type configValue struct {
	Subject string `json:"subject,omitempty"`
	Config
}

// smallValue is the value of each other type.
type smallValue struct {
	Subject string `json:"subject,omitempty"`
	Version int32  `json:"version,omitempty"`
	Mode    string `json:"mode,omitempty"`
	Tenant  string `json:"tenant,omitempty"`
	Context string `json:"context,omitempty"`
}

// Marshal returns compact JSON that escapes no more than Confluent's does. The value must have a JSON form.
func Marshal(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return b.Bytes()[:b.Len()-1]
}

func (c *Change) put(key recordKey, value any) {
	c.records = append(c.records, Record{Key: Marshal(key), Value: Marshal(value)})
}

func (c *Change) tombstone(key recordKey) { c.records = append(c.records, Record{Key: Marshal(key)}) }

func (v *Version) key() recordKey {
	return recordKey{Type: schemaKey, Subject: v.Subject, Version: v.Number, Magic: 1}
}

func (c *Change) putVersion(v *Version, deleted bool) {
	c.put(v.key(), schemaValue{v.Subject, v.Number, v.ID, v.Definition, deleted})
}

// apply skips a record that it cannot read, as Confluent does, and one that would pass the limits.
func (s *State) apply(r Record) {
	var key recordKey
	if json.Unmarshal(r.Key, &key) != nil {
		return
	}
	subject := Canonical(key.Subject)
	switch key.Type {
	case schemaKey:
		var value schemaValue
		if r.Value == nil {
			s.removeVersion(subject, key.Version)
		} else if json.Unmarshal(r.Value, &value) == nil && key.Version > 0 {
			value.Type = cmp.Or(value.Type, Avro)
			s.setVersion(&Version{Subject: subject, Number: key.Version, ID: value.ID, Deleted: value.Deleted, Timestamp: r.Timestamp, Definition: value.Definition})
		}
	case configKey:
		var value configValue
		if r.Value == nil {
			s.setConfig(subject, nil)
		} else if json.Unmarshal(r.Value, &value) == nil {
			s.setConfig(subject, &value.Config)
		}
	default:
		var value smallValue
		if r.Value == nil || json.Unmarshal(r.Value, &value) == nil {
			s.applySmall(key, subject, value, r.Value != nil)
		}
	}
}

func (s *State) applySmall(key recordKey, subject string, value smallValue, present bool) {
	switch {
	case key.Type == modeKey:
		s.setMode(subject, value.Mode)
	case key.Type == contextKey:
		s.setContext(key.Context, present)
	case key.Type == deleteSubjectKey:
		s.softDelete(subject, value.Version)
	case key.Type == clearSubjectKey && present:
		for _, v := range s.versionsIn(cmp.Or(subject, globalScope)) {
			if v.Deleted {
				s.removeVersion(v.Subject, v.Number)
			}
		}
	}
}
