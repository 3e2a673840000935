package conformance

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker"
)

// recording is what a registry did with a script.
type recording struct {
	answers []answer
	// topic is the records that it wrote, as key, space and value.
	topic []string
}

// play runs a script. It leaves out of the topic the records by which Confluent finds its end.
func play(t *testing.T, steps []step, cluster *broker.Cluster, url string) (r recording) {
	for _, s := range steps {
		r.answers = append(r.answers, s.run(t, cluster, url))
	}
	for _, record := range schemaRecords(t, cluster) {
		if !strings.Contains(string(record.Key), `"NOOP"`) {
			r.topic = append(r.topic, shorten(string(record.Key)+"\t"+string(record.Value)))
		}
	}
	return r
}

func schemaRecords(t *testing.T, cluster *broker.Cluster) (records []broker.Record) {
	for page := (broker.Page{More: true}); page.More; {
		var err error
		page, err = cluster.Consume(t.Context(), "_schemas", broker.ConsumeOptions{Cursor: page.Cursor})
		must(t, err)
		records = append(records, page.Records...)
	}
	return records
}

// digest covers the requests as they are sent, and the text of the recording.
func digest(steps []step, text string) string {
	h := sha256.New()
	for _, s := range steps {
		_, _ = fmt.Fprintf(h, "%q %q %q %v %q\n", s.action, s.method, s.target, s.header, s.body)
	}
	_, _ = h.Write([]byte(text))
	return fmt.Sprintf("# Confluent Schema Registry 8.3.1 wrote this file. sha256 %x\n", h.Sum(nil))
}

const usualType = "application/vnd.schemaregistry.v1+json"

func (r recording) format(steps []step) string {
	var b strings.Builder
	for i, a := range r.answers {
		contentType := map[bool]string{true: "-", false: "[" + a.contentType + "]"}[a.contentType == usualType]
		fmt.Fprintf(&b, "> %s\n< %d %s %s\n", steps[i].line, a.status, contentType, strings.ReplaceAll(a.body, "\n", "\n| "))
	}
	for _, record := range r.topic {
		fmt.Fprintf(&b, "= %s\n", record)
	}
	return digest(steps, b.String()) + b.String()
}

var errStale = errors.New("the recording was edited, or its script has changed: record it again")

func parseRecording(steps []step, file string) (r recording, _ error) {
	first, text, _ := strings.Cut(file, "\n")
	if first+"\n" != digest(steps, text) {
		return r, errStale
	}
	for line := range strings.Lines(text) {
		switch kind, rest := line[0], strings.TrimSuffix(line[2:], "\n"); kind {
		case '<':
			fields := strings.SplitN(rest, " ", 3)
			status, _ := strconv.Atoi(fields[0])
			contentType := map[bool]string{true: usualType, false: strings.Trim(fields[1], "[]")}[fields[1] == "-"]
			r.answers = append(r.answers, answer{status, contentType, fields[2]})
		case '|':
			r.answers[len(r.answers)-1].body += "\n" + rest
		case '=':
			r.topic = append(r.topic, rest)
		}
	}
	return r, nil
}

func readRecording(t *testing.T, name string, steps []step) recording {
	file, err := os.ReadFile(scriptDir + name + ".confluent")
	must(t, err)
	r, err := parseRecording(steps, string(file))
	must(t, err)
	return r
}

func TestAnEditedRecordingIsRefused(t *testing.T) {
	steps := readScript(t, "subjects")
	file, err := os.ReadFile(scriptDir + "subjects.confluent")
	must(t, err)
	if _, err := parseRecording(steps, strings.Replace(string(file), "40401", "40402", 1)); !errors.Is(err, errStale) {
		t.Errorf("an edited answer gave %v", err)
	}
	steps[0].target += "?deleted=true"
	if _, err := parseRecording(steps, string(file)); !errors.Is(err, errStale) {
		t.Errorf("an edited request gave %v", err)
	}
}
