// Package packaging tests kafsim as it is shipped: the image, its network rule,
// go install, and the builds for other systems. docs/reference/container.md lists what it needs.
package packaging
