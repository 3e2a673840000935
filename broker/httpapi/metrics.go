package httpapi

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kafsim/kafsim/broker"
)

func metricsRoutes(c *broker.Cluster) []route {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "kafsim_memory_bytes", Help: "Memory that stored data keeps alive."},
		func() float64 { return float64(c.Status().MemoryBytes) }))
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return []route{stream("Metrics", "GET /metrics", "Prometheus metrics", "text/plain", func(w http.ResponseWriter, r *http.Request, _ none) error {
		handler.ServeHTTP(w, r)
		return nil
	})}
}
