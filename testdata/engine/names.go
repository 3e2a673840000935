package engine

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// names gives stable names to the ids and times that differ from run to run.
type names struct {
	prefix  string
	aliases map[string]string // "kind text" to "kind#n"
	counts  map[string]int

	topicOf map[string]string // topic id to name
	lastID  map[string]uuid   // the newest id that each name has had
	current map[string]bool   // names whose lastID no later request can have changed

	started int64
	now     int64
	offsets map[int64]int64 // the times that now() gave, to their distance from now
}

func newNames(prefix string) *names {
	n := &names{
		prefix: prefix, aliases: map[string]string{}, counts: map[string]int{},
		topicOf: map[string]string{}, lastID: map[string]uuid{}, current: map[string]bool{},
		offsets: map[int64]int64{},
	}
	n.resetNow()
	n.started = n.now
	return n
}

func (n *names) anonymous(text string) string { return strings.ReplaceAll(text, n.prefix, "~") }

// stable prints a scenario's value the same way on every run.
func (n *names) stable(v *value) string {
	if ms, err := strconv.ParseInt(v.text, 10, 64); err == nil && n.timeAlias(ms) != "" {
		return n.timeAlias(ms)
	}
	if len(v.text) > 40 {
		return fmt.Sprintf("<%d-bytes>", len(v.text))
	}
	return n.anonymous(v.String())
}

// alias numbers the values of one kind in the order that they are first seen.
func (n *names) alias(kind, text string) string {
	key := kind + " " + text
	if n.aliases[key] == "" {
		n.counts[kind]++
		n.aliases[key] = quote(fmt.Sprintf("%s#%d", kind, n.counts[kind]))
	}
	return n.aliases[key]
}

// resetNow moves now() to a millisecond that no broker can stamp on anything:
// it starts after the last reply and ends before the next request.
func (n *names) resetNow() {
	n.now = time.Now().UnixMilli() + 1
	time.Sleep(time.Until(time.UnixMilli(n.now + 1)))
}

func (n *names) time(offset int64) int64 {
	if _, taken := n.offsets[n.now+offset]; !taken {
		n.offsets[n.now+offset] = offset
	}
	return n.now + offset
}

// later returns base plus delta, and names it if base has a name.
func (n *names) later(base, delta int64) int64 {
	if offset, ok := n.offsets[base]; ok {
		n.offsets[base+delta] = offset + delta
	}
	return base + delta
}

func (n *names) timeAlias(ms int64) string {
	offset, issued := n.offsets[ms]
	switch {
	case issued && offset == 0:
		return "now()"
	case issued:
		return fmt.Sprintf("now(%d)", offset)
	case ms > n.started && ms <= time.Now().UnixMilli():
		return "<clock>"
	}
	return ""
}

func (n *names) learnTopic(name, idText string) {
	if id, _ := parseUUID(idText); n.topicOf[idText] == "" {
		n.topicOf[idText], n.lastID[name] = name, id
	}
}

// topicID returns a topic's id: its last one if it was deleted, and a made-up one if it never was.
func (r *run) topicID(name string) uuid {
	n := r.names
	if n.current[name] {
		return n.lastID[name]
	}
	if topic := r.describe(name); topic != nil {
		n.learnTopic(name, uuidValue(topic.TopicID).text)
		n.current[name] = true
	} else if _, known := n.lastID[name]; !known {
		sum := sha256.Sum256([]byte(name))
		n.learnTopic(name, uuidValue(uuid(sum[:16])).text)
	}
	return n.lastID[name]
}

func (r *run) topicAlias(idText string) string {
	n := r.names
	if n.topicOf[idText] == "" {
		for _, topic := range r.metadata(r.live()[0], nil).Topics {
			n.learnTopic(*topic.Topic, uuidValue(topic.TopicID).text)
		}
	}
	name := n.topicOf[idText]
	switch {
	case name == "":
		return n.alias("id", idText)
	case uuidValue(n.lastID[name]).text != idText:
		return "oldid(" + quote(n.anonymous(name)) + ")"
	}
	return "id(" + quote(n.anonymous(name)) + ")"
}
