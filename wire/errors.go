package wire

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Error is a Kafka error code with the reason it was given. A nil *Error is
// success, and its methods say so, so that replies can be filled without a branch.
type Error struct {
	code    int16
	message string
}

// Errorf returns an error with the code of kind.
func Errorf(kind *kerr.Error, format string, args ...any) *Error {
	return &Error{code: kind.Code, message: fmt.Sprintf(format, args...)}
}

// Err returns an error with the code of kind and no reason.
func Err(kind *kerr.Error) *Error { return &Error{code: kind.Code} }

// Code returns the code for a reply: 0 on success.
func (e *Error) Code() int16 {
	if e == nil {
		return 0
	}
	return e.code
}

// Message returns the reason for a reply: null on success or when none was given.
func (e *Error) Message() *string {
	if e == nil || e.message == "" {
		return nil
	}
	return &e.message
}

// Has reports whether e has the code of kind.
func (e *Error) Has(kind *kerr.Error) bool { return e.Code() == kind.Code }

func (e *Error) Error() string {
	if e.message == "" {
		return ErrorName(e.code)
	}
	return ErrorName(e.code) + ": " + e.message
}

// ErrorName returns Kafka's name for a code, such as NOT_ENOUGH_REPLICAS.
func ErrorName(code int16) string {
	switch code {
	case 0:
		return "NONE"
	case kerr.NotLeaderForPartition.Code:
		return "NOT_LEADER_OR_FOLLOWER" // kerr keeps the name from before Kafka 2.6
	}
	return kerr.TypedErrorForCode(code).Message
}
