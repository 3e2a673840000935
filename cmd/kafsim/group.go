package main

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
)

var completeGroup = completeFirst("/v1/groups", func(list httpapi.GroupList) (ids []string) {
	for _, g := range list.Groups {
		ids = append(ids, g.ID)
	}
	return ids
})

func groupCommand() *cobra.Command {
	return parent("group", "Inspect groups, wait for, reset or delete them, or evict a member",
		remote(&cobra.Command{
			Use: "list", Short: "List the groups", Example: examples("kafsim group list"),
		}, func(s *session, _ []string) error {
			return show(s, "GET", "/v1/groups", nil, func(p *page, list httpapi.GroupList) { printGroups(p, list.Groups...) })
		}),

		remote(&cobra.Command{
			Use: "describe ID", Short: "Show a group's members, what they own, and its lag",
			Example: examples("kafsim group describe billing"), ValidArgsFunction: completeGroup,
		}, func(s *session, args []string) error {
			return show(s, "GET", client.Path("/v1/groups/%s", args[0]), nil, printGroup)
		}),

		groupExplainCommand(),
		groupWaitCommand(),
		groupResetCommand(),

		remote(&cobra.Command{
			Use: "delete ID", Short: "Delete a group with no members, and its offsets",
			Example: examples("kafsim group delete reports"), ValidArgsFunction: completeGroup,
		}, func(s *session, args []string) error {
			return show(s, "DELETE", client.Path("/v1/groups/%s", args[0]), nil, func(p *page, _ struct{}) { p.line("group %s is deleted", args[0]) })
		}),

		remote(&cobra.Command{
			Use: "evict ID MEMBER", Short: "Time a member out now",
			Long:    "Time a member out now. MEMBER is its member id, its instance id, or a client id\nthat no other member has.",
			Example: examples("kafsim group evict billing worker-2"), ValidArgsFunction: completeGroup,
		}, func(s *session, args []string) error {
			return show(s, "POST", client.Path("/v1/groups/%s/evict", args[0]), httpapi.Eviction{Member: args[1]}, printGroup)
		}),
	)
}

func groupWaitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "wait ID", Short: "Wait until a group is stable; on timeout, say what it waits for",
		Example:           examples("kafsim group wait billing --members 2", "kafsim group wait billing --lag 0 --timeout 2m"),
		ValidArgsFunction: completeGroup,
	}
	body := httpapi.GroupWait{Timeout: httpapi.DefaultWaitTimeout}
	cmd.Flags().Var(optional(&body.Members), "members", "exact number of members (default: at least one)")
	cmd.Flags().Var(optional(&body.Lag), "lag", "the most that the total lag may be")
	cmd.Flags().Var(duration{&body.Timeout}, "timeout", "how long to wait")
	return remote(cmd, func(s *session, args []string) error {
		s.Wait = time.Duration(body.Timeout)
		if s.Wait == 0 {
			return errors.New("the timeout must be above zero")
		}
		return show(s, "POST", client.Path("/v1/groups/%s/wait", args[0]), body, func(p *page, g broker.Group) { printGroups(p, g) })
	})
}

func printGroups(p *page, groups ...broker.Group) {
	p.row("GROUP", "TYPE", "STATE", "MEMBERS", "EPOCH", "ASSIGNOR", "COORDINATOR", "LAG")
	for _, g := range groups {
		p.row(g.ID, g.Type, g.State, len(g.Members), g.Epoch, g.Assignor, known(g.Coordinator), totalLag(g))
	}
}

func totalLag(g broker.Group) string {
	if g.LagUnknown {
		return "unknown"
	}
	return known(g.Lag)
}

func printGroup(p *page, g broker.Group) {
	printGroups(p, g)
	for _, reason := range g.WaitingFor {
		p.line("waiting for %s", reason)
	}
	if len(g.Members) > 0 {
		p.line("")
		p.row("MEMBER", "CLIENT", "INSTANCE", "HOST", "EPOCH", "OWNS", "REVOKING")
	}
	for _, m := range g.Members {
		if m.Away {
			m.InstanceID += " (away)"
		}
		p.row(m.ID, m.ClientID, m.InstanceID, m.Host, m.Epoch, listPartitions(m.Assignment), listPartitions(m.Revoking))
	}
	if g.Type == "streams" && len(g.Members) > 0 {
		p.line("")
		p.row("MEMBER", "PROCESS", "ACTIVE-TASKS", "STANDBY-TASKS")
		for _, m := range g.Members {
			p.row(m.ID, m.ProcessID, strings.Join(m.ActiveTasks, ","), strings.Join(m.StandbyTasks, ","))
		}
	}
	if g.Type == "share" {
		printSharePartitions(p, g.Partitions)
		return
	}
	if len(g.Partitions) > 0 {
		p.line("")
		p.row("TOPIC", "PARTITION", "COMMITTED", "HIGH-WATERMARK", "LAG", "OWNER")
	}
	for _, r := range g.Partitions {
		p.row(r.Topic, r.Partition, known(r.Committed), known(r.HighWatermark), known(r.Lag), r.Owner)
	}
}

func printSharePartitions(p *page, partitions []broker.GroupPartition) {
	if len(partitions) > 0 {
		p.line("")
		p.row("TOPIC", "PARTITION", "START-OFFSET", "HIGH-WATERMARK", "LOCKED", "LAG", "MEMBERS")
	}
	for _, r := range partitions {
		p.row(r.Topic, r.Partition, known(r.Committed), known(r.HighWatermark), r.Acquired, known(r.Lag), strings.Join(r.Members, ","))
	}
}

// listPartitions writes orders:0,1 prices:3.
func listPartitions(byTopic map[string][]int32) string {
	var parts []string
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		parts = append(parts, topic+":"+commas(byTopic[topic]))
	}
	return strings.Join(parts, " ")
}
