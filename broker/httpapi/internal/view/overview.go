package view

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/core"
)

// Overview is what every view of the page shows.
type Overview struct {
	// Now is the real time in milliseconds, from which the page computes the deadlines of its actions.
	Now                 int64         `json:"now"`
	Run                 string        `json:"run"`
	Cluster             broker.Status `json:"cluster"`
	UnhealthyPartitions int           `json:"unhealthyPartitions"`
	UserTopics          int           `json:"userTopics"`
	InternalTopics      int           `json:"internalTopics"`
	Groups              int           `json:"groups"`
	Faults              int           `json:"faults"`
	ActiveFaults        int           `json:"activeFaults"`
	// Findings counts errors and warnings.
	Findings    int `json:"findings"`
	Connections int `json:"connections"`
	ClientIDs   int `json:"clientIds"`
}

// Overview counts what the other views list.
func (v *Views) Overview() Overview {
	o := Overview{Cluster: v.cluster.Status()}
	for _, f := range v.cluster.Faults() {
		o.Faults++
		if f.Active {
			o.ActiveFaults++
		}
	}
	ids := map[string]bool{}
	v.runner.Run(func(state *core.Core) {
		o.Run, o.Groups = v.runOf(state), len(state.GroupIDs())
		for conn := range state.ClientConnections() {
			o.Connections++
			ids[conn.ClientID] = true
		}
		for _, t := range state.Cluster().Topics() {
			if isInternal(t.Name) {
				o.InternalTopics++
			} else {
				o.UserTopics++
			}
			o.UnhealthyPartitions += countUnhealthy(state, t)
		}
	})
	o.ClientIDs = len(ids)
	for _, f := range v.findings(v.scanOf(o.Run)) {
		if f.Severity != "notice" {
			o.Findings++
		}
	}
	o.Now = time.Now().UnixMilli()
	return o
}

// Client is the connections that have one client id and host. Kafka cannot tell two such clients apart.
type Client struct {
	ClientID    string  `json:"clientId"`
	Host        string  `json:"host"`
	Connections int     `json:"connections"`
	Brokers     []int32 `json:"brokers"`
}

// ClientList is a page of clients, by id and host.
type ClientList struct {
	Span
	Clients []*Client `json:"clients"`
}

// Clients lists who is connected.
func (v *Views) Clients(q ListQuery) (list ClientList, err error) {
	var conns []core.ClientConnection
	v.runner.Step(func(state *core.Core) { conns = slices.Collect(state.ClientConnections()) })
	clients, matches := map[[2]string]*Client{}, q.matcher()
	for _, conn := range conns {
		name := [2]string{conn.ClientID, conn.Host.String()}
		if !matches(name[0] + " " + name[1]) {
			continue
		}
		c := cmp.Or(clients[name], &Client{ClientID: name[0], Host: name[1]})
		clients[name] = c
		c.Connections++
		if !slices.Contains(c.Brokers, conn.Broker) {
			c.Brokers = append(c.Brokers, conn.Broker)
		}
	}
	list.Clients, list.Span, err = pageOf(q, slices.SortedFunc(maps.Values(clients), func(a, b *Client) int {
		return cmp.Or(cmp.Compare(a.ClientID, b.ClientID), cmp.Compare(a.Host, b.Host))
	}))
	return list, err
}
