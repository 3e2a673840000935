package goapps

import (
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// begin returns a context that ends when the test has waited too long, and a client.
func begin(t *testing.T, options ...kgo.Opt) (context.Context, *kgo.Client) {
	t.Helper()
	if bootstrap[0] == "" {
		t.Skip("the tests of the parent directory run this one, with KAFKA_BOOTSTRAP_SERVERS")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	t.Cleanup(cancel)
	client, err := connect(options...)
	must(t, err)
	t.Cleanup(client.Close)
	return ctx, client
}

func randomName(prefix string) string { return prefix + "-" + rand.Text() }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
