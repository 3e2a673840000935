package pairs

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// confluent is a running registry. Every subject is new, and in a context of this run's own.
type confluent struct {
	Suite
	url, context string
	subjects     int
	referenced   map[string]string // the subject of each schema that has been a reference, or "" if it was refused
	err          error             // the first request that got no answer
}

type request struct {
	Schema     string             `json:"schema,omitempty"`
	Type       string             `json:"schemaType,omitempty"`
	References []requestReference `json:"references,omitempty"`
	Policy     string             `json:"compatibilityPolicy,omitempty"`
}

type requestReference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

type response struct {
	Schema     string   `json:"schema"`
	Compatible bool     `json:"is_compatible"`
	Messages   []string `json:"messages"`
}

func (s Suite) record(address string, all []Pair) ([]entry, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	if host, err := netip.ParseAddr(u.Hostname()); err != nil || !host.IsLoopback() {
		return nil, fmt.Errorf("-confluent %s is not a loopback address", address)
	}
	c := confluent{Suite: s, url: address, context: ":.pairs" + rand.Text() + ":", referenced: map[string]string{}}
	var entries []entry
	for _, pair := range all {
		entries = append(entries, entry{pair, c.ask(pair)})
		if c.err != nil {
			return nil, c.err
		}
	}
	return entries, nil
}

func (c *confluent) ask(pair Pair) Answers {
	var a Answers
	var oldSubject, newSubject string
	oldSubject, a.Old = c.register(pair.Old, "")
	newSubject, a.New = c.register(pair.New, "")
	a.Normalized = Refused
	if a.New == Refused {
		return a
	}
	_, a.Normalized = c.register(pair.New, "?normalize=true")
	a.Formats = map[string]string{}
	for _, format := range c.Formats {
		a.Formats[format] = Refused
		if r, ok := c.call(http.MethodGet, "/subjects/"+newSubject+"/versions/1?format="+format, request{}); ok {
			a.Formats[format] = r.Schema
		}
	}
	if a.Old == Refused {
		return a
	}
	if c.looksUp(pair) {
		_, a.Found = c.call(http.MethodPost, "/subjects/"+oldSubject, request{Schema: pair.New.Text, Type: c.Type})
	}
	a.Backward, a.Forward = c.test(pair.New, oldSubject), c.test(pair.Old, newSubject)
	if c.Lenient {
		for _, subject := range []string{oldSubject, newSubject} {
			if _, ok := c.call(http.MethodPut, "/config/"+subject, request{Policy: "LENIENT"}); !ok && c.err == nil {
				c.err = fmt.Errorf("the lenient policy was refused for %s", subject)
			}
		}
		a.LenientBackward, a.LenientForward = c.test(pair.New, oldSubject), c.test(pair.Old, newSubject)
	}
	return a
}

// request registers the schema's references, and fails if one is refused.
func (c *confluent) request(s Schema) (request, bool) {
	r := request{Schema: s.Text, Type: c.Type}
	for _, reference := range s.References {
		key := reference.Schema.key()
		subject, known := c.referenced[key]
		if !known {
			subject, _ = c.register(reference.Schema, "")
			c.referenced[key] = subject
		}
		if subject == "" {
			return r, false
		}
		r.References = append(r.References, requestReference{reference.Name, subject, 1})
	}
	return r, true
}

func (c *confluent) register(s Schema, query string) (subject, stored string) {
	if body, ok := c.request(s); ok {
		c.subjects++
		subject = c.context + strconv.Itoa(c.subjects)
		if r, ok := c.call(http.MethodPost, "/subjects/"+subject+"/versions"+query, body); ok {
			return subject, r.Schema
		}
	}
	return "", Refused
}

// test returns the messages about the two schemas, without those that only repeat the old one and the settings.
func (c *confluent) test(s Schema, subject string) []string {
	body, _ := c.request(s)
	r, ok := c.call(http.MethodPost, "/compatibility/subjects/"+subject+"/versions/1?verbose=true", body)
	messages := slices.DeleteFunc(r.Messages, func(message string) bool {
		return strings.HasPrefix(message, "{oldSchema") || strings.HasPrefix(message, "{validateFields")
	})
	if !ok || !r.Compatible && len(messages) == 0 {
		return []string{Failed}
	}
	return messages
}

// call reports whether the registry answered with success. Any answer but that, 404, 422 and 500 ends the recording.
func (c *confluent) call(method, path string, body request) (r response, ok bool) {
	if c.err != nil {
		return r, false
	}
	var status int
	status, c.err = exchange(method, c.url+path, body, &r)
	if c.err == nil && !slices.Contains([]int{http.StatusOK, http.StatusNotFound, http.StatusUnprocessableEntity, http.StatusInternalServerError}, status) {
		c.err = fmt.Errorf("%s %s with %s: status %d", method, path, body.Schema, status)
	}
	return r, status == http.StatusOK
}

func exchange(method, address string, body request, into *response) (status int, err error) {
	var encoded []byte
	if method != http.MethodGet {
		encoded, err = json.Marshal(body)
		if err != nil {
			return 0, err
		}
	}
	req, err := http.NewRequest(method, address, bytes.NewReader(encoded))
	if err != nil {
		return 0, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	return resp.StatusCode, json.NewDecoder(resp.Body).Decode(into)
}
