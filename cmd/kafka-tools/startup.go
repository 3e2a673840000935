package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// scramUsersFile is where "kafka-storage format" leaves its users for image/launch.sh, as lines of NAME:PASSWORD.
const scramUsersFile = "/etc/kafka/scram-users"

// storage stands in for StorageTool. kafsim has no disk to format, so only --add-scram has an effect.
func storage(flags *pflag.FlagSet) action {
	users := flags.StringArrayP("add-scram", "S", nil, "a user, as `MECHANISM=[name=NAME,password=PASSWORD]`; repeatable")
	flags.StringP("cluster-id", "t", "", "not used: set CLUSTER_ID")
	flags.StringP("config", "c", "", "not used")
	flags.BoolP("ignore-formatted", "g", false, "not used")
	flags.BoolP("standalone", "s", false, "not used")
	return func(_ context.Context, out io.Writer) error {
		switch flags.Arg(0) {
		case "random-uuid":
			_, err := fmt.Fprintln(out, base64.RawURLEncoding.EncodeToString([]byte(rand.Text()[:16])))
			return err
		case "format":
			return saveSCRAMUsers(*users)
		}
		return errors.New("only format and random-uuid are served")
	}
}

func saveSCRAMUsers(specs []string) error {
	if len(specs) == 0 {
		return nil
	}
	var lines strings.Builder
	syntax := regexp.MustCompile(`^SCRAM-SHA-(?:256|512)=\[name="?([^,:"\n]+)"?,password="?([^,"\n]+)"?\]$`)
	for _, spec := range specs {
		match := syntax.FindStringSubmatch(spec)
		if match == nil {
			return errors.New("--add-scram takes SCRAM-SHA-256=[name=NAME,password=PASSWORD], or the same with SCRAM-SHA-512")
		}
		fmt.Fprintf(&lines, "%s:%s\n", match[1], match[2])
	}
	return os.WriteFile(scramUsersFile, []byte(lines.String()), 0o600)
}

// zookeeper holds ZooKeeper's port open, and says nothing on it. Testcontainers for Node waits for that port.
func zookeeper(*pflag.FlagSet) action {
	return func(context.Context, io.Writer) error {
		listener, err := net.Listen("tcp", ":2181")
		for err == nil {
			var conn net.Conn
			conn, err = listener.Accept()
			if err == nil {
				_ = conn.Close()
			}
		}
		return err
	}
}
