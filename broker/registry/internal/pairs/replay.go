package pairs

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// answer does with Parse what [Suite.ask] does with a registry.
func (s Suite) answer(pair Pair) Answers {
	sources := map[string]*schema.Source{}
	oldSubmitted, oldStored := s.register(pair.Old, sources)
	newSubmitted, newStored := s.register(pair.New, sources)
	a := Answers{Old: Refused, New: Refused, Normalized: Refused, Formats: map[string]string{}}
	if oldSubmitted != nil {
		a.Old = oldSubmitted.Text()
	}
	if newSubmitted == nil {
		return a
	}
	a.New = newSubmitted.Text()
	if normalized, err := newSubmitted.Normalize(); err == nil {
		a.Normalized = normalized.Text()
	}
	for _, format := range s.Formats {
		a.Formats[format] = Refused
		if newStored != nil {
			if text, err := newStored.Format(format); err == nil {
				a.Formats[format] = text
			}
		}
	}
	if oldSubmitted == nil {
		return a
	}
	if s.looksUp(pair) && oldStored != nil {
		a.Found = a.New == a.Old || newSubmitted.Identity() == oldStored.Identity()
	}
	a.Backward, a.Forward = verdict(newSubmitted, oldStored, false), verdict(oldSubmitted, newStored, false)
	if s.Lenient {
		a.LenientBackward, a.LenientForward = verdict(newSubmitted, oldStored, true), verdict(oldSubmitted, newStored, true)
	}
	return a
}

func verdict(reader, writer schema.Schema, lenient bool) []string {
	if writer == nil {
		return []string{Failed}
	}
	messages := reader.Incompatibilities(writer, lenient)
	for i, message := range messages {
		messages[i] = strings.Replace(strings.Replace(message, "%s", "new", 1), "%s", "old", 1)
	}
	return messages
}

// register returns the schema as submitted, and as parsed again from its stored text. One that is refused is nil.
// Sources holds the stored form of each schema so far.
func (s Suite) register(submitted Schema, sources map[string]*schema.Source) (first, stored schema.Schema) {
	source := schema.Source{Text: submitted.Text, Strict: true}
	for _, reference := range submitted.References {
		key := reference.Schema.key()
		if sources[key] == nil {
			s.register(reference.Schema, sources)
		}
		if sources[key] == nil {
			return nil, nil
		}
		source.References = append(source.References, schema.Reference{Name: reference.Name, Source: sources[key]})
	}
	first, err := s.Parse(source)
	if err != nil {
		return nil, nil
	}
	source.Text, source.Strict = first.Text(), false
	sources[submitted.key()] = &source
	stored, err = s.Parse(source)
	if err != nil {
		return first, nil
	}
	return first, stored
}

// A recording holds one entry a line, as JSON, compressed with zstd.
func read(path string) ([]entry, error) {
	compressed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	reader, err := zstd.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var entries []entry
	for decoder := json.NewDecoder(reader); decoder.More(); {
		var e entry
		if err := decoder.Decode(&e); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func write(path string, entries []entry) error {
	var lines bytes.Buffer
	for _, e := range entries {
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	writer, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, writer.EncodeAll(lines.Bytes(), nil), 0o644)
}
