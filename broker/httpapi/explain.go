package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/kafsim/kafsim/broker"
)

// RebalanceList is the answer of GET /v1/groups/{id}/rebalances, oldest first.
type RebalanceList struct {
	Rebalances []broker.Rebalance `json:"rebalances"`
}

type eventQuery struct {
	Topic  string   `query:"topic" json:"-"`
	Group  string   `query:"group" json:"-"`
	Kind   []string `query:"kind" json:"-"`
	After  uint64   `query:"after" json:"-"`
	Follow *bool    `query:"follow" json:"-"`
}

func explainRoutes(c *broker.Cluster) []route {
	type auditQuery struct {
		Ignore []string `query:"ignore" json:"-"`
		Strict bool     `query:"strict" json:"-"`
		FailOn []string `query:"failOn" json:"-"`
	}
	return []route{
		control("ExplainGroup", "GET /v1/groups/{id}/rebalances", "List a group's rebalances with their causes", func(_ context.Context, in groupID) (RebalanceList, error) {
			rebalances, err := c.ExplainGroup(in.ID)
			return RebalanceList{rebalances}, err
		}),
		control("Audit", "GET /v1/audit", "List the clients' mistakes", func(_ context.Context, in auditQuery) (broker.Audit, error) {
			return c.Audit(broker.AuditOptions{Ignore: in.Ignore, Strict: in.Strict, FailOn: in.FailOn})
		}),
		stream("Events", "GET /v1/events", "Follow the events", "text/event-stream", func(w http.ResponseWriter, req *http.Request, in eventQuery) error {
			return sendEvents(w, req, c, in)
		}),
	}
}

func sendEvents(w http.ResponseWriter, req *http.Request, c *broker.Cluster, in eventQuery) error {
	opts := broker.EventOptions{Topic: in.Topic, Group: in.Group, Kinds: in.Kind, After: in.After, Follow: in.Follow == nil || *in.Follow}
	if last := req.Header.Get("Last-Event-ID"); last != "" { // a browser that reconnects
		seq, err := strconv.ParseUint(last, 10, 64)
		if err != nil {
			return fmt.Errorf("the Last-Event-ID header is a number, not %q", last)
		}
		opts.After = seq
	}
	events, err := c.Events(req.Context(), opts)
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "no-store")
	out := http.NewResponseController(w)
	exchangeOf(req.Context()).endTurn()
	_ = out.Flush() // a failure shows at the next one
	for e := range events {
		_, _ = fmt.Fprintf(w, "id: %d\ndata: ", e.Seq)
		encodeJSON(w, e)
		_, _ = fmt.Fprintln(w)
		if out.Flush() != nil {
			break
		}
	}
	return nil
}
