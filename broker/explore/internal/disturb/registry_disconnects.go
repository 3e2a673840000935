package disturb

import (
	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var registryDisconnects = &Disturbance{
	Kind: search.Kind{
		Name: "registry-disconnects", Effect: "the schema registry's answer to REQUEST is lost with its connection", Cure: cureRegistry, HarshIf: neverRepeated,
		On:    map[string]int{fault.GetSchema: 50, fault.RegisterSchema: 40, fault.LookUpSchema: 20, fault.GetSchemaVersion: 20},
		Harsh: map[string]int{fault.CheckCompatibility: 10, fault.DeleteSchema: 10, fault.SchemaRegistry: 10},
	},
	Apply: func(s *Scene) error {
		s.Release(config.Fault{Action: "drop-response", API: s.Request.API})
		return nil
	},
}
