package rest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

// versionAnswer is a version, of which each route leaves out some fields.
type versionAnswer struct {
	Subject string `json:"subject,omitempty"`
	Version int32  `json:"version,omitempty"`
	ID      *int32 `json:"id,omitempty"`
	GUID    string `json:"guid"`
	store.Definition
	MaxID     int32    `json:"maxId,omitempty"`
	Timestamp int64    `json:"ts,omitempty"`
	Deleted   *bool    `json:"deleted,omitempty"`
	Aliases   []string `json:"aliases,omitempty"`
}

func answerOf(v *store.Version) versionAnswer {
	a := versionAnswer{Subject: v.Subject, Version: v.Number, ID: &v.ID, GUID: v.GUID.String(), Definition: v.Definition, Timestamp: v.Timestamp}
	if v.Timestamp != 0 {
		a.Deleted = &v.Deleted
	}
	return a
}

// appendJSON quotes the text itself, which is most of the work of a read, and which encoding/json does slowly.
func (a versionAnswer) appendJSON(b []byte) []byte {
	const key = `"schema":"`
	text := a.Text
	a.Text = ""
	rest := store.Marshal(a)
	at := bytes.LastIndex(rest, []byte(key)) + len(key)
	b = append(b, rest[:at]...)
	return append(appendEscaped(b, text), rest[at:]...)
}

func appendEscaped(b []byte, text string) []byte {
	n := len(b)
	b = slices.Grow(b, 2*len(text))[:n+2*len(text)]
	for i := range len(text) {
		c := text[i]
		if c == '"' || c == '\\' {
			b[n] = '\\'
			n++
		} else if c < ' ' {
			quoted := jsontree.AppendString(nil, text[i:])
			return append(b[:n], quoted[1:len(quoted)-1]...)
		}
		b[n] = c
		n++
	}
	return b[:n]
}

// formatted applies the parameter format to a version that was found, or not.
func (r *request) formatted(s *store.State, v *store.Version, refusal error) (versionAnswer, error) {
	if refusal != nil {
		return versionAnswer{}, refusal
	}
	a, format := answerOf(v), r.query.Get("format")
	if strings.TrimSpace(format) == "" {
		return a, nil
	}
	parsed, err := s.Parsed(v)
	if err == nil {
		a.Text, err = parsed.Format(format)
	}
	return a, err
}

// described is formatted for the routes that also take referenceFormat and findTags.
func (r *request) described(s *store.State, v *store.Version, refusal error) (versionAnswer, error) {
	a, err := r.formatted(s, v, refusal)
	if err != nil {
		return a, err
	}
	if r.query.Has("findTags") && hasInlineTags(v) {
		return a, errInlineTags
	}
	if r.qualifiesReferences(v) {
		a.References = nil
		for _, reference := range v.References {
			reference.Subject = store.Resolve(v.Subject, reference.Subject)
			a.References = append(a.References, reference)
		}
	}
	return a, nil
}

func (r *request) qualifiesReferences(v *store.Version) bool {
	context, _ := store.Split(v.Subject)
	return r.query.Get("referenceFormat") == "qualified" && context != store.DefaultContext && len(v.References) > 0
}

var errInlineTags error = &store.Error{Code: 42205, Message: "kafsim's registry neither searches nor edits the tags in a schema's text"}

// hasInlineTags reports whether a version's text may have tags.
func hasInlineTags(v *store.Version) bool {
	if v.Type == store.Protobuf {
		return strings.Contains(v.Text, "_meta") && strings.Contains(v.Text, "tags")
	}
	return strings.Contains(v.Text, "confluent:tags")
}
