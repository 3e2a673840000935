package generate

import (
	"fmt"
	"strconv"
	"strings"
)

func (g *generator) produce() {
	g.written = true
	g.emit("Produce v%d Acks=%s Topics=%s%s", g.between(3, 13), g.usually(g.pick("-1", "1"), "0", "2"),
		g.partitions(func(topic, partition string) string { return "Records=" + g.batch(topic+partition) }), g.anywhere())
}

func (g *generator) batch(partition string) string {
	parts := make([]string, g.between(1, 3))
	for i := range parts {
		parts[i] = g.usually(g.pick("k:v", "j:w", "k:null"), "v", "{}", "{Key=k Value=v TimestampDelta=-2000}", "{Key=k TimestampDelta=7200000}",
			"{Key=k Headers={Key=h Value=v}}", "{Key=k Value=noise(1500)}")
	}
	count := len(parts)
	g.appended[partition] += count
	if g.chance(50) {
		parts = append(parts, g.producer(partition, count))
	}
	if g.chance(30) {
		parts = append(parts, "time="+g.timestamp())
	}
	if g.chance(30) {
		parts = append(parts, "codec="+g.pick("gzip", "snappy", "xerial", "lz4", "zstd"))
	}
	if g.chance(6) {
		parts = append(parts, g.pick("CRC=0", "Magic=3", "FirstOffset=1", "NumRecords=0", "LastOffsetDelta=9", "control=true",
			"MaxTimestamp=1", "PartitionLeaderEpoch=7", "Length=1", "Length=9999", "txn=true"))
	}
	return "batch(" + strings.Join(parts, " ") + ")"
}

// producer returns a batch's producer id, epoch and sequence: the next, a repeat, or one that is off.
func (g *generator) producer(partition string, count int) string {
	id := g.between(1, 2)
	if g.chance(4) {
		g.epochs[id]++
	}
	key := fmt.Sprint(id, g.epochs[id], partition)
	sequence, epoch := g.nextSeq[key], g.epochs[id]
	switch g.IntN(12) {
	case 0, 1:
		sequence = max(0, sequence-count)
	case 2:
		sequence = g.between(-1, sequence+2)
	case 3:
		epoch = g.between(0, epoch+1)
	case 4:
		sequence = 1<<31 - g.between(1, 2)
	default:
		g.nextSeq[key] += count
	}
	return fmt.Sprintf("pid=200000000%d epoch=%d seq=%d", id, epoch, sequence)
}

// timestamp stays in the past, so that it cannot meet a time that a broker stamps.
func (g *generator) timestamp() string {
	return g.usually(fmt.Sprintf("now(-%d000)", g.between(1, 9)), "-1", "now(-7200000)", "now(1800000)")
}

func (g *generator) offset(topic, partition string) string {
	return g.usually(strconv.Itoa(g.IntN(g.appended[topic+partition]/2+1)), "-1", "-2", "1000", "9223372036854775807")
}

func (g *generator) leaderEpoch() string {
	if g.kind == Three && g.chance(30) {
		return strconv.Itoa(g.IntN(6))
	}
	if g.kind == Three {
		return "-1"
	}
	return g.usually(g.pick("-1", "0"), "1", "-2")
}

func (g *generator) read() {
	g.catchUp()
	switch g.IntN(10) {
	case 0, 1, 2:
		g.emit("ListOffsets v%d IsolationLevel=%d Topics=%s%s", g.between(1, 11), g.IntN(2), g.partitions(func(_, _ string) string {
			// -3 is left to the scenarios: whether two stamps fall in one millisecond decides its answer.
			return fmt.Sprintf("CurrentLeaderEpoch=%s Timestamp=%s", g.leaderEpoch(), g.pick("-1", "-1", "-2", "-4", "-5", "-6", "-7", "0", g.timestamp()))
		}), g.anywhere())
	case 3:
		g.emit("OffsetForLeaderEpoch v%d Topics=%s%s", g.between(2, 4), g.partitions(func(_, _ string) string {
			return fmt.Sprintf("CurrentLeaderEpoch=%s LeaderEpoch=%d", g.leaderEpoch(), g.between(-2, 5))
		}), g.anywhere())
	default:
		g.emit("Fetch v%d %s%s", g.between(4, 18), g.fetchFields(true, g.chance(50)), g.anywhere())
	}
}

// topicSetting returns a setting under which neither retention nor the cleaner can act during a run.
func (g *generator) topicSetting() string {
	return g.pick("cleanup.policy=compact", "compression.type=gzip", "compression.type=uncompressed", "compression.type=zstd",
		"message.timestamp.type=LogAppendTime", "max.message.bytes=1000", "message.timestamp.before.max.ms=3600000",
		"message.timestamp.after.max.ms=600000", fmt.Sprint("min.insync.replicas=", g.minISR(2)))
}

