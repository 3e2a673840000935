// Package clients tests kafsim with unmodified Kafka clients, applications and tools.
// docs/reference/clients.md says how to run it and how to add a test or a client.
package clients
