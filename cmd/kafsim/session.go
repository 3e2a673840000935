package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker/httpapi"
)

// answerTimeout is how long a command waits for the start of an answer, beyond any wait that it asked for.
const answerTimeout = time.Minute

// session is one run of a command that controls a cluster over HTTP.
type session struct {
	ctx        context.Context
	url, token string
	json       bool
	// wait is how long the cluster has been asked to hold its answer back.
	wait time.Duration
	in   io.Reader
	out  io.Writer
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
		if flag := cmd.Flag(name); !flag.Changed {
			return cmp.Or(os.Getenv(variableOf(name)), flag.DefValue)
		}
		return cmd.Flag(name).Value.String()
	}
	s := &session{
		ctx: cmd.Context(), url: strings.TrimRight(value("url"), "/"), token: value("http-token"),
		json: cmd.Flag("json").Value.String() == "true", in: cmd.InOrStdin(), out: cmd.OutOrStdout(),
	}
	if u, err := url.Parse(s.url); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a URL such as http://127.0.0.1:9080", s.url)
	}
	return s, nil
}

// pathOf puts a name into each %s of a route's path.
func pathOf(format string, names ...string) string {
	for _, name := range names {
		// Dots are escaped too, or the names . and .. would be read as directories.
		before, after, _ := strings.Cut(format, "%s")
		format = before + strings.ReplaceAll(url.PathEscape(name), ".", "%2E") + after
	}
	return format
}

// open sends a request, with a JSON body unless that is nil, and returns the body of a successful answer.
func (s *session) open(method, path string, body any) (io.ReadCloser, error) {
	var payload bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&payload)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(s.ctx, method, s.url+path, &payload)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if s.token != "" {
		req.Header.Set("Authorization", "Bearer "+s.token)
	}
	// A transport of its own uses no proxy, follows no redirect and leaves no connection behind.
	resp, err := (&http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: answerTimeout + s.wait}).RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("no kafsim answers at %s (start one, or set --url): %w", s.url, err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer func() { _ = resp.Body.Close() }()
	var refused refusal
	if json.NewDecoder(resp.Body).Decode(&refused.body) != nil || refused.body.Error == "" {
		return nil, fmt.Errorf("%s is not kafsim's control API: it answered %s", s.url, resp.Status)
	}
	return nil, refused
}

// refusal is the cluster's answer to a request that it did not carry out.
type refusal struct{ body httpapi.Error }

func (r refusal) Error() string { return r.body.Error }

// call sends a request and decodes its answer into out.
func (s *session) call(method, path string, body, out any) error {
	answer, err := s.open(method, path, body)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }()
	if err := json.NewDecoder(answer).Decode(out); err != nil {
		return fmt.Errorf("cannot read the answer from %s: %w", s.url, err)
	}
	return nil
}

// show calls a route and prints its answer: as JSON with --json, otherwise through render.
func show[Out any](s *session, method, path string, body any, render func(*page, Out)) error {
	var out Out
	if err := s.call(method, path, body, &out); err != nil {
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
