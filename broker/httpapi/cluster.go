package httpapi

import (
	"context"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// Health is the answer of /healthz. It says that kafsim is up, whatever has been done to its brokers.
type Health struct {
	Status string `json:"status"`
}

// ClockAdvance is the body of POST /v1/clock/advance.
type ClockAdvance struct {
	By config.Duration `json:"by"`
}

// Advertisement is the body of PUT /v1/advertise.
type Advertisement struct {
	// Brokers maps a broker's id to the HOST or HOST:PORT that clients are told. An empty address undoes that.
	Brokers map[int32]string `json:"brokers"`
}

// CertificateReplacement is the body of POST /v1/certificate/replace.
type CertificateReplacement struct {
	// Kind is valid, expired or untrusted.
	Kind broker.CertificateKind `json:"kind"`
}

func clusterRoutes(c *broker.Cluster) []route {
	return []route{
		control("Health", "GET "+healthPath, "Check that kafsim is up", func(context.Context, none) (Health, error) {
			return Health{"ok"}, nil
		}),
		control("Status", "GET /v1/cluster", "An overview of the cluster", func(context.Context, none) (broker.Status, error) {
			return c.Status(), nil
		}),
		control("Reset", "POST /v1/reset", "Return to the state at start", func(context.Context, none) (broker.Status, error) {
			return statusAfter(c, c.Reset())
		}),
		control("AdvanceClock", "POST /v1/clock/advance", "Act as if time had passed", func(_ context.Context, in ClockAdvance) (broker.Status, error) {
			return statusAfter(c, c.AdvanceClock(time.Duration(in.By)))
		}),
		control("Advertise", "PUT /v1/advertise", "Set the addresses that clients are told", func(_ context.Context, in Advertisement) (broker.Status, error) {
			return statusAfter(c, c.Advertise(in.Brokers))
		}),
		control("ReplaceCertificate", "POST /v1/certificate/replace", "Give the brokers a valid, expired or untrusted certificate",
			func(_ context.Context, in CertificateReplacement) ([]broker.Certificate, error) {
				return c.ReplaceCertificate(in.Kind)
			}),
	}
}

func statusAfter(c *broker.Cluster, err error) (broker.Status, error) { return c.Status(), err }
