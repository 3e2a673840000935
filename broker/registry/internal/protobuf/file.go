package protobuf

import "google.golang.org/protobuf/encoding/protowire"

// file is a schema as it was written, less its comments. Names of types are not resolved.
type file struct {
	syntax        string // "proto2", "proto3", or empty when it is not stated
	pkg           string
	imports       []string
	publicImports []string
	options       []option
	messages      []*message
	enums         []*enum
	extends       []extend
	services      []service
}

type message struct {
	name       string
	reserved   [][]span
	options    []option
	fields     []*field
	oneofs     []oneof
	groups     []group
	extensions []extensionRanges
	extends    []extend
	messages   []*message
	enums      []*enum
}

type field struct {
	label        string // "optional", "required", "repeated" or empty
	typ          string // a map's is "map<key, value>"
	name         string
	number       int32
	defaultValue *string
	jsonName     *string
	options      []option
}

type oneof struct {
	name    string
	options []option
	fields  []*field
	groups  []group
}

type group struct {
	label  string
	name   string
	number int32
	fields []*field
}

// span is one item of a reserved or extensions statement: a name, a number or an inclusive range.
type span struct {
	name        string
	first, last int32
	isName      bool
	isRange     bool
}

type extensionRanges struct {
	spans   []span
	options []option
}

type extend struct {
	extendee string
	fields   []*field
}

type enum struct {
	name      string
	reserved  [][]span
	options   []option
	constants []constant
	// hadOptions keeps the braces on two lines when a format has removed all that was between them.
	hadOptions bool
}

type constant struct {
	name    string
	number  int32
	options []option
}

type service struct {
	name    string
	options []option
	methods []method
}

type method struct {
	name                      string
	input, output             string
	streamInput, streamOutput bool
	options                   []option
}

const maxFieldNumber = int32(protowire.MaxValidNumber)

func (m *message) field(name string) *field {
	for _, f := range m.fields {
		if f.name == name {
			return f
		}
	}
	return nil
}
