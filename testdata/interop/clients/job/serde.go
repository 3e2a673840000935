package job

// The kinds of job that use a schema registry. Each makes a new client, so nothing is cached, and ends.
const (
	// Serialize registers Schema for Topic's values, and gives Value's "payload" and "header" in base64.
	Serialize Kind = "serialize"
	// Deserialize gives the "value" of Payload and Header, as JSON.
	Deserialize Kind = "deserialize"
)

// Serde is the input of those jobs.
type Serde struct {
	URL string `json:"url"`
	// Password is for basic authentication.
	Password string `json:"password"`

	Type       string      `json:"type"` // AVRO, PROTOBUF or JSON
	Schema     string      `json:"schema"`
	References []Reference `json:"references"`
	// Descriptors is a FileDescriptorSet, which stands in for generated code. Message is a full name in it.
	Descriptors []byte `json:"descriptors"`
	Message     string `json:"message"`

	Value string `json:"value"`
	// InHeader asks for the schema's GUID in a header, in place of its id in the payload.
	InHeader bool   `json:"inHeader"`
	Payload  []byte `json:"payload"`
	Header   []byte `json:"header"`
}

// Reference is a schema that is registered already.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}
