package broker

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// RecordFormat is how a file holds records. In each, a line is one record and blank lines are skipped.
type RecordFormat string

const (
	// FormatLines makes each line a value with no key.
	FormatLines RecordFormat = "lines"
	// FormatJSON reads each line as a [Record].
	FormatJSON RecordFormat = "json"
	// FormatAuto is FormatJSON if some line is a JSON object with a key or a value,
	// or begins like an object and is not valid JSON. Otherwise it is FormatLines.
	FormatAuto RecordFormat = "auto"
)

const (
	maxRecordFileBytes = 64 << 20
	maxRecordsAtOnce   = 1_000_000
)

// A seed file has no flag for its format, so the advice has a way that needs none.
const otherLinesAdvice = `to store a line as it is, wrap it as {"value":LINE} or give kafsim produce --format lines`

var errNotUTF8 = errors.New("the text is not UTF-8: save it as UTF-8, or give binary data as valueBase64")

// RecordFile is the records of a file.
type RecordFile struct {
	Records []Record
	name    string
	lines   []int // by record
}

// ReadRecords reads a whole file of records. Its errors begin with name and a line number.
func ReadRecords(name string, r io.Reader, format RecordFormat) (*RecordFile, error) {
	if !slices.Contains([]RecordFormat{FormatAuto, FormatLines, FormatJSON}, format) {
		return nil, fmt.Errorf("the format is %s, %s or %s, not %q", FormatAuto, FormatLines, FormatJSON, format)
	}
	f := &RecordFile{name: name}
	if err := f.readLines(r); err != nil {
		return nil, err
	}
	sign := -1
	if format == FormatAuto {
		sign = slices.IndexFunc(f.Records, func(line Record) bool { return meantAsRecord(line.Value) })
	}
	if format != FormatJSON && sign < 0 {
		return f, nil
	}
	for i := range f.Records {
		if err := f.Records[i].UnmarshalJSON(f.Records[i].Value); err != nil {
			if sign >= 0 {
				err = fmt.Errorf("%w (line %d makes this JSON Lines, with one record on each line; %s)", err, f.lines[sign], otherLinesAdvice)
			}
			return nil, f.Locate(&RecordError{i, err})
		}
	}
	return f, nil
}

// readLines makes a value of each line that is not blank.
func (f *RecordFile) readLines(r io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxRecordFileBytes+1))
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if len(text) > maxRecordFileBytes {
		return fmt.Errorf("%s: a file of records holds at most %d MiB", f.name, maxRecordFileBytes>>20)
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	// Made at once: Go cannot interrupt the copy of a growing list, and a collection would stop every client until it ends.
	most := min(bytes.Count(text, []byte("\n"))+1, maxRecordsAtOnce)
	f.Records, f.lines = make([]Record, 0, most), make([]int, 0, most)
	number := 0
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		number++
		// Files that were joined keep their byte-order marks.
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		switch {
		case len(bytes.TrimSpace(line)) == 0:
			continue
		case !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0:
			return fmt.Errorf("%s:%d: %w", f.name, number, errNotUTF8)
		case len(f.Records) == maxRecordsAtOnce:
			return fmt.Errorf("%s:%d: a file holds at most %d records", f.name, number, maxRecordsAtOnce)
		}
		f.Records, f.lines = append(f.Records, Record{Value: line}), append(f.lines, number)
	}
	return nil
}

func meantAsRecord(line []byte) bool {
	var o object
	var list []object
	if bytes.HasPrefix(line, []byte("[")) && json.Unmarshal(line, &list) == nil {
		return slices.ContainsFunc(list, object.hasContent) // to be refused, not stored as one value
	}
	return bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) && (json.Unmarshal(line, &o) != nil || o.hasContent())
}

// Locate rewrites a [RecordError] about f.Records to name the file and the line. It returns other errors as they are.
func (f *RecordFile) Locate(err error) error {
	if e, ok := errors.AsType[*RecordError](err); ok && e.Index < len(f.lines) {
		return fmt.Errorf("%s:%d: %w", f.name, f.lines[e.Index], e.Err)
	}
	return err
}

// readSeed reads the records that a topic starts with. With no path there are none.
func readSeed(path string) (*RecordFile, error) {
	if path == "" {
		return &RecordFile{}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // only read
	return ReadRecords(path, file, FormatAuto)
}
