// Package style holds the tests of coding rules that no linter checks. They cover the whole repository.
package style
