package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// topicsCommand is the part of Kafka's TopicCommand that lists, creates and describes.
type topicsCommand struct {
	topic                        string
	partitions                   int32
	replicas                     int16
	configs                      []string
	ifNotExists, excludeInternal bool
}

func topics(flags *pflag.FlagSet) action {
	var t topicsCommand
	conn := connectionFlags(flags, adminTimeout)
	list := flags.Bool("list", false, "print the topics' names")
	create := flags.Bool("create", false, "create --topic")
	describe := flags.Bool("describe", false, "print the topics' partitions")
	flags.StringVar(&t.topic, "topic", "", "the topic's `NAME`, or a pattern for --list and --describe")
	flags.Int32Var(&t.partitions, "partitions", -1, "number of partitions")
	flags.Int16Var(&t.replicas, "replication-factor", -1, "number of replicas")
	flags.StringArrayVar(&t.configs, "config", nil, "topic setting, as `KEY=VALUE`; repeatable")
	flags.BoolVar(&t.ifNotExists, "if-not-exists", false, "succeed if the topic exists")
	flags.BoolVar(&t.excludeInternal, "exclude-internal", false, "leave out internal topics")
	return func(ctx context.Context, out io.Writer) error {
		var do func(context.Context, *kadm.Client, io.Writer) error
		switch [3]bool{*list, *create, *describe} {
		case [3]bool{true, false, false}:
			do = t.list
		case [3]bool{false, true, false}:
			do = t.create
		case [3]bool{false, false, true}:
			do = t.describe
		default:
			return errors.New("give one of --list, --create and --describe")
		}
		if *create && t.topic == "" {
			return errors.New("--create needs --topic")
		}
		return conn.use(ctx, func(ctx context.Context, admin *kadm.Client, _ kadm.Metadata) error { return do(ctx, admin, out) })
	}
}

func (t *topicsCommand) matching(ctx context.Context, admin *kadm.Client) ([]kadm.TopicDetail, error) {
	pattern, err := regexp.Compile(`\A(?:` + strings.ReplaceAll(cmp.Or(t.topic, ".*"), ",", "|") + `)\z`)
	if err != nil {
		return nil, fmt.Errorf("--topic: %w", err)
	}
	all, err := admin.ListTopicsWithInternal(ctx)
	return slices.DeleteFunc(all.Sorted(), func(topic kadm.TopicDetail) bool {
		return !pattern.MatchString(topic.Topic) || topic.IsInternal && t.excludeInternal
	}), err
}

func (t *topicsCommand) list(ctx context.Context, admin *kadm.Client, out io.Writer) error {
	found, err := t.matching(ctx, admin)
	if err != nil {
		return err
	}
	var names []string
	for _, topic := range found {
		names = append(names, topic.Topic)
	}
	_, err = fmt.Fprintln(out, strings.Join(names, "\n"))
	return err
}

func (t *topicsCommand) create(ctx context.Context, admin *kadm.Client, out io.Writer) error {
	configs := map[string]*string{}
	for _, pair := range t.configs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("--config takes KEY=VALUE, not %q", pair)
		}
		configs[strings.TrimSpace(name)] = new(strings.TrimSpace(value))
	}
	resp, err := admin.CreateTopic(ctx, t.partitions, t.replicas, configs, t.topic)
	switch {
	case err == nil:
		_, err = fmt.Fprintf(out, "Created topic %s.\n", t.topic)
	case t.ifNotExists && errors.Is(err, kerr.TopicAlreadyExists):
		err = nil
	case resp.ErrMessage != "":
		err = errors.New(resp.ErrMessage)
	}
	return err
}

func (t *topicsCommand) describe(ctx context.Context, admin *kadm.Client, out io.Writer) error {
	found, err := t.matching(ctx, admin)
	if err != nil {
		return err
	}
	if len(found) == 0 && t.topic != "" {
		return fmt.Errorf("topic %q does not exist", t.topic)
	}
	var text strings.Builder
	for _, topic := range found {
		settings, err := admin.DescribeTopicConfigs(ctx, topic.Topic)
		if err != nil {
			return err
		}
		var overrides []string
		for _, c := range settings[0].Configs {
			if c.Source != kmsg.ConfigSourceDefaultConfig {
				overrides = append(overrides, c.Key+"="+c.MaybeValue())
			}
		}
		fmt.Fprintf(&text, "Topic: %s\tTopicId: %s\tPartitionCount: %d\tReplicationFactor: %d\tConfigs: %s\n", topic.Topic,
			base64.RawURLEncoding.EncodeToString(topic.ID[:]), len(topic.Partitions), topic.Partitions.NumReplicas(), strings.Join(overrides, ","))
		for _, p := range topic.Partitions.Sorted() {
			leader := "none"
			if p.Leader >= 0 {
				leader = fmt.Sprint(p.Leader)
			}
			fmt.Fprintf(&text, "\tTopic: %s\tPartition: %d\tLeader: %s\tReplicas: %s\tIsr: %s\n", topic.Topic, p.Partition, leader, joinIDs(p.Replicas), joinIDs(p.ISR))
		}
	}
	_, err = io.WriteString(out, text.String())
	return err
}

func joinIDs(ids []int32) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ",")
}
