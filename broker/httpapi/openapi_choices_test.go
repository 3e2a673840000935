package httpapi_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker/httpapi"
)

// A refusal lists the valid choices, from the code that takes them.
func TestTheDocumentsChoicesAreThoseOfTheRefusals(t *testing.T) {
	a := newAPI(t, httpapi.Options{})
	doc := readDocument(a)
	for _, c := range []struct{ path, field, body string }{
		{"/v1/faults", "action", `{"action":"x"}`},
		{"/v1/outages", "action", `{"action":"x","broker":1}`},
		{"/v1/certificate/replace", "kind", `{"kind":"x"}`},
	} {
		choices := doc.Paths[c.path]["post"].RequestBody.Content["application/json"].Schema.Properties[c.field].Enum
		var refusal httpapi.Error
		must(t, json.Unmarshal(a.send("POST "+c.path+" "+c.body).Body.Bytes(), &refusal))
		if !regexp.MustCompile(` (is|are) ` + strings.Join(choices, "(, | or )") + `($|, not )`).MatchString(refusal.Error) {
			t.Errorf("%s: the document has %q, and the refusal is: %s", c.path, choices, refusal.Error)
		}
	}
}
