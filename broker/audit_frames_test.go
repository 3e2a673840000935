package broker_test

import (
	"encoding/hex"
	"fmt"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker"
)

// storeSchema writes what Confluent's registry does when it registers "string".
func storeSchema(t *testing.T, c *broker.Cluster, subject string, id int, deleted bool) {
	t.Helper()
	_, err := c.Produce("_schemas", broker.Record{
		Key:   fmt.Appendf(nil, `{"keytype":"SCHEMA","subject":%q,"version":1,"magic":1}`, subject),
		Value: fmt.Appendf(nil, `{"subject":%q,"version":1,"id":%d,"schema":"\"string\"","deleted":%t}`, subject, id, deleted),
	})
	must(t, err)
}

func TestAuditFrames(t *testing.T) {
	guid, _ := hex.DecodeString("01095d71cf12556b9d5e330ad575b3df5d")
	inHeader := func(frame []byte) broker.Record {
		return broker.Record{Value: []byte("\x02a"), Headers: []broker.Header{{Key: "__value_schema_id", Value: frame}}}
	}
	for name, test := range map[string]struct {
		record         broker.Record
		rule, evidence string
	}{
		"framed":       {record: broker.Record{Key: []byte("plain"), Value: []byte("\x00\x00\x00\x00\x07\x02a")}},
		"tombstone":    {record: broker.Record{Key: []byte("plain")}},
		"header":       {record: inHeader(guid)},
		"plain":        {broker.Record{Value: []byte(`{"a":1}`), Timestamp: time.Now().Add(-time.Hour)}, "unframed-record", "The value at offset 1 of a-0 names no schema"},
		"unknown id":   {broker.Record{Value: []byte("\x00\x00\x00\x00\x08\x02a")}, "unknown-schema-id", "the schema with id 8,"},
		"unknown GUID": {inHeader([]byte("\x010123456789abcdef")), "unknown-schema-id", "GUID 30313233-3435-3637-3839-616263646566"},
	} {
		t.Run(name, func(t *testing.T) {
			c := twoTopics(t)
			_, err := c.Produce("a", broker.Record{Value: []byte("older than the subject"), Partition: new(int32(0)), Timestamp: time.Now().Add(time.Minute)})
			must(t, err)
			storeSchema(t, c, "a-value", 7, false)
			test.record.Partition = new(int32(0))
			_, err = c.Produce("a", test.record)
			must(t, err)
			_, err = c.Produce("b", broker.Record{Value: []byte("its topic has no subject")})
			must(t, err)
			if test.rule == "" {
				test.rule = "unframed-record"
			}
			expectNotice(t, c, test.rule, test.evidence)

			storeSchema(t, c, "a-value", 7, true)
			expectNotice(t, c, test.rule, "")
		})
	}
}

func TestAuditFramesOfKeysOnALaterTopic(t *testing.T) {
	c := twoTopics(t)
	storeSchema(t, c, "later-key", 1, false)
	_, err := c.Produce("later", broker.Record{Key: []byte("plain"), Value: []byte("plain")})
	must(t, err)
	expectNotice(t, c, "unframed-record", "The key at offset 0 of later-0")
}
