package goapps

import (
	"context"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// addTenant creates a tenant's topic and returns how many partitions it has.
// The mistake: it expects every broker to know a topic as soon as it is created.
func addTenant(ctx context.Context, client *kgo.Client, tenant string) (partitions int, err error) {
	if err := createTopic(ctx, client, tenant, 4); err != nil {
		return 0, err
	}
	var topics kadm.TopicDetails
	err = retry(ctx, func() (err error) {
		topics, err = kadm.NewClient(client).ListTopics(ctx, tenant)
		if err == nil && mended {
			return topics.Error()
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return len(topics[tenant].Partitions), topics.Error()
}
