// Package schema is what the registry needs of a type of schema. Packages avro, protobuf and
// jsonschema each have a Parse function that returns a [Schema].
package schema

// Source is a schema's text and the schemas that it refers to. Parsing reads nothing else.
type Source struct {
	Text string
	// References are the direct ones, in the order given. A schema that is reached twice is the same *Source.
	References []Reference
	// Strict makes the checks that a new schema gets, such as of Avro's defaults. A stored one is spared them.
	Strict bool
}

// Reference gives a schema the name by which its referrer knows it: an Avro full name, an import path or a $ref.
type Reference struct {
	Name   string
	Source *Source
}

// Schema is a parsed schema. It never changes, and is safe for concurrent use.
type Schema interface {
	// Text is what the registry stores.
	Text() string
	// Normalize returns the schema as normalize=true stores it.
	Normalize() (Schema, error)
	// Format returns the text for a read's format parameter. One that the type does not know gives Text.
	Format(format string) (string, error)
	// Incompatibilities says why this schema cannot read what writer wrote, in Confluent's messages, whose
	// placeholders for the two schemas are left as %s. Writer is of the same type. Lenient is compatibilityPolicy=LENIENT.
	Incompatibilities(writer Schema, lenient bool) []string
	// Identity is equal for two schemas exactly if a lookup of one finds the other, references and metadata aside.
	// It is Text, except for Avro, which compares by structure with references inlined.
	Identity() string
	// HasField reports whether a top-level record, message or object has a field of this name.
	HasField(name string) bool
	// CheckFields makes the further checks of validateFields=true.
	CheckFields() error
	// Encode turns a JSON value into the bytes that follow a record's schema id. Message names a Protobuf
	// message, and is empty for the first. An error names the field.
	Encode(json []byte, message string) ([]byte, error)
	// Decode turns the bytes that follow a record's schema id into JSON that Encode accepts, and names the Protobuf message.
	Decode(payload []byte) (json []byte, message string, err error)
}

// MaxDepth limits the nesting of a schema, and of a value that is encoded or decoded.
const MaxDepth = 200
