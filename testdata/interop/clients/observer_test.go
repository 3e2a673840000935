package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// observer prepares and inspects a cluster over Kafka's protocol, apart from the client under test.
type observer struct {
	t         *testing.T
	bootstrap string
	options   []kgo.Opt
	client    *kgo.Client
	admin     *kadm.Client
	tools     *driver.Tools
}

func newObserver(t *testing.T, bootstrap string, options ...kgo.Opt) *observer {
	t.Helper()
	o := &observer{t: t, bootstrap: bootstrap, options: append(options,
		kgo.SeedBrokers(strings.Split(bootstrap, ",")...), kgo.ClientID("observer"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(10*time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }),
		kgo.RecordDeliveryTimeout(driver.Patience), kgo.ProducerBatchCompression(kgo.NoCompression()),
	)}
	o.client = o.connect()
	o.admin = kadm.NewClient(o.client)
	t.Cleanup(o.client.Close)
	return o
}

func (o *observer) connect(more ...kgo.Opt) *kgo.Client {
	o.t.Helper()
	client, err := kgo.NewClient(slices.Concat(o.options, more)...)
	must(o.t, err)
	return client
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually calls check until it returns nil.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(driver.Patience)
	for tick := time.Tick(50 * time.Millisecond); ; <-tick {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", driver.Patience, err)
		}
	}
}

var lastName atomic.Int32

// names returns a spec with names that no other test uses.
func (o *observer) names() job.Spec {
	n := lastName.Add(1)
	return job.Spec{
		Bootstrap: o.bootstrap,
		Topic:     fmt.Sprint("orders-", n), Output: fmt.Sprint("invoices-", n), Group: fmt.Sprint("billing-", n),
	}
}

// newTopic returns a spec whose Topic exists, with three replicas of which two must be in sync.
func (o *observer) newTopic(partitions int32) job.Spec {
	o.t.Helper()
	spec := o.names()
	spec.Partitions = partitions
	o.createTopic(spec.Topic, partitions, 3)
	return spec
}

func (o *observer) createTopic(name string, partitions int32, replicas int16) {
	o.t.Helper()
	configs := map[string]*string{"min.insync.replicas": new(fmt.Sprint(min(2, replicas)))}
	_, err := o.admin.CreateTopic(o.t.Context(), partitions, replicas, configs, name)
	must(o.t, err)
	o.awaitInSync(name)
}

// awaitInSync waits until every replica of the topic is in sync and its leaders answer.
func (o *observer) awaitInSync(topic string) kadm.PartitionDetails {
	o.t.Helper()
	var partitions kadm.PartitionDetails
	eventually(o.t, func() error {
		topics, err := o.admin.ListTopics(o.t.Context(), topic)
		partitions = topics[topic].Partitions
		for _, p := range partitions {
			if len(p.ISR) < len(p.Replicas) {
				return fmt.Errorf("%s-%d has the ISR %v", topic, p.Partition, p.ISR)
			}
		}
		ends, listErr := o.admin.ListEndOffsets(o.t.Context(), topic)
		return errors.Join(err, topics.Error(), listErr, ends.Error())
	})
	return partitions
}

// numbered returns n records with the keys first, first+1 and so on, dealt to the partitions in turn.
func numbered(first, n int, partitions int32) []job.Record {
	records := make([]job.Record, n)
	for i := range records {
		key := fmt.Sprint(first + i)
		records[i] = job.Record{Partition: int32(first+i) % partitions, Key: key, Value: "order " + key}
	}
	return records
}

func (o *observer) produce(topic string, records ...job.Record) {
	o.t.Helper()
	must(o.t, o.tryProduce(topic, records))
}

func (o *observer) tryProduce(topic string, records []job.Record) error {
	var out []*kgo.Record
	for _, r := range records {
		out = append(out, &kgo.Record{Topic: topic, Partition: r.Partition, Key: []byte(r.Key), Value: []byte(r.Value)})
	}
	return o.client.ProduceSync(o.t.Context(), out...).FirstErr()
}

