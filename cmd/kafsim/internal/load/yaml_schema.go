package load

import (
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/kafsim/kafsim/config"
)

func (y *yamlFile) schema(n *yaml.Node) error {
	s := config.SchemaSpec{Origin: y.at(n)}
	if err := y.mapping(n, readers{
		"subject":       scalar(y, &s.Subject, someText),
		"file":          scalar(y, &s.File, someText),
		"type":          scalar(y, &s.Type, someText),
		"compatibility": scalar(y, &s.Compatibility, someText),
		"normalize":     scalar(y, &s.Normalize, "true or false"),
		"references": y.each(func(n *yaml.Node) error {
			r, err := y.reference(n)
			s.References = append(s.References, r)
			return err
		}),
	}); err != nil {
		return err
	}
	if s.Subject == "" || s.File == "" {
		return y.errorf(n, "a schema needs a subject and a file")
	}
	if !filepath.IsAbs(s.File) {
		s.File = filepath.Join(filepath.Dir(y.path), s.File)
	}
	y.schemas = append(y.schemas, s)
	return nil
}

func (y *yamlFile) reference(n *yaml.Node) (r config.SchemaReference, err error) {
	if n.Kind == yaml.ScalarNode {
		r, err = config.ParseSchemaReference(n.Value)
		if err != nil {
			return r, y.errorf(n, "%w", err)
		}
		return r, nil
	}
	err = y.mapping(n, readers{
		"name":    scalar(y, &r.Name, someText),
		"subject": scalar(y, &r.Subject, someText),
		"version": scalar(y, &r.Version, wholeNumber),
	})
	if err == nil && (r.Name == "" || r.Subject == "" || hasKey(n)("version") && r.Version < 1) {
		err = y.errorf(n, "a reference needs a name and a subject, and its version counts from 1")
	}
	return r, err
}
