package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
)

// session is one run of a command that controls a cluster over HTTP.
type session struct {
	*client.Client
	ctx  context.Context
	json bool
	in   io.Reader
	out  io.Writer
	// errOut takes notices.
	errOut io.Writer
}

// remote completes a command that talks to a running cluster: it gets --url,
// --http-token and --json, and takes the arguments that its Use line names.
func remote(cmd *cobra.Command, run func(s *session, args []string) error) *cobra.Command {
	cmd.Flags().String("url", "http://127.0.0.1:9080", "`URL` of the cluster's control API (KAFSIM_URL)")
	cmd.Flags().String("http-token", "", "the cluster's `TOKEN`, if it has one (KAFSIM_HTTP_TOKEN)")
	cmd.Flags().Bool("json", false, "print JSON")
	cmd.Args = argsOfUse
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := newSession(cmd)
		if err != nil {
			return err
		}
		return run(s, args)
	}
	return cmd
}

func newSession(cmd *cobra.Command) (*session, error) {
	value := func(name string) string {
		if !cmd.Flag(name).Changed {
			return os.Getenv(variableOf(name))
		}
		return cmd.Flag(name).Value.String()
	}
	url, token := value("url"), value("http-token")
	if url == "" {
		up, err := projectCluster()
		if err != nil {
			return nil, err
		}
		url, token = cmp.Or(up.URL, defaultURL(loopback)), cmp.Or(token, up.Token)
	}
	api, err := client.New(url, token)
	if err != nil {
		return nil, err
	}
	return &session{Client: api, ctx: cmd.Context(), json: cmd.Flag("json").Value.String() == "true", in: cmd.InOrStdin(), out: cmd.OutOrStdout(), errOut: cmd.ErrOrStderr()}, nil
}

// defaultURL is where a cluster that was started with the same variables has its control API on a host.
func defaultURL(host string) string {
	port, _ := strconv.ParseUint(os.Getenv(variableOf("http-port")), 10, 16) // 0 for a free port, and for Kubernetes' tcp://
	return "http://" + net.JoinHostPort(host, strconv.FormatUint(cmp.Or(port, 9080), 10))
}

// show calls a route and prints its answer: as JSON with --json, otherwise through render.
func show[Out any](s *session, method, path string, body any, render func(*page, Out)) error {
	var out Out
	if err := s.Call(s.ctx, method, path, body, &out); err != nil {
		return err
	}
	if s.json {
		return printJSON(s.out, out, "  ")
	}
	p := newPage(s.out)
	render(p, out)
	return p.flush()
}

// parseID reads the number of a broker or a partition.
func parseID(what, text string) (int32, error) {
	id, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("a %s is a number, not %q", what, text)
	}
	return int32(id), nil
}
