package generate

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Results is a folder with two files for each seed that Kafka has been asked: KIND/SEED.json has the verdict, and
// KIND/SEED.kafka.gz has Kafka's runs. Each names the text that it is about, so a changed generator finds neither.
type Results string

// Entry is a seed's verdict, and how many of Kafka's runs it rests on.
type Entry struct {
	Verdict
	Tries int `json:"tries"`
}

type stored[T any] struct {
	Digest string `json:"digest"`
	Value  T      `json:"value"`
}

func (s Sequence) digest() string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.String()))) }

func (r Results) path(s Sequence, extension string) string {
	return filepath.Join(string(r), string(s.Kind), fmt.Sprint(s.Seed, extension))
}

// Entry returns the zero Entry for a sequence that has none.
func (r Results) Entry(s Sequence) (Entry, error) { return load[Entry](r.path(s, ".json"), s) }

// SetEntry stores a verdict.
func (r Results) SetEntry(s Sequence, e Entry) error { return store(r.path(s, ".json"), s, e) }

// Tries returns Kafka's runs of a sequence.
func (r Results) Tries(s Sequence) ([]Try, error) { return load[[]Try](r.path(s, ".kafka.gz"), s) }

// SetTries stores Kafka's runs.
func (r Results) SetTries(s Sequence, tries []Try) error {
	return store(r.path(s, ".kafka.gz"), s, tries)
}

func load[T any](path string, s Sequence) (value T, _ error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	} else if err != nil {
		return value, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if filepath.Ext(path) == ".gz" {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return value, fmt.Errorf("%s: %w", path, err)
		}
		decoder = json.NewDecoder(unzipped)
	}
	var file stored[T]
	if err := decoder.Decode(&file); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	if file.Digest != s.digest() {
		return value, nil
	}
	return file.Value, nil
}

// store replaces the file whole, so that a run can be killed at any moment.
func store[T any](path string, s Sequence, value T) error {
	data, err := json.Marshal(stored[T]{s.digest(), value})
	if err != nil {
		return err
	}
	if filepath.Ext(path) == ".gz" {
		var zipped bytes.Buffer
		w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed) // the level is valid, and a buffer takes every write
		_, _ = w.Write(data)
		_ = w.Close()
		data = zipped.Bytes()
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".new", data, 0o644)); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
