package goapps

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestMailer(t *testing.T) {
	ctx, client := begin(t, kgo.DefaultProduceTopic("mail"))
	must(t, createTopic(ctx, client, "mail", 1))
	sent, stopped := make(chan string), make(chan error, 1)
	go func() { stopped <- mailer{sent}.run(ctx, "mail") }()

	// Requests arrive over several heartbeats, as they do in service.
	arrivals := time.Tick(50 * time.Millisecond)
	for n := range 10 {
		<-arrivals
		address := fmt.Sprintf("user-%d@example.com", n)
		must(t, client.ProduceSync(ctx, kgo.StringRecord(address)).FirstErr())
		for got := ""; got != address; {
			select {
			case got = <-sent:
			case err := <-stopped:
				t.Fatalf("the mailer stopped before it wrote to %s: %v", address, err)
			}
		}
	}
}
