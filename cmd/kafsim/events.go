package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
)

const clockLayout = "15:04:05.000"

func eventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "events", Short: "Follow everything that happens, with its cause",
		Example: examples("kafsim events", "kafsim events --group billing", "kafsim events --topic orders --kind leader-changed --follow=false"),
	}
	topic := cmd.Flags().String("topic", "", "only events about this `TOPIC`")
	group := cmd.Flags().String("group", "", "only events about this `GROUP`")
	kinds := cmd.Flags().StringSlice("kind", nil, "only events of this `KIND`; repeatable")
	follow := cmd.Flags().Bool("follow", true, "after the recent events, go on printing new ones")
	_ = cmd.RegisterFlagCompletionFunc("kind", cobra.FixedCompletions(broker.EventKinds(), cobra.ShellCompDirectiveNoFileComp))
	return remote(cmd, func(s *session, _ []string) error {
		ctx, release := signal.NotifyContext(s.ctx, os.Interrupt, syscall.SIGTERM)
		defer release()
		s.ctx = ctx
		query := url.Values{"topic": {*topic}, "group": {*group}, "kind": *kinds, "follow": {fmt.Sprint(*follow)}}
		if err := printEvents(s, "/v1/events?"+query.Encode()); ctx.Err() == nil {
			return err
		}
		return nil
	})
}

func printEvents(s *session, path string) error {
	stream, err := s.Open(s.ctx, "GET", path, nil)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 4<<20) // clients choose names of up to 32 KiB, which escaping multiplies
	for lines.Scan() {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !ok {
			continue
		}
		var e broker.Event
		err = json.Unmarshal(data, &e)
		if err != nil {
			return err
		}
		if s.json {
			err = printJSON(s.out, e, "")
		} else {
			_, err = fmt.Fprintf(s.out, "%s  %-20s %s\n", e.Time.Local().Format(clockLayout), e.Kind, escape(e.Message))
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}
