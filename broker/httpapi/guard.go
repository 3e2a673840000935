package httpapi

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

const healthPath = "/healthz"

// guard keeps web pages of other sites, and callers without the token, away from next.
func guard(next http.Handler, opts Options, refuse func(w http.ResponseWriter, status int, message string)) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch {
		case !opts.AnyHost && !isLocalName(r.Host):
			refuse(w, http.StatusForbidden, fmt.Sprintf("on loopback the API answers only to localhost or an IP address, not to %q", r.Host))
		case opts.LocalControl && !isPublic(r.URL.Path) && (!isLoopback(r.RemoteAddr) || !isLocalName(r.Host)):
			refuse(w, http.StatusForbidden, "without --http-token, this cluster is controlled only from its own machine, as localhost")
		case origins.Check(r) != nil:
			refuse(w, http.StatusForbidden, "a web page of another site cannot control the cluster")
		case opts.Token != "" && !isPublic(r.URL.Path) && !hasToken(r, opts.Token):
			w.Header()["Www-Authenticate"] = []string{`Basic realm="kafsim"`, `Bearer realm="kafsim"`}
			refuse(w, http.StatusUnauthorized, "the token is missing or wrong: give the cluster's --http-token")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isPublic(path string) bool { return path == healthPath || path == tokenPath || path == jwksPath }

func isLoopback(remote string) bool {
	addr, _ := netip.ParseAddrPort(remote) // the zero address is not loopback
	return addr.Addr().IsLoopback()
}

// isLocalName reports whether a Host header holds no name that another party's DNS could point here.
func isLocalName(header string) bool {
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: header}).Hostname()), ".")
	return host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host) != nil
}

func hasToken(r *http.Request, token string) bool {
	_, given, _ := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = rest
	}
	return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}
