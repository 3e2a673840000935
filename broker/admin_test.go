package broker_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kafsim/kafsim/config"
)

func setConfig(t *testing.T, conn rawConn, kind kmsg.ConfigResourceType, resource, name, value string) {
	t.Helper()
	resp := conn.ask(&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kind, ResourceName: resource,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: &value}},
	}}})
	must(t, kerr.ErrorForCode(resp.(*kmsg.IncrementalAlterConfigsResponse).Resources[0].ErrorCode))
}

// observedLog returns a logger, and a count of its lines that hold some text.
func observedLog() (*zap.Logger, func(text string) int) {
	core, logs := observer.New(zap.InfoLevel)
	return zap.New(core), func(text string) int {
		return logs.Filter(func(e observer.LoggedEntry) bool {
			line := e.Message
			for _, value := range e.ContextMap() {
				if s, ok := value.(string); ok {
					line += " " + s
				}
			}
			return strings.Contains(line, text)
		}).Len()
	}
}

func TestOneBrokersOverrideHoldsForThePartitionsItLeads(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 2, Topics: []config.TopicSpec{{Name: "t"}}})
	first := partitionOf(t, c, "t", 0).Leader
	other := 3 - first
	write := func(broker int32) int16 {
		return produced(dialBroker(t, c, broker).ask(produceOne("t", 1, -1, strings.Repeat("x", 200)))).ErrorCode
	}
	setConfig(t, dialBroker(t, c, other), kmsg.ConfigResourceTypeBroker, strconv.Itoa(int(other)), "message.max.bytes", "100")
	if code := write(first); code != 0 {
		t.Errorf("the leader with no override answered %d", code)
	}
	must(t, c.StopBroker(first))
	if code := write(other); code != kerr.MessageTooLarge.Code {
		t.Errorf("the leader with the override answered %d", code)
	}
}

func TestSettingsAreBounded(t *testing.T) {
	conn := dialBroker(t, startCluster(t, config.Options{}), 1)
	setConfig(t, conn, kmsg.ConfigResourceTypeBroker, "1", "config.providers", strings.Repeat("x", 32767))
	var tooMany []kmsg.IncrementalAlterConfigsRequestResourceConfig
	for i := range 1001 {
		tooMany = append(tooMany, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: "plugin." + strconv.Itoa(i), Value: new("x")})
	}
	for want, edits := range map[int16][]kmsg.IncrementalAlterConfigsRequestResourceConfig{
		kerr.InvalidConfig.Code:   {{Name: "config.providers", Op: kmsg.IncrementalAlterConfigOpAppend, Value: new("y")}},
		kerr.PolicyViolation.Code: tooMany,
	} {
		resp := conn.ask(&kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{
			{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "1", Configs: edits},
		}})
		if got := resp.(*kmsg.IncrementalAlterConfigsResponse).Resources[0].ErrorCode; got != want {
			t.Errorf("got code %d, want %d", got, want)
		}
	}
}

func TestInertSettingsAreLoggedOnceAndValuesNever(t *testing.T) {
	logger, lines := observedLog()
	c := startCluster(t, config.Options{Logger: logger, Topics: []config.TopicSpec{{Name: "t"}}})
	conn := dialBroker(t, c, 1)
	setConfig(t, conn, kmsg.ConfigResourceTypeTopic, "t", "flush.ms", "1")
	setConfig(t, conn, kmsg.ConfigResourceTypeTopic, "t", "flush.ms", "2")
	setConfig(t, conn, kmsg.ConfigResourceTypeBroker, "1", "listener.name.a.ssl.key.password", "hunter2")
	eventually(t, "the last notice is logged", func() bool { return lines(`no effect: "listener.name.a.ssl.key.password"`) == 1 })
	if notices, secrets := lines(`no effect: "flush.ms"`), lines("hunter2"); notices != 1 || secrets != 0 {
		t.Errorf("%d notices of flush.ms, %d lines with the password", notices, secrets)
	}
}

func TestAnUnsupportedVersionIsExplainedInTheLog(t *testing.T) {
	for _, c := range []struct {
		release string
		request kmsg.Request
		want    string
	}{
		{"4.3", &kmsg.CreateTopicsRequest{}, `client "raw" sent CreateTopics v0, and as Kafka 4.3 the versions served are 2 to 7; --kafka-version 3.9 serves it`},
		{"3.9", &kmsg.MetadataRequest{Version: 13}, "--kafka-version 4.3 serves it"},
		{"3.9", &kmsg.FetchRequest{Version: 3}, "no --kafka-version serves it"},
	} {
		logger, lines := observedLog()
		conn := dialBroker(t, startCluster(t, config.Options{Logger: logger, KafkaVersion: c.release}), 1)
		conn.send(c.request)
		conn.expectHangUp()
		eventually(t, c.want, func() bool { return lines(c.want) == 1 })
	}
}

func TestAThrottledClientIsNotHeardUntilItsTimeIsUp(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t"}}})
	conn := dialBroker(t, c, 1)
	conn.ask(&kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "user"}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "producer_byte_rate", Value: 10_000}},
	}}})
	sent := time.Now()
	resp := conn.ask(produceOne("t", 1, -1, strings.Repeat("x", 101_000))).(*kmsg.ProduceResponse)
	conn.ask(&kmsg.MetadataRequest{})
	throttle := time.Duration(resp.ThrottleMillis) * time.Millisecond
	if waited := time.Since(sent); throttle < 100*time.Millisecond || throttle > 130*time.Millisecond || waited < throttle {
		t.Errorf("1,000 bytes over a burst of 100,000 gave a throttle of %v, and the next answer came after %v", throttle, waited)
	}
	must(t, c.Reset())
	if again := dialBroker(t, c, 1).ask(produceOne("t", 1, -1, strings.Repeat("x", 101_000))).(*kmsg.ProduceResponse); again.ThrottleMillis != 0 {
		t.Errorf("the quota outlived a reset")
	}
}

func setQuota(conn rawConn, entity, key string, value float64) {
	conn.ask(&kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: entity}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: key, Value: value}},
	}}})
}

func TestRequestTimeIsThrottledForAtMostOneWindow(t *testing.T) {
	t.Parallel()
	conn := dialBroker(t, startCluster(t, config.Options{}), 1)
	setQuota(conn, "user", "request_percentage", 1e-9)
	eventually(t, "a reply is throttled", func() bool {
		return conn.ask(&kmsg.MetadataRequest{Version: 9}).(*kmsg.MetadataResponse).ThrottleMillis == 1000
	})
}

func TestAConnectionOverItsAddressesRateIsClosed(t *testing.T) {
	t.Parallel()
	c := startCluster(t, config.Options{Settings: map[string]string{"quota.window.num": "101"}})
	first := dialBroker(t, c, 1)
	setQuota(first, "ip", "connection_creation_rate", 1)
	for range 100 {
		dialBroker(t, c, 1).ask(&kmsg.MetadataRequest{})
	}
	dialBroker(t, c, 1).expectHangUp()
	first.ask(&kmsg.MetadataRequest{})
}
