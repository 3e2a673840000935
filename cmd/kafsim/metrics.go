package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

func metricsCommand() *cobra.Command {
	cmd := remote(&cobra.Command{
		Use: "metrics", Short: "Print the Prometheus metrics", Example: examples("kafsim metrics | grep lag"),
	}, func(s *session, _ []string) error {
		if s.json {
			return errors.New("metrics come only in Prometheus's text format")
		}
		answer, err := s.Open(s.ctx, "GET", "/metrics", nil)
		if err != nil {
			return err
		}
		defer func() { _ = answer.Close() }()
		text, err := io.ReadAll(answer)
		if err != nil {
			return err
		}
		p := newPage(s.out)
		for line := range strings.Lines(string(text)) {
			p.line("%s", strings.TrimSuffix(line, "\n"))
		}
		return p.flush()
	})
	cmd.Flag("json").Hidden = true
	return cmd
}
