package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
)

func snapshotCommand() *cobra.Command {
	return parent("snapshot", "Save the cluster's state in a file, and load it again", snapshotSaveCommand(), snapshotLoadCommand(), snapshotInspectCommand())
}

func completeFile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

func snapshotSaveCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "save FILE", Short: "Write the cluster's state to a file",
		Long: `Write the cluster's state at one instant, while clients go on. The file is replaced
only once the new one is whole. - stands for standard output.`,
		Example:           examples("kafsim snapshot save orders.kafsim", "kafsim snapshot save - | gzip > orders.kafsim.gz"),
		ValidArgsFunction: completeFile,
	}, func(s *session, args []string) error {
		saved := struct {
			File  string `json:"file"`
			Bytes int64  `json:"bytes"`
		}{File: args[0]}
		ctx, release := untilStopped(s.ctx) // so that Ctrl-C leaves no draft behind
		defer release()
		download := func(w io.Writer) error {
			answer, err := s.Open(ctx, "GET", "/v1/snapshot", nil)
			if err != nil {
				return err
			}
			defer func() { _ = answer.Close() }()
			saved.Bytes, err = copySnapshot(w, answer)
			if err != nil {
				return fmt.Errorf("the snapshot is not saved: %w", err)
			}
			return nil
		}
		if saved.File == "-" {
			if isTerminal(s.out) {
				return errors.New("a snapshot is binary, so it is not printed on a terminal: name a file, or redirect the output")
			}
			return download(s.out)
		}
		if err := broker.WriteSnapshotFile(saved.File, download); err != nil {
			return err
		}
		if s.json {
			return printJSON(s.out, saved, "  ")
		}
		p := newPage(s.out)
		p.line("%d bytes saved in %s", saved.Bytes, saved.File)
		return p.flush()
	})
}

// copySnapshot refuses the page of another server, which would replace a good file.
func copySnapshot(w io.Writer, answer io.Reader) (int64, error) {
	const magic = "kafsim snapshot"
	start, err := io.ReadAll(io.LimitReader(answer, int64(len(magic))))
	if err != nil || string(start) != magic {
		return 0, cmp.Or(err, errors.New("the answer is not from kafsim's control API"))
	}
	// Hiding ReadFrom and WriteTo makes the copy use this buffer, and so fewer system calls.
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{io.MultiReader(bytes.NewReader(start), answer)}, make([]byte, 1<<20))
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	null, _ := os.Stat(os.DevNull) // SameFile takes a nil
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}

func snapshotLoadCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "load FILE", Short: "Replace the cluster's state with a file's",
		Long: `Replace the cluster's state with a file's, whole or not at all, and close the clients'
connections. The cluster must have the file's brokers and Kafka release. To have reset
return to the file, start from it: kafsim --snapshot FILE. - stands for standard input.`,
		Example:           examples("kafsim snapshot load orders.kafsim", "gunzip < orders.kafsim.gz | kafsim snapshot load -"),
		ValidArgsFunction: completeFile,
	}, func(s *session, args []string) error {
		return withFile(args[0], s.in, func(file io.Reader) error {
			return show(s, "PUT", "/v1/snapshot", file, func(p *page, status broker.Status) {
				p.line("%s is loaded: %s, %s", args[0], plural(status.Topics, "topic"), plural(status.Partitions, "partition"))
			})
		})
	})
}

// withFile calls use with a file, or with stdin for a dash.
func withFile(path string, stdin io.Reader, use func(io.Reader) error) error {
	if path == "-" {
		return use(stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // only read
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a directory, not a snapshot file", path)
	}
	if err := use(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func snapshotInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "inspect FILE", Short: "Check a snapshot file and say what it holds",
		Long:    "Check a snapshot file and say what it holds. It needs no cluster.",
		Example: examples("kafsim snapshot inspect orders.kafsim"),
		Args:    argsOfUse,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withFile(args[0], cmd.InOrStdin(), func(file io.Reader) error {
			info, err := broker.InspectSnapshot(file)
			if err != nil {
				return err
			}
			if *asJSON {
				return printJSON(cmd.OutOrStdout(), info, "  ")
			}
			p := newPage(cmd.OutOrStdout())
			describeSnapshot(p, info)
			return p.flush()
		})
	}
	return cmd
}

func describeSnapshot(p *page, info broker.SnapshotInfo) {
	p.row("format", info.Format)
	p.row("saved", info.SavedAt.Format(time.RFC3339))
	p.row("size", fmt.Sprintf("%d bytes, and %d in memory", info.Bytes, info.MemoryBytes))
	p.row("cluster", fmt.Sprintf("%s, as Kafka %s", info.ClusterID, info.KafkaVersion))
	p.row("brokers", commas(info.Brokers))
	p.row("groups", commas(info.Groups))
	p.row("open transactions", info.OpenTransactions)
	p.row("ACLs", info.ACLs)
	p.row("quotas", info.Quotas)
	p.row("SCRAM users", commas(info.Users))
	if len(info.Topics) > 0 {
		p.line("")
		printTopics(p, httpapi.TopicList{Topics: info.Topics})
	}
}
