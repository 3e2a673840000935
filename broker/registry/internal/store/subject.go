package store

import (
	"strings"
	"unicode"
)

// A subject is a string. One in a context other than the default is qualified, as in ":.ctx:name".
// With an empty name, it stands for the context.

const (
	// DefaultContext is that of the subjects that name none.
	DefaultContext = "."
	// AnyContext is a prefix that matches in every context.
	AnyContext = ":*:"
	// globalScope holds the config and the mode that every context falls back to.
	globalScope   = ":" + globalContext + ":"
	globalContext = ".__GLOBAL"
)

// Split returns a subject's context, and its name there.
func Split(subject string) (context, name string) {
	if !strings.HasPrefix(subject, ":.") && !strings.HasPrefix(subject, AnyContext) {
		return DefaultContext, subject
	}
	context, name, _ = strings.Cut(subject[1:], ":")
	return context, name
}

// Qualify is the inverse of [Split].
func Qualify(context, name string) string {
	if context == DefaultContext {
		return name
	}
	return ":" + context + ":" + name
}

// Canonical returns the spelling of a subject that this package's functions expect.
func Canonical(subject string) string { return Qualify(Split(subject)) }

func contextOf(subject string) string {
	context, _ := Split(subject)
	return context
}

// Resolve returns the subject that a reference or an alias means, which is in its parent's context unless it names another.
func Resolve(parent, subject string) string {
	if contextOf(subject) == DefaultContext && contextOf(parent) != DefaultContext {
		return Qualify(contextOf(parent), subject)
	}
	return Canonical(subject)
}

// checkSubject refuses the names that are reserved. Only settings may be in the global context.
func checkSubject(subject string, isSetting bool) error {
	context, name := Split(subject)
	if strings.ContainsFunc(subject, unicode.IsControl) || name == "__GLOBAL" || name == "__EMPTY" || context == globalContext && !isSetting {
		return Errorf(42208, "The specified subject '%s' is not a valid.", subject)
	}
	return nil
}

// covers reports whether a subject is scope, or is in the context that scope stands for.
func covers(scope, subject string) bool {
	context, name := Split(scope)
	return scope == subject || name == "" && (context == globalContext || context == contextOf(subject))
}

// hasPrefix applies the parameter subjectPrefix, which looks in the default context unless it names others.
func hasPrefix(subject, prefix string) bool {
	context, name := Split(subject)
	wantedContext, wantedName := Split(prefix)
	if strings.HasPrefix(prefix, ":.") && strings.Count(prefix, ":") == 1 {
		return strings.HasPrefix(context, wantedContext)
	}
	return (wantedContext == "*" || wantedContext == context) && strings.HasPrefix(name, wantedName)
}
