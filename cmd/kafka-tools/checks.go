package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// checkTimeout is short, since a health check is repeated.
const checkTimeout = 5 * time.Second

// apiVersions asks each broker at its advertised address, as Kafka's BrokerApiVersionsCommand does.
// As there, a broker that does not answer is reported, and does not fail the command.
func apiVersions(flags *pflag.FlagSet) action {
	conn := connectionFlags(flags, checkTimeout)
	return func(ctx context.Context, out io.Writer) error {
		return conn.use(ctx, func(ctx context.Context, admin *kadm.Client, metadata kadm.Metadata) error {
			versions, err := admin.ApiVersions(ctx)
			if err != nil {
				return err
			}
			var text strings.Builder
			for _, b := range metadata.Brokers {
				rack := "null"
				if b.Rack != nil {
					rack = *b.Rack
				}
				fmt.Fprintf(&text, "%s:%d (id: %d rack: %s isFenced: false) -> %s\n", b.Host, b.Port, b.NodeID, rack, describeVersions(versions[b.NodeID]))
			}
			_, err = io.WriteString(out, text.String())
			return err
		})
	}
}

func describeVersions(versions kadm.BrokerApiVersions) string {
	if versions.Err != nil {
		return "ERROR: " + versions.Err.Error()
	}
	var lines []string
	versions.EachKeySorted(func(key, oldest, newest int16) {
		span := fmt.Sprint(oldest)
		if newest > oldest {
			span += fmt.Sprint(" to ", newest)
		}
		lines = append(lines, fmt.Sprintf("\t%s(%d): %s [usable: %d]", kmsg.NameForKey(key), key, span, newest))
	})
	return "(\n" + strings.Join(lines, ",\n") + "\n)"
}

func cluster(flags *pflag.FlagSet) action {
	conn := connectionFlags(flags, adminTimeout)
	flags.StringVarP(&conn.configFile, "config", "c", "", "the same as --command-config")
	return func(ctx context.Context, out io.Writer) error {
		if flags.Arg(0) != "cluster-id" {
			return errors.New("only cluster-id is served")
		}
		return conn.use(ctx, func(_ context.Context, _ *kadm.Client, metadata kadm.Metadata) error {
			_, err := fmt.Fprintln(out, "Cluster ID:", metadata.Cluster)
			return err
		})
	}
}

// cub is the "cub kafka-ready -b HOST:PORT BROKERS SECONDS" of Confluent's images.
func cub(flags *pflag.FlagSet) action {
	var conn connection
	flags.StringVarP(&conn.bootstrap, "bootstrap_broker_list", "b", "", "`HOST:PORT` of brokers, separated by commas")
	flags.StringVarP(&conn.configFile, "config", "c", "", "properties `FILE` with the client's SASL and TLS settings")
	return func(ctx context.Context, _ io.Writer) error {
		brokers, brokersErr := strconv.Atoi(flags.Arg(1))
		seconds, secondsErr := strconv.Atoi(flags.Arg(2))
		if flags.Arg(0) != "kafka-ready" || conn.bootstrap == "" || brokersErr != nil || secondsErr != nil {
			return errors.New("only this is served: cub kafka-ready -b HOST:PORT BROKERS SECONDS")
		}
		conn.brokers, conn.timeout = brokers, time.Duration(seconds)*time.Second
		return conn.use(ctx, func(context.Context, *kadm.Client, kadm.Metadata) error { return nil })
	}
}

// netcat is "nc -z HOST PORT".
func netcat(flags *pflag.FlagSet) action {
	probe := flags.BoolP("zero", "z", false, "only check that the port is open")
	verbose := flags.BoolP("verbose", "v", false, "say so if it is")
	seconds := flags.IntP("wait", "w", 0, "give up after this many `SECONDS`")
	return func(ctx context.Context, out io.Writer) error {
		if !*probe || flags.NArg() != 2 {
			return errors.New("only this is served: nc -z [-v] [-w SECONDS] HOST PORT")
		}
		dialer := net.Dialer{Timeout: time.Duration(*seconds) * time.Second}
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(flags.Arg(0), flags.Arg(1)))
		if err != nil {
			return err
		}
		defer conn.Close()
		if *verbose {
			_, err = fmt.Fprintf(out, "Connection to %s %s port [tcp/*] succeeded!\n", flags.Arg(0), flags.Arg(1))
		}
		return err
	}
}
