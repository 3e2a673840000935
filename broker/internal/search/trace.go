package search

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The APIs that this package treats apart.
const (
	Produce = "Produce"
	Fetch   = "Fetch"
)

// The answers that are not an error's name.
const (
	OK     = "ok"
	Closed = "connection closed"
)

// Trace is what happened on one cluster in one run.
type Trace struct {
	Version int
	// Cluster is empty for the cluster that the explorer starts.
	Cluster  string
	Requests []*Request
	// Dropped counts the requests after the last that is kept.
	Dropped int
	// Shapes holds each distinct list of a record's traits. Only a calm run has them.
	Shapes  [][]string
	Firings []Firing
	Events  []Event
	// Stored counts the records that clients stored, outside aborted transactions.
	Stored int
	// Repeats says that two of them are equal.
	Repeats bool
	Losses  []Loss
	// Findings are those that fail the plan's audit.
	Findings []Finding
	// Hints are the errors that the audit finds, asked for or not. They help to explain a failure.
	Hints []Finding
}

// Request is one request and its answer.
type Request struct {
	At     time.Time
	Took   time.Duration
	Conn   int64
	Broker int32
	// Brokers is the size of the cluster.
	Brokers int
	API     string
	Version int16
	Client  string
	Group   string `json:",omitempty"`
	Member  string `json:",omitempty"`
	// Transaction is a transactional id, and Commit says how an EndTxn ends it.
	Transaction string `json:",omitempty"`
	Commit      bool   `json:",omitempty"`
	Acks        int16  `json:",omitempty"`
	// Acknowledges says that a request of a share group's member carries acknowledgements.
	Acknowledges bool `json:",omitempty"`
	// Joins says that the sender asks to join its group.
	Joins bool `json:",omitempty"`
	// Parts has an entry for each partition of a Produce, and for each topic of the other APIs that name topics.
	Parts []Part `json:",omitempty"`
	// Route is the method and the path of a request to the schema registry, which has no broker.
	Route string `json:",omitempty"`
	// Answer is OK, Closed, the name of its first error, or empty while there is none.
	Answer string
}

// Part is a request's topic.
type Part struct {
	Topic     string
	Partition int32
	// Replicas is zero if the topic does not exist.
	Replicas int
	// Backlog is how many offsets a Fetch has yet to read when it arrives.
	Backlog int64 `json:",omitempty"`
	// The rest describes a Produce's batch. Producer is -1 unless it is idempotent.
	Records  int   `json:",omitempty"`
	Producer int64 `json:",omitempty"`
	Sequence int32 `json:",omitempty"`
	// Shapes holds each record's index in the trace's Shapes.
	Shapes []int `json:",omitempty"`
}

// Firing says that a step has fired.
type Firing struct {
	// Step is an index into the plan's steps.
	Step    int
	At      time.Time
	Request *Request
	Part    Part
	// Failure says why the disturbance could not be applied.
	Failure string
}

// Event is a change of the cluster's state.
type Event struct {
	At      time.Time
	Message string
}

// Finding is a finding of the audit.
type Finding struct{ Rule, Message, Fix string }

// NamesTopics reports whether a step at an API can select a topic.
func NamesTopics(api string) bool {
	return slices.Contains([]string{Produce, Fetch, "ListOffsets", "Metadata", "CreateTopics"}, api)
}

// NamesGroup reports whether a step at an API can select a group.
func NamesGroup(api string) bool {
	return strings.Contains(api, "Group") || slices.Contains([]string{"Heartbeat", "OffsetCommit", "OffsetFetch", "TxnOffsetCommit", "AddOffsetsToTxn", "ShareFetch", "ShareAcknowledge"}, api)
}

// PartsOrEmpty returns the request's parts, or an empty one if it has none.
func (r *Request) PartsOrEmpty() []Part {
	if len(r.Parts) == 0 {
		return []Part{{}}
	}
	return r.Parts
}

// Server names where a request went.
func (r *Request) Server() string {
	if r.Route != "" {
		return "the registry"
	}
	return fmt.Sprint("broker ", r.Broker)
}
