package store

import (
	"crypto/md5"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Definition is what makes two schemas the same, and so gives them one id in a context.
type Definition struct {
	// Type is AVRO, PROTOBUF or JSON.
	Type       string      `json:"schemaType"`
	References []Reference `json:"references,omitempty"`
	Metadata   *Metadata   `json:"metadata,omitempty"`
	Text       string      `json:"schema"`
}

// Reference names a version that a schema depends on.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int32  `json:"version"`
}

// Latest stands for a subject's last version that is not deleted.
const Latest = -1

// GUID identifies a definition in every context and every registry.
type GUID [md5.Size]byte

// GUID returns the hash that Confluent takes. The type is not part of it.
func (d Definition) GUID() GUID {
	b := []byte(d.Text)
	for _, r := range d.References {
		b = binary.BigEndian.AppendUint32(append(append(b, r.Name...), r.Subject...), uint32(r.Version))
	}
	return md5.Sum(d.Metadata.appendHashed(b))
}

func (g GUID) String() string {
	h := hex.EncodeToString(g[:])
	return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
}

// ParseGUID reads a GUID, with its dashes or without.
func ParseGUID(text string) (g GUID, ok bool) {
	b, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	copy(g[:], b)
	return g, err == nil && len(b) == len(g) && (len(text) == 2*len(g) || strings.EqualFold(text, g.String()))
}

func (d Definition) equal(other Definition) bool {
	return d.Type == other.Type && d.Text == other.Text && slices.Equal(d.References, other.References) && d.Metadata.equal(other.Metadata)
}

func (d Definition) isBlank() bool { return trim(d.Text) == "" }

// trim removes what Java counts as white space.
func trim(s string) string { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) }

func (d Definition) size() int {
	size := len(d.Type) + len(d.Text) + d.Metadata.size()
	for _, r := range d.References {
		size += itemBytes + len(r.Name) + len(r.Subject)
	}
	return size
}

// invalid is the refusal of a definition.
func (d Definition) invalid(reason error) error {
	return &Error{InvalidSchema, fmt.Sprintf("Invalid schema of type %s, details: %v", d.Type, reason)}
}
