package httpapi

import (
	"embed"
	"net/http"
)

//go:embed dashboard/*.html dashboard/*.svg dashboard/*.js dashboard/*/*.js dashboard/style
var dashboard embed.FS

// dashboardPolicy lets the page load nothing but its own files, so a name or record
// that got into the markup by mistake still could not run or fetch anything.
const dashboardPolicy = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// serveDashboard adds the page at / and its files. They are not routes of the API.
func serveDashboard(mux *http.ServeMux) {
	serve := func(w http.ResponseWriter, r *http.Request, name string) {
		w.Header().Set("Content-Security-Policy", dashboardPolicy)
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeFileFS(w, r, dashboard, "dashboard/"+name)
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Vary", "Accept") // the schema registry has a root too
		serve(w, r, "index.html")
	})
	for _, folder := range []string{"", "core/", "lib/", "style/", "ui/", "views/"} {
		mux.HandleFunc("GET /dashboard/"+folder+"{file}", func(w http.ResponseWriter, r *http.Request) {
			serve(w, r, folder+r.PathValue("file"))
		})
	}
}
