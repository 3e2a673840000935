package conformance

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker"
)

// step is a line of a script: a request, or an action on the cluster.
type step struct {
	line    string // as written, which is how a recording names it
	action  string
	differs bool

	method, target, body string
	header               http.Header
}

var (
	variable = regexp.MustCompile(`\$[A-Z][A-Z0-9_]*`)
	fill     = regexp.MustCompile(`fill\((\d+)\)`)
	quoted   = regexp.MustCompile("`[^`]*`")
	header   = regexp.MustCompile(`^([A-Z][A-Za-z-]+)=(\S*) *`)
)

func parseScript(t *testing.T, text string) (steps []step) {
	variables := map[string]string{}
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(name string) string {
			if variables[name] == "" {
				t.Fatalf("%s is not defined", name)
			}
			return variables[name]
		})
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if name, value, ok := strings.Cut(line, " = "); ok && line[0] == '$' {
			variables[name] = expand(value)
		} else if line != "" && line[0] != '#' {
			steps = append(steps, parseStep(line, expand(line)))
		}
	}
	return steps
}

func parseStep(line, expanded string) step {
	s := step{line: line, header: http.Header{"Content-Type": {"application/vnd.schemaregistry.v1+json"}}}
	expanded, s.differs = strings.CutPrefix(expanded, "differs ")
	if expanded[0] >= 'a' {
		s.action = expanded
		return s
	}
	expanded = fill.ReplaceAllStringFunc(expanded, func(call string) string {
		n, _ := strconv.Atoi(fill.FindStringSubmatch(call)[1])
		return strings.Repeat("x", n)
	})
	s.method, expanded, _ = strings.Cut(expanded, " ")
	s.target, expanded, _ = strings.Cut(expanded, " ")
	for m := header.FindStringSubmatch(expanded); m != nil; m = header.FindStringSubmatch(expanded) {
		s.header.Del(m[1])
		if m[2] != "" {
			s.header.Set(m[1], m[2])
		}
		expanded = expanded[len(m[0]):]
	}
	s.body = quoted.ReplaceAllStringFunc(expanded, func(text string) string {
		encoded, _ := json.Marshal(strings.Trim(text, "`"))
		return string(encoded)
	})
	return s
}

// answer is what came back.
type answer struct {
	status            int
	contentType, body string
}

func (a answer) String() string { return fmt.Sprintf("%d %s %s", a.status, a.contentType, a.body) }

var timestamp = regexp.MustCompile(`"ts":\d{13}\b`)

// run performs a step on a registry whose broker is cluster. An action has the zero answer.
func (s step) run(t *testing.T, cluster *broker.Cluster, url string) answer {
	if s.action != "" {
		s.act(t, cluster)
		return answer{}
	}
	req, err := http.NewRequestWithContext(t.Context(), s.method, url+s.target, strings.NewReader(s.body))
	must(t, err)
	req.Header = s.header
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	text := timestamp.ReplaceAllString(string(body), `"ts":1`)
	return answer{resp.StatusCode, resp.Header.Get("Content-Type"), shorten(strings.ReplaceAll(text, cluster.Status().ClusterID, "CLUSTER"))}
}

var filling = regexp.MustCompile(`x{100,}`)

func shorten(text string) string {
	return filling.ReplaceAllStringFunc(text, func(run string) string { return fmt.Sprintf("fill(%d)", len(run)) })
}

func (s step) act(t *testing.T, cluster *broker.Cluster) {
	topic, err := cluster.Topic("_schemas")
	must(t, err)
	follower := 3 - topic.Partitions[0].Leader
	switch s.action {
	case "pause follower":
		must(t, cluster.PauseReplication(follower))
	case "resume follower":
		must(t, cluster.ResumeReplication(follower))
	default:
		t.Fatalf("%q is not an action", s.action)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
