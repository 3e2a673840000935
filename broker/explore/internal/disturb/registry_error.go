package disturb

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

// A registry's nodes pass writes to their leader, and answer 50003 while a new one is elected. They serve reads
// themselves, so those fail only at the load balancer, while a node restarts.
var registryError = &Disturbance{
	Kind: search.Kind{
		Name: "registry-error", Effect: "REQUEST gets a retriable error from the schema registry", Cure: cureRegistry, TakesError: true, HarshIf: neverRepeated,
		On:    map[string]int{fault.GetSchema: 70, fault.RegisterSchema: 55, fault.LookUpSchema: 40, fault.GetSchemaVersion: 40},
		Harsh: map[string]int{fault.CheckCompatibility: 10, fault.DeleteSchema: 10, fault.SchemaRegistry: 10},
	},
	Apply: func(s *Scene) error {
		code := "503"
		if s.Request.API == fault.RegisterSchema || s.Request.API == fault.DeleteSchema {
			code = "50003"
		}
		s.Release(config.Fault{Action: "error", API: s.Request.API, Error: cmp.Or(s.Error, code)})
		return nil
	},
}

// neverRepeated knows the libraries that cannot repeat a POST, so that every suite that uses one would fail.
// confluent-kafka-go, which has Go's own User-Agent, tries again without the body.
func neverRepeated(r, _ *search.Request) bool {
	return strings.HasPrefix(r.Route, "POST ") && slices.Contains([]string{"Go-http-client", "franz-go", "@kafkajs"}, r.Client)
}

var cureRegistry = map[string]string{
	"":              "Leave the registry client's retries on (max.retries), and when a serializer fails, try the record again or fail: do not drop it.",
	fault.GetSchema: "A deserializer also fails when it cannot reach the registry. Retry such a record; skip or set aside only one that is malformed.",
}
