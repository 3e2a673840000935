// Package conformance holds the tests that compare kafsim with Apache Kafka's
// recorded answers. testdata/README.md describes the scenarios.
package conformance
