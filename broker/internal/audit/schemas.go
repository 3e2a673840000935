package audit

import (
	"crypto/md5"
	"encoding/binary"
	"encoding/json"

	"github.com/kafsim/kafsim/broker/internal/frame"
	"github.com/kafsim/kafsim/log"
)

// The rules about frames read the registry's topic themselves, so they hold beside Confluent's registry too.
const schemasTopic = "_schemas"

// schemaKey is the key of a record in schemasTopic.
type schemaKey struct {
	Type    string `json:"keytype"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// schemaValue is the value of a SCHEMA record or, with only a Version, the last that a DELETE_SUBJECT record deletes.
type schemaValue struct {
	Version    int    `json:"version"`
	ID         int32  `json:"id"`
	Schema     string `json:"schema"`
	References []struct {
		Name    string `json:"name"`
		Subject string `json:"subject"`
		Version uint32 `json:"version"`
	} `json:"references"`
	Metadata *struct{} `json:"metadata"`
	RuleSet  *struct{} `json:"ruleSet"`
	Deleted  bool      `json:"deleted"`
}

// guid is empty for a schema with metadata or rules, which count towards it in ways that only the registry knows.
func (v schemaValue) guid() string {
	if v.Metadata != nil || v.RuleSet != nil {
		return ""
	}
	identity := []byte(v.Schema)
	for _, r := range v.References {
		identity = binary.BigEndian.AppendUint32(append(identity, r.Name+r.Subject...), r.Version)
	}
	return frame.FormatGUID(md5.Sum(identity))
}

// schemaVersion is what the audit keeps of a schemaValue.
type schemaVersion struct {
	id        int32
	guid      string
	deleted   bool
	timestamp int64
}

// readVersions replays the registry's topic, and returns its versions by subject and number.
func readVersions(batches []*log.Batch) map[string]map[int]schemaVersion {
	subjects := map[string]map[int]schemaVersion{}
	for _, b := range batches {
		for r := range b.Records() {
			var key schemaKey
			var value schemaValue
			if json.Unmarshal(r.Key, &key) != nil || r.Value != nil && json.Unmarshal(r.Value, &value) != nil {
				continue
			}
			if subjects[key.Subject] == nil {
				subjects[key.Subject] = map[int]schemaVersion{}
			}
			switch versions := subjects[key.Subject]; {
			case key.Type == "SCHEMA" && r.Value == nil:
				delete(versions, key.Version)
			case key.Type == "SCHEMA":
				versions[key.Version] = schemaVersion{value.ID, value.guid(), value.Deleted, r.Timestamp}
			case key.Type == "DELETE_SUBJECT":
				for number, v := range versions {
					v.deleted = v.deleted || number <= value.Version
					versions[number] = v
				}
			}
		}
	}
	return subjects
}

// registered is what the registry holds.
type registered struct {
	frames map[frame.Frame]bool
	// allGUIDs says that every schema's GUID is among the frames.
	allGUIDs bool
	// since has, for each subject that is not deleted, the timestamp of its oldest version.
	since map[string]int64
}

func readRegistered(batches []*log.Batch) registered {
	all := registered{frames: map[frame.Frame]bool{}, allGUIDs: true, since: map[string]int64{}}
	for subject, versions := range readVersions(batches) {
		for _, v := range versions {
			all.frames[frame.Frame{ID: v.id}] = true
			if v.guid == "" {
				all.allGUIDs = false
			} else {
				all.frames[frame.Frame{GUID: v.guid}] = true
			}
			if since, seen := all.since[subject]; !v.deleted && (!seen || v.timestamp < since) {
				all.since[subject] = v.timestamp
			}
		}
	}
	return all
}
