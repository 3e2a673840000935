package avro

// Identity inlines the references and sorts what has no order, since Confluent compares Avro schemas by structure.
func (s *parsed) Identity() string {
	p := newPrinter(nil, len(s.text))
	p.sorted = true
	p.stored(s.root, "")
	if p.err != nil { // too deep with its references
		return s.text
	}
	return string(p.out)
}

func (s *parsed) HasField(name string) bool {
	return s.root.kind == kindRecord && s.root.field(name) != nil
}

func (s *parsed) CheckFields() error { return nil }
