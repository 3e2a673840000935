package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
	"github.com/kafsim/kafsim/config"
)

// longestPoll is how long one request waits for records.
const longestPoll = 20 * time.Second

type consumeFlags struct {
	partition                  *int32
	offset                     int64
	limit, count               *int
	timeout                    config.Duration
	follow, readCommitted, raw bool
	decode                     bool

	said map[string]bool // the notices so far
}

func consumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "consume TOPIC", Short: "Print, search or wait for a topic's records",
		Long: `Print the values that a topic holds, partition by partition, and exit. With --json,
print whole records as JSON Lines, which kafsim produce reads. It joins no group
and commits nothing. With --follow or --count, the topic need not exist yet.
With --decode, keys and values that name a schema of the registry become JSON.`,
		Example: examples(
			"kafsim consume orders",
			"kafsim consume orders --follow --offset -10",
			"kafsim consume orders --key o-1 --since 10m",
			"kafsim consume orders --count 1 --timeout 10s",
			"kafsim consume orders --decode --grep paid",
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
	cmd.Flags().BoolVar(&f.decode, "decode", false, "print and search as JSON what a schema of the registry encodes")
	cmd.Flags().Var(optional(&f.count), "count", "wait for this many records, and fail if the timeout comes first")
	cmd.Flags().Var(duration{&f.timeout}, "timeout", "how long --count waits (default: 30s), or --follow follows")
	addSearchFlags(cmd.Flags())
	return remote(cmd, func(s *session, args []string) error {
		query, err := searchQuery(cmd.Flags())
		if err := cmp.Or(err, f.check(cmd.Flags().Changed("timeout"))); err != nil {
			return err
		}
		if f.count != nil {
			f.limit, f.timeout = f.count, cmp.Or(f.timeout, httpapi.DefaultWaitTimeout)
		}
		if !f.follow || f.count != nil {
			return f.consume(s, args[0], query)
		}
		ctx, release := signal.NotifyContext(s.ctx, os.Interrupt, syscall.SIGTERM)
		defer release()
		s.ctx = ctx
		if err := f.consume(s, args[0], query); ctx.Err() == nil {
			return err
		}
		return nil
	})
}

func (f *consumeFlags) check(hasTimeout bool) error {
	switch {
	case f.limit != nil && *f.limit < 1:
		return errors.New("the limit must be above zero")
	case f.count != nil && *f.count < 1:
		return errors.New("the count must be above zero")
	case f.count != nil && f.limit != nil:
		return errors.New("give --count, which waits, or --limit, which does not; not both")
	case hasTimeout && f.timeout == 0:
		return errors.New("the timeout must be above zero")
	case hasTimeout && f.count == nil && !f.follow:
		return errors.New("--timeout needs --count or --follow: without them consume does not wait")
	}
	return nil
}

func (f *consumeFlags) consume(s *session, topic string, query url.Values) error {
	query.Set("offset", fmt.Sprint(f.offset))
	query.Set("readCommitted", fmt.Sprint(f.readCommitted))
	if f.decode {
		query.Set("decode", "true")
	}
	if f.partition != nil {
		query.Set("partition", fmt.Sprint(*f.partition))
	}
	waits, began := f.follow || f.count != nil, time.Now()
	for printed := 0; ; {
		if f.limit != nil {
			query.Set("limit", fmt.Sprint(min(*f.limit-printed, 1000)))
		}
		var page broker.Page
		err := s.Call(s.ctx, "GET", client.Path("/v1/topics/%s/records?", topic)+query.Encode(), nil, &page)
		missing := err != nil && err.Error() == fmt.Sprintf("topic %q %v", topic, broker.ErrNotFound)
		switch {
		case err == nil:
			err = f.print(s, page.Records)
			query.Set("cursor", page.Cursor)
			if page.Decodable {
				f.notifyOnce(s.errOut, "records of "+topic+" are encoded with schemas of the registry; --decode prints and searches them as JSON")
			}
		case missing && waits:
			err = nil
			query.Set("offset", fmt.Sprint(max(f.offset, 0))) // all that it gets is new
			if !query.Has("wait") && f.count == nil {
				notify(s.errOut, "waiting for topic %s, which does not exist yet", topic)
			}
		}
		printed += len(page.Records)
		wait := longestPoll
		if f.timeout > 0 {
			wait = min(wait, time.Duration(f.timeout)-time.Since(began))
		}
		switch {
		case err != nil || f.limit != nil && printed == *f.limit:
			return err
		case !page.More && (!waits || wait <= 0): // what is there already counts, however long it takes to print
			return f.shortfall(topic, printed, missing, page.Leaderless)
		case waits:
			query.Set("wait", max(wait, 0).String())
		}
	}
}

// shortfall is the outcome of a reading that ends before its limit.
func (f *consumeFlags) shortfall(topic string, printed int, missing bool, leaderless []int32) error {
	var cause string
	if missing {
		cause = fmt.Sprintf("topic %s does not exist", topic)
	} else if len(leaderless) > 0 {
		cause = "these partitions have no leader, and were not read: " + commas(leaderless)
	}
	switch {
	case f.count != nil:
		return fmt.Errorf("timed out after %s with %d of %s: %s", f.timeout, printed, plural(*f.count, "record"), cmp.Or(cause, "no more came to "+topic))
	case cause != "":
		return errors.New(cause)
	}
	return nil
}

func (f *consumeFlags) print(s *session, records []broker.Record) error {
	out := bufio.NewWriter(s.out) // keeps the first error for Flush
	for _, r := range records {
		if !s.json {
			f.explainDecoded(s.errOut, r)
		}
		switch {
		case s.json:
			_ = printJSON(out, r, "")
		case r.Decoded != nil && r.Decoded.Value != nil:
			_ = printJSON(out, r.Decoded.Value, "")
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
