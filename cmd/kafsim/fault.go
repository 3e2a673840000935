package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
	"github.com/kafsim/kafsim/config"
)

func faultCommand() *cobra.Command {
	return parent("fault", "Drop, delay or fail chosen requests",
		faultAddCommand(),

		remote(&cobra.Command{
			Use: "list", Short: "List the faults, with their hits", Example: examples("kafsim fault list"),
		}, func(s *session, _ []string) error {
			return show(s, "GET", "/v1/faults", nil, func(p *page, list httpapi.FaultList) { printFaults(p, list.Faults...) })
		}),

		remote(&cobra.Command{
			Use: "unused", Short: "List the faults that have never hit, also removed ones", Example: examples("kafsim fault unused"),
		}, func(s *session, _ []string) error {
			return show(s, "GET", "/v1/unused-faults", nil, func(p *page, list httpapi.UnusedFaultList) {
				for _, f := range list.Faults {
					p.line("%s", f.Describe())
				}
			})
		}),

		remote(&cobra.Command{
			Use: "remove ID", Short: "Remove a fault", Example: examples("kafsim fault remove 1"),
		}, func(s *session, args []string) error {
			if _, err := parseID("fault", args[0]); err != nil {
				return err
			}
			return show(s, "DELETE", client.Path("/v1/faults/%s", args[0]), nil, func(p *page, _ struct{}) { p.line("fault %s is removed", args[0]) })
		}),

		remote(&cobra.Command{
			Use: "clear", Short: "Remove every fault", Example: examples("kafsim fault clear"),
		}, func(s *session, _ []string) error {
			return show(s, "DELETE", "/v1/faults", nil, func(p *page, _ struct{}) { p.line("no fault is left") })
		}),
	)
}

func faultAddCommand() *cobra.Command {
	actions := []string{
		"drop-request", "drop-response", "hang", "delay", "error", "error-after", "throttle",
		"late-markers", "late-metadata", "coordinator-loading", "evict-member", "short-fetch", "corrupt-batch",
	}
	cmd := &cobra.Command{
		Use: "add [ACTION]", Short: "Add a fault",
		Long: `Add a fault, by its action and flags or as one JSON object. The actions:

  drop-request   the request is not applied, and the connection closes
  drop-response  the request is applied, then the connection closes
  hang           the request is neither applied nor answered
  delay          the answer comes --delay later
  error          the request is not applied, and is answered with --error
  error-after    the request is applied, then answered with --error
  throttle       the answer carries a throttle time of --delay, which is enforced

  late-markers         a transaction's markers are written --delay after its EndTxn
  late-metadata        brokers learn of a new topic --delay late
  coordinator-loading  the request's coordinator reloads its log, which takes --delay
  evict-member         the member is removed from its group just before its request
  short-fetch          a Fetch that has several batches returns one
  corrupt-batch        a Fetch returns a batch with a bad checksum

The first six also hit the schema registry, with --api SchemaRegistry or one of
RegisterSchema, LookUpSchema, GetSchema, GetSchemaVersion, CheckCompatibility and
DeleteSchema.`,
		Example: examples(
			"kafsim fault add drop-response --api Produce --times 1",
			"kafsim fault add error --api Produce --topic orders --error NOT_ENOUGH_REPLICAS --for 30s",
			"kafsim fault add error --api RegisterSchema --error 50001 --times 2",
			`kafsim fault add '{"action":"delay","api":"Fetch","delay":"2s","probability":0.1}'`,
		),
		ValidArgsFunction: cobra.FixedCompletions(actions, cobra.ShellCompDirectiveNoFileComp),
	}
	var fault config.Fault
	flags := cmd.Flags()
	flags.StringVar(&fault.Action, "action", "", "the `ACTION`, in place of the argument")
	flags.StringVar(&fault.API, "api", "", "only requests with this `NAME`, such as Produce")
	flags.Var(number(&fault.Broker), "broker", "only requests to this broker")
	flags.StringVar(&fault.Topic, "topic", "", "only requests about this `TOPIC`")
	flags.Var(optional(&fault.Partition), "partition", "only requests about this partition")
	flags.Var(optional(&fault.Offset), "offset", "only the write, fetches and commits of the record at this offset; needs --topic and --partition")
	flags.StringVar(&fault.Group, "group", "", "only requests about this `GROUP`")
	flags.StringVar(&fault.Subject, "subject", "", "only the schema registry's requests about this `SUBJECT`")
	flags.StringVar(&fault.ClientID, "client-id", "", "only requests from the client with this `ID`")
	flags.Var(number(&fault.Times), "times", "end after this many hits")
	flags.Float64Var(&fault.Probability, "probability", 0, "`CHANCE` of a hit, up to 1 (default: always)")
	flags.Var(duration{&fault.For}, "for", "end after this long")
	flags.Var(duration{&fault.Delay}, "delay", "the wait of the actions that have one")
	flags.StringVar(&fault.Error, "error", "", "Kafka's `NAME` for the answer of error and error-after, or for the registry a code such as 50001")
	completeChoices(cmd, "action", actions...)
	return remote(cmd, func(s *session, args []string) error {
		fault.BrokerZero = fault.Broker == 0 && flags.Changed("broker")
		if err := fault.CheckZeros(flags.Changed); err != nil {
			return err
		}
		body, err := faultBody(fault, args)
		if err != nil {
			return err
		}
		return show(s, "POST", "/v1/faults", body, func(p *page, added broker.FaultStatus) { printFaults(p, added) })
	})
}

// faultBody joins the flags with the argument, which is an action or a whole fault in JSON.
func faultBody(flags config.Fault, args []string) (json.RawMessage, error) {
	switch {
	case (len(args) == 0) == (flags.Action == ""):
		return nil, errors.New("give the action once; see kafsim fault add --help")
	case len(args) == 0:
	case !strings.HasPrefix(strings.TrimSpace(args[0]), "{"):
		flags.Action = args[0]
	case flags != config.Fault{}:
		return nil, errors.New("give a fault as JSON or by flags, not both")
	case !json.Valid([]byte(args[0])):
		return nil, fmt.Errorf("the fault is not valid JSON: %s", args[0])
	default:
		return json.RawMessage(args[0]), nil
	}
	return json.Marshal(flags)
}

func printFaults(p *page, faults ...broker.FaultStatus) {
	p.row("ID", "ACTION", "SELECTS", "BOUNDS", "HITS", "ACTIVE")
	for _, f := range faults {
		selects := []string{setting("api", f.API), setting("broker", f.Broker), setting("topic", f.Topic), "", setting("group", f.Group), setting("client-id", f.ClientID), setting("subject", f.Subject)}
		if f.BrokerZero {
			selects[1] = "broker=0 "
		}
		if f.Partition != nil {
			selects[3] = fmt.Sprintf("partition=%d ", *f.Partition)
		}
		if f.Offset != nil {
			selects[3] += fmt.Sprintf("offset=%d ", *f.Offset)
		}
		action := f.Action + " " + setting("delay", f.Delay) + setting("error", f.Error)
		bounds := setting("times", f.Times) + setting("probability", f.Probability) + setting("for", f.For)
		p.row(f.ID, strings.TrimSpace(action), strings.TrimSpace(strings.Join(selects, "")), strings.TrimSpace(bounds), f.Hits, f.Active)
	}
}

// setting writes "name=value ", or nothing for a zero value.
func setting[T comparable](name string, value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprintf("%s=%v ", name, value)
}
