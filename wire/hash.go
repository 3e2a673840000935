package wire

import "unicode/utf16"

// StringHash returns Java's hash code of a string, on which some of Kafka's choices depend.
func StringHash(s string) (hash int32) {
	for _, unit := range utf16.Encode([]rune(s)) {
		hash = 31*hash + int32(unit)
	}
	return hash
}
