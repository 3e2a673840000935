package core

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
)

func TestWhenATopicThatIsCreatedOnFirstUseAppears(t *testing.T) {
	for kafkaDefaults, refusals := range map[bool]int{false: 1, true: 3} {
		c := newClockedCluster(t, config.Options{KafkaDefaults: kafkaDefaults})
		for i := range 5 {
			answer := <-c.send("app", &kmsg.MetadataRequest{Version: 3, Topics: []kmsg.MetadataRequestTopic{{Topic: new("new")}}})
			if found := answer.Response.(*kmsg.MetadataResponse).Topics[0].ErrorCode == 0; found != (i >= refusals) {
				t.Errorf("with KafkaDefaults=%t, after %d ms: found=%t", kafkaDefaults, 10*i, found)
			}
			c.pass(10 * time.Millisecond)
		}
	}
}
