// Package registry is a schema registry with the REST API of Confluent Schema Registry 8.3, for Avro, Protobuf
// and JSON Schema.
//
//	server := httptest.NewServer(registry.New(cluster))
//
// Its state is the cluster's topic _schemas, in Confluent's format, so resets, snapshots and data directories
// cover it. The first write creates that topic. Package httpapi serves a registry beside the cluster's controls.
package registry

import (
	"net/http"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/registry/internal/rest"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

// MaxBodyBytes is the largest request body that a registry reads.
const MaxBodyBytes = rest.MaxBodyBytes

// Registry is a cluster's schema registry. It is safe for concurrent use, and a cluster may have several.
type Registry struct {
	cluster *broker.Cluster
	store   *store.Store
	api     *rest.Handler
}

// New returns a registry. It starts no goroutine, and leaves the cluster alone until it is used.
func New(cluster *broker.Cluster) *Registry {
	s := store.New(newTopicLog(cluster))
	return &Registry{cluster: cluster, store: s, api: rest.New(s, func() string { return cluster.Status().ClusterID })}
}

// ServeHTTP answers Confluent's routes, as the cluster's faults allow. It asks for no credentials.
func (r *Registry) ServeHTTP(w http.ResponseWriter, req *http.Request) { r.serveWithFaults(w, req) }

// Handles reports whether a request is meant for a registry that shares its port: it has one of the
// registry's paths, or asks for the root and accepts only JSON.
func Handles(req *http.Request) bool {
	return rest.HasPath(req.URL.Path) || req.URL.Path == "/" && rest.AcceptsOnlyJSON(req.Header.Values("Accept"))
}
