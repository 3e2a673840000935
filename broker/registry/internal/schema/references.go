package schema

// Transitive lists the references at every depth, each after those that it refers to.
// As in Confluent's AbstractSchemaProvider, only the first reference with a name counts.
func (s *Source) Transitive() []Reference {
	var all []Reference
	seen := map[string]bool{}
	var visit func(*Source)
	visit = func(source *Source) {
		for _, reference := range source.References {
			if !seen[reference.Name] {
				seen[reference.Name] = true
				visit(reference.Source)
				all = append(all, reference)
			}
		}
	}
	visit(s)
	return all
}
