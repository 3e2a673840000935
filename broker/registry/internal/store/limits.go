package store

// docs/reference/limits.md states these.
const (
	// maxRecordBytes is what Confluent's producer sends: max.request.size, less a batch's and a record's headers.
	maxRecordBytes = 1<<20 - 87
	// maxEntries caps the versions, configs, modes and contexts together.
	maxEntries = 100_000
	// maxStateBytes caps the sum of their sizes.
	maxStateBytes = 256 << 20
	// itemBytes is added to a size for each reference, and for each tag and property of metadata.
	itemBytes = 64
	// maxReferences caps a schema's references at all depths, and maxSourceBytes their text with its own.
	maxReferences  = 1000
	maxSourceBytes = 4 << 20
	// maxParsedBytes caps the text of the stored schemas that are kept parsed.
	maxParsedBytes = 4 << 20
	// maxParsing is how many schemas are parsed at a time.
	maxParsing = 4
)

// hasRoom reports whether the state may grow by so many entries and bytes.
func (s *State) hasRoom(entries, bytes int) bool {
	return s.versionCount+len(s.configs)+len(s.modes)+len(s.contexts)+entries <= maxEntries && s.bytes+bytes <= maxStateBytes
}

func (s *State) checkRoom(entries, bytes int) error {
	if s.hasRoom(entries, bytes) {
		return nil
	}
	return NotPermitted("kafsim's registry holds at most %d versions and settings, of %d MiB in all: delete some permanently", maxEntries, maxStateBytes>>20)
}