func (g *generator) topics() {
	g.catchUp()
	name, value, _ := strings.Cut(g.topicSetting(), "=")
	switch topic := g.pick("~b", "~c", "~c"); g.IntN(10) {
	case 0:
		g.emit("CreateTopics v%d Topic=%s %s Name=%s Value=%s ValidateOnly=%t where={Name=%s}",
			g.between(2, 7), topic, g.placement(), name, g.usually(value, "bad", "null", `""`), g.chance(15), name)
	case 1:
		if g.kind == Three { // see revived-topic-settings among the known differences
			g.emit("AlterConfigs ResourceType=TOPIC ResourceName=%s", topic)
		}
		g.emit("DeleteTopics v%d TopicNames=%s", g.between(1, 6), g.usually(topic, "~missing", "[~c ~c]"))
	case 2:
		assignment := "null"
		if g.kind == Three {
			assignment = fmt.Sprintf("[{Replicas=%s}]", g.replicas(g.between(1, 3)))
		}
		g.emit("CreatePartitions v%d Topic=%s Count=%d Assignment=%s ValidateOnly=%t", g.between(0, 3), g.topic(), g.between(0, 5), assignment, g.chance(15))
	case 3:
		g.emit("IncrementalAlterConfigs v%d ResourceType=TOPIC ResourceName=%s Name=%s Op=%s Value=%s",
			g.between(0, 1), topic, name, g.usually(g.pick("0", "0", "1"), "2", "3"), g.usually(value, "bad", "null"))
		g.written = true // a lower minimum ISR frees the high watermark
	case 4:
		g.emit("DescribeConfigs v%d ResourceType=TOPIC ResourceName=%s ConfigNames=%s IncludeSynonyms=%t", g.between(1, 4), topic, name, g.chance(50))
	case 5, 6:
		g.emit("DeleteRecords v%d Topics=%s", g.between(0, 2), g.partitions(func(topic, partition string) string {
			if g.hasShareGroup && topic+partition == "~a0" {
				return "Offset=" + g.pick("0", "-1", "1000") // not within a batch: the known difference share-below-start
			}
			return "Offset=" + g.offset(topic, partition)
		}))
		g.written = true
	case 7:
		g.emit("DescribeProducers Topics=%s%s", g.indexes(), g.anywhere())
	default:
		g.emit("Metadata v%d Topics=%s only=[Topics]", g.between(4, 13), g.topicList())
	}
}

func (g *generator) transaction() {
	who := fmt.Sprintf("ProducerID=%s ProducerEpoch=%s", g.usually("$pid", "2000000009"), g.usually("$epoch", "add($epoch -1)", "add($epoch 1)"))
	version := func(oldest, second, newest int) int {
		if g.txnStyle != g.chance(5) {
			return g.between(second, newest)
		}
		return g.between(oldest, second-1)
	}
	topic, partition, added := g.usually("~a", "~b", "~missing"), g.pick("0", "0", "1"), g.indexes()
	g.written = true
	if g.kind == Three {
		topic, added = strings.Replace(topic, "~b", "~a", 1), fmt.Sprintf("{Topic=~a Partitions=%s}", g.several(3, g.partition, func(p string) string { return p }))
	}
	switch g.IntN(14) {
	case 0:
		g.emit("InitProducerID v%d TransactionalID=~x TransactionTimeoutMillis=%s %s learn={pid=ProducerID epoch=ProducerEpoch}",
			g.between(0, 5), g.usually("3600000", "0", "3600001"), g.pick("", who))
		clear(g.nextSeq)
	case 1, 2, 3:
		g.emit("AddPartitionsToTxn v%d TransactionalID=~x %s Topics=%s", g.between(0, 3), who, added)
	case 4, 5, 6, 7:
		key := "txn" + topic + partition
		// A leader that has lost a producer's state can take a plain batch within a transaction, and Kafka's other followers then stop fetching.
		g.emit("Produce v%d TransactionID=%s Topic=%s Partition=%s Records=batch(k:t %s seq=%s txn=%t)", version(3, 12, 13), g.usually("~x", "~y"),
			topic, partition, who, g.usually(strconv.Itoa(g.nextSeq[key]), "0", "5"), g.usually("true", "false") == "true" || g.kind == Three)
		g.nextSeq[key]++
	case 8:
		g.emit("AddOffsetsToTxn v%d TransactionalID=~x %s Group=~o", g.between(0, 4), who)
	case 9:
		g.emit("TxnOffsetCommit v%d TransactionalID=~x %s %s Topics=%s", version(0, 5, 5), who, g.committer(), g.partitions(g.commit))
	case 10:
		g.emit("DescribeTransactions TransactionalIDs=[~x ~y]%s", g.anywhere())
	default:
		v, learn := version(0, 5, 5), ""
		if v == 5 {
			learn = "learn={epoch=ProducerEpoch}"
			clear(g.nextSeq)
		}
		g.emit("EndTxn v%d TransactionalID=~x %s Commit=%t %s", v, who, g.chance(50), learn)
	}
}
