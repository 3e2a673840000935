package httpapi_test

import (
	"encoding/json"
	"testing"

	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

func TestTopicsInPiecesAreTheSameJSON(t *testing.T) {
	t.Parallel()
	a := newAPI(t, httpapi.Options{})
	wide, err := a.CreateTopic(config.TopicSpec{Name: "wide", Partitions: 2001, Configs: map[string]string{"retention.ms": "-1"}})
	must(t, err)
	for path, answer := range map[string]any{"/v1/topics": httpapi.TopicList{Topics: a.Topics()}, "/v1/topics/wide": wide} {
		want, err := json.Marshal(answer)
		must(t, err)
		if w := a.send("GET " + path); w.Body.String() != string(want)+"\n" || w.Header().Get("Content-Type") != "application/json" {
			t.Errorf("%s gives %v %.300s", path, w.Header(), w.Body)
		}
	}
}
