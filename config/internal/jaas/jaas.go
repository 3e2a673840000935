// Package jaas reads Java's login configuration, as a file or as Kafka's sasl.jaas.config.
//
// No error of this package quotes its input, which holds passwords.
package jaas

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes bounds a JAAS file.
const maxFileBytes = 4 << 20

// Module is one login module with its options.
type Module struct {
	Class   string
	Options map[string]string
}

// ParseModules reads the value of sasl.jaas.config.
func ParseModules(text string) ([]Module, error) {
	s := newScanner(text, `"'`)
	modules, err := s.modules()
	if err == nil && s.kind != end {
		err = s.expected("the class of a login module")
	}
	return modules, err
}

// ReadFile returns the login modules of each section of a file.
func ReadFile(path string) (map[string][]Module, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // only read
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s: a JAAS file holds at most %d MiB", path, maxFileBytes>>20)
	}
	s := newScanner(string(text), `"`) // unlike Kafka's JaasConfig, Java's ConfigFile takes no single quotes
	sections, err := s.sections()
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, s.line(), err)
	}
	return sections, nil
}

func (s *scanner) sections() (map[string][]Module, error) {
	sections := map[string][]Module{}
	for s.kind != end {
		if _, seen := sections[s.token]; seen {
			return nil, errors.New("a section of this name came before")
		}
		name, named := s.takeValue()
		if !named || !s.take('{') {
			return nil, s.expected("a section, as in KafkaServer {")
		}
		modules, err := s.modules()
		if err != nil {
			return nil, err
		}
		if !s.take('}') || !s.take(';') {
			return nil, s.expected("}; at the end of the section")
		}
		sections[name] = modules
	}
	return sections, nil
}

func (s *scanner) modules() (modules []Module, err error) {
	for s.kind == word {
		class, _ := s.takeValue()
		if s.kind != word || !slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(s.token)) {
			return nil, s.expected("required, requisite, sufficient or optional after the login module's class")
		}
		s.next()
		module := Module{Class: class, Options: map[string]string{}}
		for !s.take(';') {
			name, named := s.takeValue()
			if !named {
				return nil, s.expected(`NAME="VALUE", or the ; that ends the login module`)
			}
			if !s.take('=') {
				return nil, s.expected("= after the name of an option; a value with punctuation or spaces needs double quotes")
			}
			value, valued := s.takeValue()
			if !valued {
				return nil, s.expected("the value of an option, in double quotes")
			}
			module.Options[name] = value
		}
		modules = append(modules, module)
	}
	return modules, nil
}
