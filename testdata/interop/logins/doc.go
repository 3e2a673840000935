// Package logins holds kafsim to Kafka's verdicts on tokens, client certificates and IPv6 hosts.
// Scenarios cannot, since those need keys, fresh times and several listeners.
//
// The tests run on kafsim. With -kafka they run on Apache Kafka with the same settings, which shows that what they expect is right.
package logins