// read returns the topic's committed records, by partition and offset.
func (o *observer) read(topic string) []*kgo.Record {
	o.t.Helper()
	ctx, cancel := context.WithTimeout(o.t.Context(), driver.Patience)
	defer cancel()
	var ends kadm.ListedOffsets
	eventually(o.t, func() (err error) { // just after a kill, the observer may know only the old leader
		ends, err = o.admin.ListCommittedOffsets(ctx, topic)
		return errors.Join(err, ends.Error())
	})
	unread := int64(0)
	ends.Each(func(end kadm.ListedOffset) { unread += min(end.Offset, 1) })

	reader := o.connect(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), kgo.FetchMaxWait(100*time.Millisecond))
	defer reader.Close()
	var records []*kgo.Record
	for unread > 0 {
		fetches := reader.PollFetches(ctx)
		must(o.t, fetches.Err())
		for _, r := range fetches.Records() {
			end := ends[topic][r.Partition].Offset
			if r.Offset == end-1 {
				unread--
			}
			if r.Offset < end && !r.Attrs.IsControl() {
				records = append(records, r)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return cmp.Compare(a.Partition, b.Partition) })
	return records
}

// awaitCommitted waits until the group has committed the end of every partition.
func (o *observer) awaitCommitted(spec job.Spec) {
	o.t.Helper()
	eventually(o.t, func() error {
		ends, listErr := o.admin.ListEndOffsets(o.t.Context(), spec.Topic)
		committed, err := o.admin.FetchOffsets(o.t.Context(), spec.Group)
		for partition, end := range ends[spec.Topic] {
			if at := committed[spec.Topic][partition].At; at != end.Offset {
				return fmt.Errorf("the group has committed %d of %d in partition %d (%v)", at, end.Offset, partition, err)
			}
		}
		return errors.Join(err, listErr, ends.Error())
	})
}

// groupView is a group of either protocol.
type groupView struct {
	state    string
	protocol job.Protocol
	members  map[string][]int32 // partitions by member id
}

func (o *observer) setGroup(id, setting, value string) {
	o.t.Helper()
	req := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: id,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: setting, Value: &value}},
	}}}
	altered, err := req.RequestWith(o.t.Context(), o.connect())
	must(o.t, err)
	must(o.t, kerr.ErrorForCode(altered.Resources[0].ErrorCode))
}

func (o *observer) group(id string) (groupView, error) {
	view := groupView{members: map[string][]int32{}, protocol: job.KIP848}
	described, err := o.admin.DescribeConsumerGroups(o.t.Context(), id)
	if group, ok := described[id]; ok && err == nil && group.Err == nil {
		view.state = group.State
		for _, m := range group.Members {
			view.members[m.MemberID] = nil
			m.Assignment.Each(func(_ string, p int32) { view.members[m.MemberID] = append(view.members[m.MemberID], p) })
		}
		return view, nil
	}
	classic, err := o.admin.DescribeGroups(o.t.Context(), id)
	view.state, view.protocol = classic[id].State, job.Eager
	if classic[id].Protocol == "cooperative-sticky" {
		view.protocol = job.Cooperative
	}
	for _, m := range classic[id].Members {
		view.members[m.MemberID] = nil
		if assigned, ok := m.Assigned.AsConsumer(); ok {
			for _, topic := range assigned.Topics {
				view.members[m.MemberID] = append(view.members[m.MemberID], topic.Partitions...)
			}
		}
	}
	return view, errors.Join(err, classic.Error())
}

// awaitGroup waits until the group is stable, with members that own that many partitions each.
// With no sizes it waits until the group is empty.
func (o *observer) awaitGroup(id string, sizes ...int) groupView {
	o.t.Helper()
	slices.Sort(sizes)
	var view groupView
	eventually(o.t, func() (err error) {
		view, err = o.group(id)
		var got []int
		for _, partitions := range view.members {
			got = append(got, len(partitions))
		}
		slices.Sort(got)
		if !slices.Equal(got, sizes) || view.state != "Stable" && view.state != "Empty" {
			return fmt.Errorf("group %s is %s with %v (%v); want members owning %v", id, view.state, view.members, err, sizes)
		}
		return err
	})
	return view
}

// commit sets the offsets of a group with no members, for partitions 0, 1 and so on.
func (o *observer) commit(spec job.Spec, offsets ...int64) {
	o.t.Helper()
	var all kadm.Offsets
	for partition, offset := range offsets {
		all.AddOffset(spec.Topic, int32(partition), offset, -1)
	}
	eventually(o.t, func() error { return o.admin.CommitAllOffsets(o.t.Context(), spec.Group, all) })
}

func (o *observer) awaitNoTopic(name string) {
	o.t.Helper()
	eventually(o.t, func() error {
		topics, err := o.admin.ListTopics(o.t.Context())
		if topics.Has(name) {
			return fmt.Errorf("topic %s still exists", name)
		}
		return err
	})
}
