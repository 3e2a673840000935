// Command program recovers from a panic as a cluster's goroutines do, outside a test binary.
package main

import (
	"fmt"

	"go.uber.org/zap"

	"github.com/kafsim/kafsim/broker/internal/panics"
)

func main() {
	func() {
		defer panics.Reporter{Log: zap.NewExample()}.Recover("a request")
		panic("injected")
	}()
	fmt.Println("the program goes on")
}
