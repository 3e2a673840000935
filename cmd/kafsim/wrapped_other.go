//go:build !unix

package main

// endWithWrapper does nothing. On Windows, Node puts its children in a job that ends with it.
func endWithWrapper() {}
