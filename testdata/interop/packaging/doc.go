// Package packaging tests kafsim as it is shipped: the image, its network rule,
// go install, and the builds for other systems. docs/container.md lists what it needs.
package packaging
