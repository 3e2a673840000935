//go:build !unix

package main

import "os"

// Ctrl-C is caught so that the cluster outlives the command's clean-up.
var forwardedSignals = []os.Signal{os.Interrupt}

// sentByTerminal is true because the console gives Ctrl-C to every process attached to it.
func sentByTerminal(os.Signal) bool { return true }
