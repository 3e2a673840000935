package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
	"github.com/kafsim/kafsim/config"
)

func brokerCommand() *cobra.Command {
	plain := func(verb, short string) *cobra.Command {
		return remote(brokerVerb(verb+" ID", short, verb+" 2"), func(s *session, args []string) error {
			return controlBroker(s, args[0], verb, nil)
		})
	}
	return parent("broker", "Kill, stop, start, freeze or hold back a broker",
		outageCommand("kill", "Close a broker's sockets with no warning"),
		outageCommand("stop", "Move a broker's leaders, then shut it down"),
		brokerStartCommand(),
		outageCommand("freeze", "Leave a broker's sockets open while nothing on it answers"),
		plain("thaw", "Let a frozen broker go on"),
		plain("pause-replication", "Stop the followers on a broker from fetching"),
		brokerSlowCommand(),
		plain("resume-replication", "Let the followers on a broker catch up"),
	)
}

func outageCommand(verb, short string) *cobra.Command {
	cmd := brokerVerb(verb+" [ID]", short, verb+" 2")
	cmd.Example += "\n" + examples("kafsim broker "+verb+" --leader-of orders:0 --for 10s")
	o := broker.Outage{Action: verb}
	cmd.Flags().Var(duration{&o.For}, "for", "bring the broker back after this long; the command does not wait")
	cmd.Flags().StringVar(&o.LeaderOf, "leader-of", "", "in place of ID, the leader of `TOPIC[:PARTITION]`, by default of partition 0")
	cmd.Flags().StringVar(&o.CoordinatorOf, "coordinator-of", "", "in place of ID, the coordinator of `GROUP`")
	return remote(cmd, func(s *session, args []string) error {
		if len(args)+min(len(o.LeaderOf), 1)+min(len(o.CoordinatorOf), 1) != 1 {
			return fmt.Errorf("name one broker; usage: %s ID, or --leader-of TOPIC[:PARTITION], or --coordinator-of GROUP", cmd.CommandPath())
		}
		if cmd.Flags().Changed("for") && o.For == 0 {
			return errors.New("--for must be above zero")
		}
		if len(args) == 1 {
			if o.For == 0 {
				return controlBroker(s, args[0], verb, nil)
			}
			id, err := parseID("broker", args[0])
			if err != nil {
				return err
			}
			o.Broker = &id
		}
		return show(s, "POST", "/v1/outages", o, func(p *page, b broker.BrokerStatus) {
			printBrokers(p, b)
			if o.For > 0 {
				p.line("broker %d comes back in %s", b.ID, o.For)
			}
		})
	})
}

func brokerStartCommand() *cobra.Command {
	var opts broker.StartOptions
	cmd := brokerVerb("start ID", "Bring a broker back on the same port", "start 2")
	cmd.Flags().BoolVar(&opts.EmptyLog, "empty-log", false, "start as if its disk had been lost")
	return remote(cmd, func(s *session, args []string) error { return controlBroker(s, args[0], "start", opts) })
}

func brokerSlowCommand() *cobra.Command {
	cmd := brokerVerb("slow-replication ID LAG", "Make the followers on a broker copy each write later", "slow-replication 2 500ms")
	return remote(cmd, func(s *session, args []string) error {
		lag, err := config.ParseDuration(args[1])
		if err != nil {
			return err
		}
		return controlBroker(s, args[0], "slow-replication", httpapi.Slowdown{Lag: lag})
	})
}

func brokerVerb(use, short, example string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: examples("kafsim broker " + example),
		ValidArgsFunction: completeFirst("/v1/cluster", func(s broker.Status) (ids []string) {
			for _, b := range s.Brokers {
				ids = append(ids, fmt.Sprint(b.ID))
			}
			return ids
		}),
	}
}

func controlBroker(s *session, id, verb string, body any) error {
	if _, err := parseID("broker", id); err != nil {
		return err
	}
	return show(s, "POST", client.Path("/v1/brokers/%s/%s", id, verb), body, func(p *page, b broker.BrokerStatus) { printBrokers(p, b) })
}
