package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
)

type consumeFlags struct {
	partition                  *int32
	offset                     int64
	limit                      *int
	follow, readCommitted, raw bool
}

func consumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "consume TOPIC", Short: "Print a topic's records",
		Long: `Print the values that a topic holds, partition by partition, and exit. With --json,
print whole records as JSON Lines, which kafsim produce reads. It joins no group
and commits nothing.`,
		Example: examples(
			"kafsim consume orders",
			"kafsim consume orders --follow --offset -10",
			"kafsim consume orders --json > orders.jsonl",
		),
		ValidArgsFunction: completeTopic,
	}
	var f consumeFlags
	cmd.Flags().BoolVarP(&f.follow, "follow", "f", false, "go on printing records as they arrive")
	cmd.Flags().Var(optional(&f.partition), "partition", "read only this partition")
	cmd.Flags().Var(number(&f.offset), "offset", "where to begin in each partition; a negative one counts back from its end")
	cmd.Flags().Var(optional(&f.limit), "limit", "exit after this many records")
	cmd.Flags().BoolVar(&f.readCommitted, "read-committed", false, "leave out open and aborted transactions")
	cmd.Flags().BoolVar(&f.raw, "raw", false, "print values as they are, with control characters not escaped")
	return remote(cmd, func(s *session, args []string) error {
		if f.limit != nil && *f.limit < 1 {
			return errors.New("the limit must be above zero")
		}
		if !f.follow {
			return f.consume(s, args[0])
		}
		ctx, release := signal.NotifyContext(s.ctx, os.Interrupt, syscall.SIGTERM)
		defer release()
		s.ctx = ctx
		if err := f.consume(s, args[0]); ctx.Err() == nil {
			return err
		}
		return nil
	})
}

func (f *consumeFlags) consume(s *session, topic string) error {
	query := url.Values{"offset": {fmt.Sprint(f.offset)}, "readCommitted": {fmt.Sprint(f.readCommitted)}}
	if f.partition != nil {
		query.Set("partition", fmt.Sprint(*f.partition))
	}
	if f.follow {
		query.Set("wait", "20s")
	}
	for printed := 0; f.limit == nil || printed < *f.limit; {
		if f.limit != nil {
			query.Set("limit", fmt.Sprint(min(*f.limit-printed, 1000)))
		}
		var page broker.Page
		if err := s.Call(s.ctx, "GET", client.Path("/v1/topics/%s/records?", topic)+query.Encode(), nil, &page); err != nil {
			return err
		}
		if err := f.print(s, page.Records); err != nil {
			return err
		}
		if !f.follow && !page.More {
			if len(page.Leaderless) > 0 {
				return fmt.Errorf("these partitions have no leader, and were not read: %s", commas(page.Leaderless))
			}
			break
		}
		printed += len(page.Records)
		query.Set("cursor", page.Cursor)
	}
	return nil
}

func (f *consumeFlags) print(s *session, records []broker.Record) error {
	out := bufio.NewWriter(s.out) // keeps the first error for Flush
	for _, r := range records {
		switch {
		case s.json:
			_ = printJSON(out, r, "")
		case r.Value == nil:
			_, _ = fmt.Fprintln(out, "null")
		case f.raw:
			_, _ = fmt.Fprintf(out, "%s\n", r.Value)
		default:
			_, _ = fmt.Fprintln(out, escape(string(r.Value)))
		}
	}
	return out.Flush()
}
