package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/kafsim/kafsim/broker/httpapi/internal/view"
	"github.com/kafsim/kafsim/broker/internal/inflight"
)

// viewPrefix begins the routes that are private to the dashboard. They are in no document, and change with the page.
const viewPrefix = "/dashboard/api/"

// serveViews names a method in each pattern, or it would conflict with that of the page's files.
func serveViews(mux *http.ServeMux, views *view.Views, registry http.Handler, budget *inflight.Budget) {
	for _, r := range viewRoutes(views) {
		mux.Handle(r.method+" "+r.path, conditional(counted(r, budget), views))
	}
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		mux.Handle(method+" "+viewPrefix+"registry/", conditional(registryView(registry), views))
	}
}

func viewRoutes(v *view.Views) []route {
	return []route{
		viewRoute(http.MethodGet, "overview", plain(v.Overview)),
		viewRoute(http.MethodGet, "connect", plain(v.Connect)),
		viewRoute(http.MethodGet, "clients", queried(v.Clients)),
		viewRoute(http.MethodGet, "topics", queried(v.Topics)),
		viewRoute(http.MethodGet, "topic", queried(v.Topic)),
		viewRoute(http.MethodGet, "partitions", queried(v.Partitions)),
		viewRoute(http.MethodGet, "records", v.Records),
		viewRoute(http.MethodGet, "record", queried(v.Record)),
		viewRoute(http.MethodGet, "groups", queried(v.Groups)),
		viewRoute(http.MethodGet, "group", queried(v.Group)),
		viewRoute(http.MethodGet, "rebalances", queried(v.Rebalances)),
		viewRoute(http.MethodGet, "subjects", v.Subjects),
		viewRoute(http.MethodGet, "findings", plain(v.Findings)),
		viewRoute(http.MethodPost, "scan", plain(v.Scan)),
		viewRoute(http.MethodGet, "choices", queried(func(q view.ChoicesQuery) (view.Choices, error) { return v.Choices(q), nil })),
	}
}

// viewRoute tells the page how long each answer took to build, so that it asks a large cluster less often.
func viewRoute[In, Out any](method, name string, build func(context.Context, In) (Out, error)) route {
	return control(name, method+" "+viewPrefix+name, "", func(ctx context.Context, in In) (Out, error) {
		began := time.Now()
		out, err := build(ctx, in)
		header := exchangeOf(ctx).Header()
		header.Set("Server-Timing", fmt.Sprintf("work;dur=%.2f", time.Since(began).Seconds()*1000))
		header.Set("Cache-Control", "no-store")
		return out, err
	})
}

func plain[Out any](build func() Out) func(context.Context, none) (Out, error) {
	return func(context.Context, none) (Out, error) { return build(), nil }
}

func queried[In, Out any](build func(In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(_ context.Context, in In) (Out, error) { return build(in) }
}

// registryView keeps the page from using up a fault that was meant for a client.
func registryView(registry http.Handler) http.Handler {
	return http.StripPrefix(viewPrefix+"registry", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		view.ServeRegistry(registry, w, r)
	}))
}
