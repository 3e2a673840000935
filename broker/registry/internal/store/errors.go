package store

import "fmt"

// Error is a refusal with Confluent's code, whose first three digits are the HTTP status.
type Error struct {
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [*Error].
func Errorf(code int, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// InvalidSchema is the code of a schema that cannot be parsed, or whose references cannot be found.
const InvalidSchema = 42201

// ErrInternal is Confluent's answer to the requests that it does not expect.
var ErrInternal error = &Error{500, "Internal Server Error"}

// ErrSchemaNotFound is the answer to a search that finds nothing.
var ErrSchemaNotFound error = &Error{40403, "Schema not found"}

// NotPermitted is the refusal of what a mode forbids, and of what kafsim does not do.
func NotPermitted(format string, args ...any) error { return Errorf(42205, format, args...) }

// SubjectNotFound is the error for a subject that has no version.
func SubjectNotFound(subject string) error { return Errorf(40401, "Subject '%s' not found.", subject) }

func versionNotFound(number int32) error { return Errorf(40402, "Version %d not found.", number) }

// InvalidVersion is the error for text that names no version.
func InvalidVersion(text string) error {
	return Errorf(42202, `The specified version '%s' is not a valid version id. Allowed values are between [1, 2^31-1] and the string "latest"`, text)
}

func stillReferenced(v *Version) error {
	return Errorf(42206, "One or more references exist to the schema {magic=1,keytype=SCHEMA,subject=%s,version=%d}.", v.Subject, v.Number)
}
