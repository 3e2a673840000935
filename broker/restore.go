package broker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/config"
)

// This file settles what wins when a cluster's options and a saved state disagree.

// adoptShape takes from a saved state what the options leave open and the state cannot do without.
func adoptShape(opts config.Options, image *snapshot.Image) config.Options {
	if image == nil || len(image.Cluster.Replication.Brokers) == 0 {
		return opts
	}
	brokers := image.Cluster.Replication.Brokers
	opts.Brokers = cmp.Or(opts.Brokers, len(brokers))
	opts.KafkaVersion = cmp.Or(opts.KafkaVersion, image.Cluster.KafkaVersion)
	if first := brokers[0].ID; first != 1 && opts.Settings["node.id"]+opts.Settings["broker.id"] == "" {
		settings := map[string]string{"node.id": strconv.Itoa(int(first))}
		maps.Copy(settings, opts.Settings)
		opts.Settings = settings
	}
	return opts
}

// leaveTopicDefaultsOpen undoes the counts that Resolve filled in, since a saved state may have other defaults.
func leaveTopicDefaultsOpen(resolved, asked []config.TopicSpec) {
	for i, spec := range asked {
		resolved[i].Partitions, resolved[i].Replicas = spec.Partitions, spec.Replicas
	}
}

func describeImage(what string, image *snapshot.Image) string {
	return what + " of " + time.Unix(0, image.Commit.Wall).UTC().Format(time.RFC3339)
}

// populateRestored is populate for a state that may have the configured topics already.
func (c *Cluster) populateRestored(state *core.Core) error {
	missing := slices.DeleteFunc(slices.Clone(c.seeds), func(s seed) bool { return state.Cluster().Topic(s.spec.Name) != nil })
	seeds, err := withSchemas(c.opts, missing, state)
	// The state may have no room, or no broker that is up, and must open all the same.
	if errors.Is(err, errSchemasLeaderless) {
		c.opts.Logger.Warn(fmt.Sprintf("the configured schemas and topics cannot be added to the saved state: %v", err))
	} else if err != nil {
		return err
	}
	for _, s := range seeds {
		if err := s.addTo(state); err != nil {
			c.opts.Logger.Warn(fmt.Sprintf("topic %q cannot be added to the saved state: %v", s.spec.Name, err))
		}
	}
	return c.addFaults(state)
}

// warnOfRestored logs what a user may not expect of a cluster that starts from a saved state.
func (c *Cluster) warnOfRestored() {
	for _, spec := range c.opts.Topics {
		saved, err := c.Topic(spec.Name)
		if err != nil {
			continue
		}
		partitions, replicas := len(saved.Partitions), len(saved.Partitions[0].Replicas)
		differs := cmp.Or(spec.Partitions, partitions) != partitions || cmp.Or(spec.Replicas, replicas) != replicas
		for name, value := range spec.Configs {
			differs = differs || saved.Configs[name] != value
		}
		if differs {
			c.opts.Logger.Warn(fmt.Sprintf("topic %q stays as it was saved, not as it is configured: partitions %d, replicas %d, configs %v", spec.Name, partitions, replicas, saved.Configs))
		}
	}
	for _, b := range c.Status().Brokers {
		if b.State == "running" {
			continue
		}
		remedy := "start or thaw it"
		c.runner.Step(func(state *core.Core) {
			if left, returns := state.OutageLeft(b.ID); returns {
				remedy = "it comes back in " + left.Round(time.Second).String()
			}
		})
		c.opts.Logger.Warn(fmt.Sprintf("broker %d is %s, as it was when the state was saved: %s", b.ID, b.State, remedy))
	}
}
