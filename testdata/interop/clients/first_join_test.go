package clients

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// Kafka's initial rebalance delay of 3 s hides that the topic comes late.
func TestAConsumerStartsBeforeItsTopicExists(t *testing.T) {
	eachClient(t, []*driver.Client{driver.KafkaGo, driver.KafkaPython, driver.Librdkafka}, func(t *testing.T, client *driver.Client) {
		o := anyCluster(t)
		o.commit(o.newTopic(1), 0)                           // so that the coordinator is ready
		_, err := client.Admin(t, job.ListGroups, o.names()) // and the client's program runs
		must(t, err)
		spec := o.names()
		consumer := client.Consumer(t, spec)
		<-time.After(1200 * time.Millisecond)
		_, _ = o.admin.CreateTopic(t.Context(), 1, 3, nil, spec.Topic) // fails if the consumer has had it created
		sent := numbered(0, 3, 1)
		o.produce(spec.Topic, sent...)
		awaitReceived(t, sent, consumer.Job)
	})
}

// This is why the suite's Java consumers load metadata before they join under KIP-848. It passes on Kafka too.
func TestJavaWithoutMetadataTakesPartitionsThatHaveMoved(t *testing.T) {
	t.Parallel()
	o := anyCluster(t)
	spec := o.newTopic(6)
	spec.Protocol = job.KIP848
	// The race needs the client to report its empty assignment before its next regular heartbeat, so this is Kafka's interval.
	o.setGroup(spec.Group, "consumer.heartbeat.interval.ms", "5000")
	secondJoined, afterSecondJoined := gate(t)
	seen, afterSeen := gate(t)
	defer afterSeen()
	defer afterSecondJoined()
	var moved atomic.Bool
	late := spec
	late.JoinsAtOnce = true
	brokers, err := o.admin.ListBrokers(t.Context()) // the proxy needs them all, and -bootstrap may name one
	must(t, err)
	var addrs []string
	for _, b := range brokers {
		addrs = append(addrs, net.JoinHostPort(b.Host, fmt.Sprint(b.Port)))
	}
	late.Bootstrap = newProxy(t, strings.Join(addrs, ","), func(resp kmsg.Response) {
		switch resp := resp.(type) {
		case *kmsg.MetadataResponse: // as from a broker that has yet to hear of the topic
			for i := 0; i < len(resp.Topics) && !moved.Load(); i++ {
				resp.Topics[i].ErrorCode, resp.Topics[i].Partitions, resp.Topics[i].TopicID = kerr.UnknownTopicOrPartition.Code, nil, [16]byte{}
			}
		case *kmsg.ConsumerGroupHeartbeatResponse:
			if a := resp.Assignment; a != nil && len(a.Topics) == 1 && len(a.Topics[0].Partitions) == 6 {
				<-secondJoined
			} else if a != nil && len(a.Topics) == 1 {
				moved.Store(true)
				<-seen
			}
		}
	})
	first := driver.Java.Consumer(t, late).Job
	o.awaitGroup(spec.Group, 6)
	second := driver.Java.Consumer(t, spec).Job
	eventually(t, func() error {
		if view, err := o.group(spec.Group); len(view.members) < 2 {
			return fmt.Errorf("the group has %v (%v)", view.members, err)
		}
		return nil
	})
	afterSecondJoined()

	shared := awaitOwned(t, second, 3)
	if all := awaitOwned(t, first, 6); !slices.Contains(all, shared[0]) || !slices.Equal(second.Owned(), shared) {
		t.Errorf("the members own %v and %v", all, second.Owned())
	}
	afterSeen()
	awaitOwned(t, first, 3)
}
