package httpapi_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker/httpapi"
)

func TestBadRequestsAreRefusedWithTheirCause(t *testing.T) {
	a := newAPI(t, httpapi.Options{})
	for _, test := range []struct {
		request string
		status  int
		cause   string
	}{
		{"GET /v1/nothing", 404, "/openapi.json"},
		{"GET /v1/reset", 405, "takes POST"},
		{"POST /v1/brokers/9/kill", 404, "broker 9"},
		{"POST /v1/brokers/0/start", 404, "broker 0"},
		{"POST /v1/brokers/two/kill", 400, `"two" is not a valid integer`},
		{`POST /v1/brokers/1/kill {"hard":true}`, 400, "takes none"},
		{"GET /v1/topics/missing", 404, `"missing"`},
		{"GET /v1/groups/a%2Fb", 404, `"a/b"`},
		{"DELETE /v1/faults/7", 404, "7"},
		{"POST /v1/clock/advance", 400, `needs the field "by"`},
		{`POST /v1/clock/advance {"by":null}`, 400, `needs the field "by"`},
		{`POST /v1/clock/advance {"by":46}`, 400, `"by" takes a JSON string`},
		{`POST /v1/clock/advance {"by":"-1s"}`, 400, "not a duration"},
		{`POST /v1/clock/advance {"by":"1s"} {}`, 400, "not JSON"},
		{`POST /v1/clock/advance ["1s"]`, 400, "must be a JSON object"},
		{`POST /v1/faults {"action":"hang","topics":"a"}`, 400, "the choices are action, api, broker, topic"},
		{`POST /v1/topics {"name":"a","seed":"records.jsonl"}`, 400, `unknown field "seed"`},
		{`POST /v1/faults {"action":"hang","probability":0}`, 400, "probability cannot be zero"},
		{`POST /v1/faults {"action":"hang","times":0}`, 400, "times cannot be zero"},
		{`POST /v1/faults {"action":"hang","broker":0}`, 400, "broker cannot be zero"},
		{`POST /v1/faults {"action":"hang","for":"0s"}`, 400, "for cannot be zero"},
		{`POST /v1/topics {"name":"a","partitions":0}`, 400, "partitions cannot be zero"},
		{`POST /v1/topics {"name":"a","replicas":4}`, 400, "4"},
		{`POST /v1/topics/orders/records {"records":[{"value":"a"},{"value":"b","partition":2}]}`, 400, "record 2: "},
		{`POST /v1/topics/orders/records {"records":[{"vaule":"a"}]}`, 400, `unknown field "vaule"`},
		{`POST /v1/topics/orders/records {"records":[null]}`, 400, "must be a JSON object"},
		{"GET /v1/topics/orders/records?limt=1", 400, "the choices are partition"},
		{"GET /v1/topics/orders/records?limit=1&limit=2", 400, "more than once"},
		{"GET /v1/topics/orders/records?limit=10001", 400, "1 to 10000"},
		{"GET /v1/topics/orders/records?cursor=x", 400, "cursor"},
		{"GET /v1/topics/orders/records?partition=2", 404, "2"},
		{`POST /v1/groups/g/wait {"timeout":"1ms"}`, 409, "its first member"},
		{`PUT /v1/advertise {"brokers":{"1":"fine","2":"not fine"}}`, 400, "not fine"},
		{`PUT /v1/advertise {"brokers":{"1":"fine","4":"fine"}}`, 404, "broker 4"},
		{"POST /v1/topics " + strings.Repeat(" ", 128<<20+1), 413, "128 MiB"},
	} {
		a.expect(test.request, test.status, test.cause)
	}
	if s := a.Status(); s.Topics != 1 || s.MemoryBytes != 0 || s.ClockAhead != 0 || s.Brokers[0].Advertised != "" || s.Brokers[0].State != "running" {
		t.Errorf("a refused request changed the cluster: %+v", s)
	}
}

func TestOtherSitesCannotControlTheCluster(t *testing.T) {
	a := newAPI(t, httpapi.Options{})
	a.expect("POST /v1/brokers/1/kill", 403, "another site", "Sec-Fetch-Site: cross-site")
	a.expect("POST /v1/brokers/1/kill", 403, "another site", "Origin: https://shop.example")
	a.expect("GET /v1/cluster", 403, "shop.example", "Host: shop.example:9080")
	a.expect("GET /v1/cluster", 403, "localhost.example", "Host: localhost.example")
	for _, host := range []string{"localhost:9080", "LOCALHOST", "app.localhost", "[::1]:9080"} {
		a.expect("GET /v1/cluster", 200, `"id":1,"address":"`+a.Addrs()[0]+`","state":"running"`, "Host: "+host)
	}
	a.expect("POST /v1/brokers/1/kill", 200, "killed", "Sec-Fetch-Site: same-origin", "Origin: http://127.0.0.1:9080")

	a = newAPI(t, httpapi.Options{AnyHost: true})
	a.expect("GET /healthz", 200, "ok", "Host: kafsim:9080")
	a.expect("POST /v1/reset", 403, "another site", "Host: kafsim:9080", "Sec-Fetch-Site: cross-site")
}

func TestTheTokenGuardsAllButHealthAndOAuth(t *testing.T) {
	a := newAPI(t, httpapi.Options{Token: "sesame"})
	for path, methods := range readDocument(newAPI(t, httpapi.Options{})).Paths {
		for method := range methods {
			if path != "/healthz" && path != "/oauth/token" && path != "/oauth/jwks" {
				a.expect(strings.ToUpper(method)+" "+path, http.StatusUnauthorized, "--http-token")
			}
		}
	}
	a.expect("GET /healthz", 200, "ok")
	a.expect("GET /v1/cluster", 401, "token", "Authorization: Bearer sesam")
	a.expect("GET /v1/cluster", 200, "clusterId", "Authorization: bearer sesame")
	a.expect("GET /v1/cluster", 200, "clusterId", "Authorization: Basic bWU6c2VzYW1l") // me:sesame
}
