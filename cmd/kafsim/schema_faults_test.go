package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

// askRegistry returns a request's status and body, or "dropped".
func askRegistry(method, path, body string) string {
	req, _ := http.NewRequest(method, os.Getenv("KAFSIM_URL")+path, strings.NewReader(body))
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return "dropped"
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(answer))
}

func registerString(subject string) string {
	return askRegistry("POST", "/subjects/"+subject+"/versions", `{"schema":"\"string\""}`)
}

func begins(t *testing.T, got, want string) {
	t.Helper()
	if !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRegistryFaults(t *testing.T) {
	serve(t)
	for i, test := range []struct {
		fault, answer string
		applied       bool
	}{
		{"error --error 50001", `500 {"error_code":50001,"message":"kafsim's fault`, false},
		{"error-after --error 503", `503 {"error_code":503,`, true},
		{"drop-request", "dropped", false},
		{"drop-response", "dropped", true},
		{"hang --for 1s", "dropped", false},
		{"delay --delay 1ms", "200 ", true},
	} {
		subject := fmt.Sprint("s", i)
		kafsim(t, "", strings.Fields("fault add --times 1 --api registerschema --subject "+subject+" "+test.fault)...).prints(t, "api=RegisterSchema subject="+subject)
		begins(t, registerString("other"), "200 ")
		begins(t, askRegistry("GET", "/subjects/"+subject+"/versions", ""), "404 ")
		begins(t, registerString(subject), test.answer)
		if applied := kafsim(t, "", "schema", "get", subject).status == 0; applied != test.applied {
			t.Errorf("under %s, the request is applied: %t", test.fault, applied)
		}
		begins(t, registerString(subject), "200 ")
	}
	kafsim(t, "", "events", "--follow=false").prints(t, `fault 1 (error 50001 on RegisterSchema) hits "POST /subjects/s0/versions" from client "Go-http-client"`)
	kafsim(t, "", "fault", "unused").gives(t, "")
}

func TestRegistryFaultsSelect(t *testing.T) {
	serve(t)
	kafsim(t, "", "fault", "add", "drop-request").prints(t, "drop-request") // a released fault, which is Kafka's alone
	begins(t, registerString("s"), "200 ")
	for api, request := range map[string]string{
		"RegisterSchema": "POST /contexts/dev/subjects/s/versions", "LookUpSchema": "POST /subjects/:.dev:s", "GetSchema": "GET /schemas/ids/1?subject=:.dev:s",
		"GetSchemaVersion": "GET /subjects/:.dev:s/versions/latest", "CheckCompatibility": "POST /compatibility/subjects/:.dev:s/versions",
		"DeleteSchema": "DELETE /subjects/:.dev:s/versions/1", "SchemaRegistry": "GET /config/:.dev:s",
	} {
		kafsim(t, "", "fault", "add", "error", "--error", "42999", "--times", "1", "--api", api, "--subject", ":.dev:s").prints(t, api)
		method, path, _ := strings.Cut(request, " ")
		begins(t, askRegistry(method, path, ""), "429 ")
	}

	kafsim(t, "", "fault", "add", "drop-request", "--api", "SchemaRegistry").prints(t, "SchemaRegistry")
	kafsim(t, "", "schema", "list").prints(t, "s 1 1 AVRO")
	kafsim(t, "", "fault", "unused").prints(t, `{"action":"drop-request","api":"SchemaRegistry"}`)
	for cause, flags := range map[string]string{
		"does not hit the schema registry": "throttle --delay 1s --api GetSchema",
		"such as 50001":                    "error --error NOT_COORDINATOR --api GetSchema",
		`such as 50001; not "200"`:         "error --error 200 --subject s",
		"the only selector":                "hang --topic orders --api GetSchema",
		"Produce has no subject":           "hang --subject s --api Produce",
		"the nearest is GetSchema":         "hang --api Schema",
	} {
		kafsim(t, "", strings.Fields("fault add "+flags)...).refuses(t, cause)
	}
}

func TestHeldRegistryRequestsAreReleased(t *testing.T) {
	serve(t)
	for _, test := range []struct{ fault, release, answer string }{
		{"delay --delay 1h", "clock advance 2h", "200 "},
		{"delay --delay 1h", "fault clear", "200 "},
		{"hang --for 1h", "clock advance 2h", "dropped"},
		{"hang", "fault clear", "dropped"},
		{"hang", "reset", "dropped"},
	} {
		t.Run(test.fault+" "+test.release, func(t *testing.T) {
			kafsim(t, "", "reset").prints(t, "")
			kafsim(t, "", strings.Fields("fault add --api SchemaRegistry "+test.fault)...).prints(t, "SchemaRegistry")
			answer := make(chan string, 1)
			go func() { answer <- askRegistry("GET", "/subjects", "") }()
			background(t, "events", "--kind", "fault-hit")()
			if len(answer) > 0 {
				t.Fatal("the request was not held:", <-answer)
			}
			kafsim(t, "", strings.Fields(test.release)...).prints(t, "")
			begins(t, <-answer, test.answer)
		})
	}
}
