package httpapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

func TestThePagesRoutesAreGuardedAndUnpublished(t *testing.T) {
	t.Parallel()
	a := newAPI(t, httpapi.Options{Token: "secret"})
	const token = "Authorization: Bearer secret"
	a.expect(`POST /v1/topics/orders/records {"records":[{"partition":1,"value":"paid"}]}`, 200, "", token)
	for request, want := range map[string]string{
		"GET overview": `"userTopics":1`, "GET connect": `"PLAINTEXT"`, "GET clients": `"clients":[]`, "GET choices?api=Produce": `"CORRUPT_MESSAGE"`,
		"GET topics?q=ORD&limit=1": `"offsets":1`, "GET topic?topic=orders": `"source":"default"`, "GET partitions?topic=orders&offset=1": `"partition":1`,
		"GET records?topic=orders&text=PAID": `"text":"paid"`, "GET record?topic=orders&partition=1&offset=0": `"text":"paid"`,
		"GET groups": `"groups":[]`, "GET rebalances?group=nobody": `"rebalances":[]`, "GET findings": `"findings":[]`, "POST scan": `"stale":false`, "GET registry/subjects": "[]",
	} {
		request = strings.Replace(request, " ", " /dashboard/api/", 1)
		a.expect(request, http.StatusUnauthorized, "token")
		a.expect(request, http.StatusOK, want, token)
	}
	a.expect("GET /dashboard/api/group?group=nobody", http.StatusNotFound, "nobody", token)
	if timing := a.send("GET /dashboard/api/overview", token).Header().Get("Server-Timing"); !strings.HasPrefix(timing, "work;dur=") {
		t.Errorf("Server-Timing is %q", timing)
	}
	if strings.Contains(a.send("GET /openapi.json", token).Body.String(), "/dashboard/api") {
		t.Error("the page's routes are published")
	}
}

func TestAnActionPastItsDeadlineIsNotDone(t *testing.T) {
	t.Parallel()
	a := newAPI(t, httpapi.Options{})
	deadline := func(in time.Duration) string {
		return fmt.Sprintf("Kafsim-Deadline: %d.5", time.Now().Add(in).UnixMilli())
	}
	for _, request := range []string{"POST /v1/brokers/1/kill", "PUT /v1/snapshot", "DELETE /dashboard/api/registry/subjects/s"} {
		a.expect(request, http.StatusConflict, "too late", deadline(-time.Second))
	}
	a.expect("POST /v1/brokers/1/kill", http.StatusBadRequest, "milliseconds", "Kafsim-Deadline: soon")
	must(t, a.AdvanceClock(48*time.Hour)) // the deadline is in real time
	a.expect("POST /v1/brokers/2/kill", http.StatusOK, "killed", deadline(time.Hour))
	if state := a.Status().Brokers[0].State; state != "running" {
		t.Errorf("broker 1 is %s", state)
	}
}

func TestAnActionOnAReplacedTopicIsNotDone(t *testing.T) {
	t.Parallel()
	a := newAPI(t, httpapi.Options{})
	topic, err := a.Topic("orders")
	must(t, err)
	const produce = `POST /v1/topics/orders/records {"records":[{"value":"paid"}]}`
	id := "Kafsim-Topic-Id: " + topic.ID
	a.expect(produce, http.StatusOK, `"offset":0`, id)
	a.expect("DELETE /v1/topics/orders", http.StatusOK, "", id)
	a.expect(produce, http.StatusConflict, "has been deleted", id)
	_, err = a.CreateTopic(config.TopicSpec{Name: "orders"})
	must(t, err)
	a.expect(produce, http.StatusConflict, "created again", id)
	a.expect("DELETE /v1/topics/orders", http.StatusConflict, "created again", id)
	a.expect("GET /v1/topics/orders/records", http.StatusOK, `"records":[]`)
}

func TestThePageUsesUpNoFaultOfTheRegistry(t *testing.T) {
	t.Parallel()
	a := newAPI(t, httpapi.Options{})
	_, err := a.AddFault(config.Fault{Action: "error", API: "SchemaRegistry", Error: "50001", Times: 1})
	must(t, err)
	const subject, asJSON = "/dashboard/api/registry/subjects/a%2Fb/versions ", "Content-Type: application/json"
	a.expect("POST "+subject+`{"schema":"\"int\""}`, http.StatusOK, `"id":1`, asJSON)
	a.expect("GET /dashboard/api/registry/subjects", http.StatusOK, `["a/b"]`)
	a.expect("GET /dashboard/api/subjects?q=A", http.StatusOK, `[{"subject":"a/b","schemaType":"AVRO","version":1,"id":1,"versions":1,"compatibility":"BACKWARD"}]`)
	if w := a.send("POST "+subject+`{"schema":"\"boolean\""}`, asJSON); w.Code != http.StatusConflict || !strings.Contains(w.Body.String(), "TYPE_MISMATCH") {
		t.Errorf("the refusal is %d %s", w.Code, w.Body)
	}
	if w := a.send("GET /subjects"); w.Code != http.StatusInternalServerError {
		t.Errorf("a client gets %d", w.Code)
	}
}
