package jsontree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// FieldError is a fault at one place in a value. The path is added as the error returns through the value.
type FieldError struct {
	reversed []string
	problem  string
}

// Errorf returns a fault of the value at hand.
func Errorf(format string, args ...any) *FieldError {
	return &FieldError{problem: fmt.Sprintf(format, args...)}
}

// In places the fault inside an object's member. It returns nil for nil.
func (e *FieldError) In(name string) *FieldError {
	if e == nil {
		return nil
	}
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }) {
		return e.within("[" + strconv.Quote(name) + "]")
	}
	return e.within("." + name)
}

// At places the fault inside an array's item. It returns nil for nil.
func (e *FieldError) At(index int) *FieldError {
	if e == nil {
		return nil
	}
	return e.within("[" + strconv.Itoa(index) + "]")
}

func (e *FieldError) within(step string) *FieldError {
	return &FieldError{append(slices.Clip(e.reversed), step), e.problem}
}

// Depth is how far inside the value the fault is.
func (e *FieldError) Depth() int { return len(e.reversed) }

func (e *FieldError) Error() string {
	if len(e.reversed) == 0 {
		return e.problem
	}
	steps := slices.Clone(e.reversed)
	slices.Reverse(steps)
	return "field " + strings.TrimPrefix(strings.Join(steps, ""), ".") + ": " + e.problem
}
