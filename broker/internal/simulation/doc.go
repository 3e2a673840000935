// Package simulation tests the production core with a manual clock and no sockets.
//
// A seed chooses a cluster, some kinds of client, a length and what goes wrong. The cluster
// is broken for a while, then healed, and must converge. The clients speak Kafka's protocol,
// as coroutines that run one at a time, so a seed always gives the same run. A checker that
// shares no logic with the core keeps its own record of what was committed.
//
//	go test ./broker/internal/simulation -run Seeds -seeds 20000
//	go test ./broker/internal/simulation -run Seeds -first 1234 -seeds 1 -trace
package simulation
