package broker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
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
	// FormatJSON reads each line as a [Record], or as the envelope that kcat -J prints.
	FormatJSON RecordFormat = "json"
	// FormatAuto is FormatJSON if some line is a JSON object with a key or a value,
	// or begins like an object and is not valid JSON. Otherwise it is FormatLines, and so it is if
	// the first object has a field that no record has and that is no misspelling of one.
	FormatAuto RecordFormat = "auto"
)

const (
	maxRecordFileBytes = 64 << 20
	maxRecordsAtOnce   = 1_000_000
)

var errNotUTF8 = errors.New("the text is not UTF-8: save it as UTF-8, or give binary data as valueBase64")

// RecordFile is the records of a file.
type RecordFile struct {
	Records []Record
	// Notices says where the file was read in one of two likely ways.
	Notices []string

	name  string
	lines []int // by record
	// replayed says, by record, that it has an offset: it was consumed, so nobody chose its partition.
	replayed []bool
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
		var err error
		sign, err = f.recordSign()
		if err != nil {
			return nil, err
		}
	}
	if format != FormatJSON && sign < 0 {
		if i := slices.IndexFunc(f.Records, func(line Record) bool { return !utf8.Valid(line.Value) }); i >= 0 {
			return nil, f.Locate(&RecordError{i, errNotUTF8}) // kcat's line among others
		}
		return f, nil
	}
	f.replayed = make([]bool, len(f.Records))
	onlyValues := sign >= 0
	for i := range f.Records {
		o, err := f.parse(i)
		if err != nil {
			if sign >= 0 {
				err = fmt.Errorf("%w (line %d makes this JSON Lines, with one record on each line; %s)", err, f.lines[sign], otherLinesAdvice)
			}
			return nil, f.Locate(&RecordError{i, err})
		}
		f.replayed[i] = o.given("offset") != nil
		onlyValues = onlyValues && len(o.fieldsBeyond([]string{"value", "timestamp"})) == 0
	}
	if onlyValues {
		f.notice(`%s is read as records, so of each line only what "value" holds is stored; %s`, name, otherLinesAdvice)
	}
	return f, nil
}

// parse replaces a line with the record that it describes, and returns its fields.
func (f *RecordFile) parse(i int) (o object, err error) {
	r := &f.Records[i]
	o = binaryKcat(r.Value)
	binary := o != nil
	if !binary {
		o, err = readObject(r.Value, "record")
	}
	switch {
	case err != nil:
	case o.isKcat():
		*r, err = readKcat(o, binary)
	default:
		err = r.read(o)
	}
	return o, err
}

// ForPartitions returns the file as it suits a topic with so many partitions. That is f itself, unless
// it has consumed records from a partition beyond those. In the copy, each consumed record then goes
// where its key belongs, and those with no key stay together by their old partitions.
func (f *RecordFile) ForPartitions(partitions int32) *RecordFile {
	placed := func(i int) bool { return i < len(f.replayed) && f.replayed[i] && f.Records[i].Partition != nil }
	highest := int32(-1)
	for i, r := range f.Records {
		if placed(i) {
			highest = max(highest, *r.Partition)
		}
	}
	if highest < partitions || partitions < 1 {
		return f
	}
	fitted := *f
	fitted.Records = slices.Clone(f.Records)
	for i, r := range f.Records {
		if placed(i) && r.Key != nil {
			fitted.Records[i].Partition = nil
		} else if placed(i) {
			fitted.Records[i].Partition = new(*r.Partition % partitions)
		}
	}
	fitted.notice("%s has records from partition %d, and the topic's last is %d, so the records are partitioned anew, by key", f.name, highest, partitions-1)
	return &fitted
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
	// Made at once: Go cannot interrupt the copy of a growing list, and a collection would stop every client until it ends.
	most := 0
	for range splitLines(text) {
		most = min(most+1, maxRecordsAtOnce)
	}
	f.Records, f.lines = make([]Record, 0, most), make([]int, 0, most)
	number := 0
	for line := range splitLines(text) {
		number++
		// Files that were joined keep their byte-order marks.
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		switch {
		case len(bytes.TrimSpace(line)) == 0:
			continue
		case !utf8.Valid(line) && binaryKcat(line) == nil || bytes.IndexByte(line, 0) >= 0:
			return fmt.Errorf("%s:%d: %w", f.name, number, errNotUTF8)
		case len(f.Records) == maxRecordsAtOnce:
			return fmt.Errorf("%s:%d: a file holds at most %d records", f.name, number, maxRecordsAtOnce)
		}
		f.Records, f.lines = append(f.Records, Record{Value: line}), append(f.lines, number)
	}
	return nil
}

// splitLines yields the lines, which end in LF, CRLF or CR. It does not copy the text, which Go could not interrupt either.
func splitLines(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for part := range bytes.SplitSeq(text, []byte("\n")) {
			for line := range bytes.SplitSeq(bytes.TrimSuffix(part, []byte("\r")), []byte("\r")) {
				if !yield(line) {
					return
				}
			}
		}
	}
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
