// Package search looks for the smallest failure of Kafka that breaks a test command.
//
// It traces calm runs, makes a plan for each request worth disturbing, judges each run, and
// confirms, shrinks, merges and explains the failures. It has no cluster, socket or process:
// package broker/explore runs a plan and hands back a [Run].
//
// Invariants:
//   - A step names a request, never a time or a port, so that it fires again in a later run.
//   - A run in which no step fired is a calm run. It is never a finding.
//   - Where the evidence for a silent loss also has an innocent reading, there is no finding.
package search
