// Package manual runs the shell examples of README.md and docs/ against the built binary.
//
// Every block that opens with "```sh" runs in bash, in a directory of its own that holds
// the contents of files/, and each of its commands must succeed. It finds a cluster of three
// brokers with the topic orders, on free ports that stand in for 9092 and 9080.
//
//   - If it has "# =>" comments, it must print what they say, where "..." stands for any text.
//     The reports of commands that only change the cluster are left out.
//   - A block that opens with "```sh setup" runs before each later block of its page.
//   - rules_test.go lists the only commands that are not run, and what else examples take for granted.
package manual
