// Package differential compares kafsim's reading of patterns and of compressed
// batches with that of the Java libraries in Kafka's own jars, on generated input.
// It starts one JVM and no broker. -seed and -cases choose another or a longer run.
package differential
