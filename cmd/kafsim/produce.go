package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
	"github.com/kafsim/kafsim/config"
)

func produceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "produce TOPIC [FILE]", Short: "Store the records of a file or of standard input",
		Long: `Store the records of a file or of standard input: all of them, once the input has
ended, or none. A line is a value, or a JSON object with key, value, headers,
partition and timestamp; keyBase64 and valueBase64 hold binary data. Keys go to
the partitions that the Java client would choose. The output of kafsim consume --json
and of kcat -J is read too, and an application's own JSON is stored whole.
With --value-schema or --key-schema, that part is JSON, and is stored as the
registry's serializers would encode it.`,
		Example: examples(
			"echo hello | kafsim produce greetings",
			`echo '{"key":"o-1","value":{"total":12},"headers":{"source":"web"}}' | kafsim produce orders`,
			"kafsim produce events events.txt --format lines",
			`echo '{"id":"o-1","total":12}' | kafsim produce orders --value-schema orders-value`,
		),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return completeTopic(cmd, args, prefix)
		},
	}
	format := cmd.Flags().String("format", string(broker.FormatAuto), "`FORMAT` of the input: lines, json, or auto, which is json if a line is an object with a key or a value")
	completeChoices(cmd, "format", string(broker.FormatAuto), string(broker.FormatLines), string(broker.FormatJSON))
	var encoding config.Encoding
	cmd.Flags().StringVar(&encoding.ValueSchema, "value-schema", "", "encode values with this `SUBJECT`'s latest schema, or that of SUBJECT@VERSION")
	cmd.Flags().StringVar(&encoding.KeySchema, "key-schema", "", "encode keys with this `SUBJECT`'s")
	cmd.Flags().StringVar(&encoding.ValueMessage, "value-message", "", "`NAME` of the values' Protobuf message (default: the schema's first)")
	cmd.Flags().StringVar(&encoding.KeyMessage, "key-message", "", "`NAME` of the keys' Protobuf message")
	return remote(cmd, func(s *session, args []string) error {
		for flag, subject := range map[string]string{"key-schema": encoding.KeySchema, "value-schema": encoding.ValueSchema} {
			if subject == "" && cmd.Flags().Changed(flag) { // as from a shell variable that is not set
				return fmt.Errorf("--%s needs a subject", flag)
			}
		}
		file, err := readInput(s, args[1:], broker.RecordFormat(*format))
		if err != nil {
			return err
		}
		err = produce(s, args[0], file, encoding)
		refused, _ := errors.AsType[client.Refusal](err)
		var topic broker.Topic
		// Only now is the topic sure to exist, since producing may have created it.
		if refused.Body.Record > 0 && s.Call(s.ctx, "GET", client.Path("/v1/topics/%s", args[0]), nil, &topic) == nil {
			if fitted := file.ForPartitions(int32(len(topic.Partitions))); fitted != file {
				file, err = fitted, produce(s, args[0], fitted, encoding)
			}
		}
		if refused, ok := errors.AsType[client.Refusal](err); ok && refused.Body.Record > 0 {
			_, cause, _ := strings.Cut(refused.Body.Error, ": ")
			return file.Locate(&broker.RecordError{Index: refused.Body.Record - 1, Err: errors.New(cause)})
		}
		return err
	})
}

func produce(s *session, topic string, file *broker.RecordFile, encoding config.Encoding) error {
	body := struct {
		httpapi.RecordList
		config.Encoding
	}{httpapi.RecordList{Records: append([]broker.Record{}, file.Records...)}, encoding}
	notices := file.Notices
	err := show(s, "POST", client.Path("/v1/topics/%s/records", topic), body, func(p *page, produced httpapi.Produced) {
		notices = slices.Concat(notices, produced.Notices) // with --json they are in the output
		p.line("%s stored in %s", plural(len(produced.Records), "record"), topic)
	})
	if err != nil {
		return err
	}
	for _, notice := range notices {
		notify(s.errOut, "%s", notice)
	}
	return nil
}

func readInput(s *session, paths []string, format broker.RecordFormat) (*broker.RecordFile, error) {
	if len(paths) == 0 || paths[0] == "-" {
		return broker.ReadRecords("stdin", s.in, format)
	}
	file, err := os.Open(paths[0])
	if err != nil {
		return nil, fmt.Errorf("%w; to store text that is not in a file: echo TEXT | kafsim produce TOPIC", err)
	}
	defer func() { _ = file.Close() }() // only read
	return broker.ReadRecords(paths[0], file, format)
}
