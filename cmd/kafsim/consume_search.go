package main

import (
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/pflag"

	"github.com/kafsim/kafsim/broker"
)

// addSearchFlags adds the flags that choose records. Each is a parameter of the route, by the same name.
func addSearchFlags(flags *pflag.FlagSet) {
	flags.String("key", "", "only records with this `KEY`")
	flags.String("grep", "", "only records whose value holds this `TEXT`")
	flags.StringArray("header", nil, "only records with this header, as `NAME[=VALUE]`; repeatable")
	flags.String("since", "", "only records from this `TIME` on: 2030-01-31T09:00:00Z, a date in UTC, milliseconds, or 10m for ten minutes ago")
	flags.String("until", "", "only records before this `TIME`")
}

func searchQuery(flags *pflag.FlagSet) (url.Values, error) {
	query := url.Values{}
	query["header"], _ = flags.GetStringArray("header") // fails only for another type of flag
	for _, name := range []string{"key", "grep", "since", "until"} {
		if !flags.Changed(name) {
			continue
		}
		text := flags.Lookup(name).Value.String()
		if name == "since" || name == "until" {
			t, err := broker.ParseTime(text) // here, so that 10m is the same instant on every page
			if err != nil {
				return nil, fmt.Errorf("--%s: %w", name, err)
			}
			text = time.UnixMilli(max(t.UnixMilli(), 0)).UTC().Format(time.RFC3339Nano)
		}
		query.Set(name, text)
	}
	return query, nil
}
