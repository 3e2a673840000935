package avro

// Identity is the normalised text with references inlined, since Confluent compares Avro schemas by structure.
func (s *parsed) Identity() string {
	text, err := printNormalized(s.root, nil)
	if err != nil { // too large with its references
		return s.text
	}
	return text
}

func (s *parsed) HasField(name string) bool {
	return s.root.kind == kindRecord && s.root.field(name) != nil
}

func (s *parsed) CheckFields() error { return nil }
