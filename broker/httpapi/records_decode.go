package httpapi

import (
	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/registry"
)

// decodeProbe is a Decoder that decodes nothing, and finds out if one would.
type decodeProbe struct {
	schemas   *registry.Registry
	tried     int
	decodable bool
}

func (p *decodeProbe) Decode(topic string, r broker.Record) *broker.Decoded {
	const mostTried = 100
	if !p.decodable && p.tried < mostTried {
		p.tried++
		d := p.schemas.Decode(topic, r)
		p.decodable = d != nil && (d.Key != nil || d.Value != nil)
	}
	return nil
}

// decoder returns the registry if a request asks to decode, or else the probe. A cluster without schemas is spared that.
func (p *decodeProbe) decoder(c *broker.Cluster, decode bool) broker.Decoder {
	if decode {
		return p.schemas
	}
	if _, err := c.Topic("_schemas"); err != nil {
		return nil
	}
	return p
}
