// Package conformance holds the tests that compare the registry with Confluent's. testdata/registry/README.md
// describes their scripts and flags.
package conformance
