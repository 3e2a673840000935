package engine

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// ordered are the lists whose order means something. Kafka gives most others
// in the order of a Java hash table, so they are sorted.
var ordered = []string{"Replicas", "ConfigSynonyms", "ErrorRecords", "AbortedTransactions", "RecordBatches", "Records", "Headers"}

// orderedReplies are the APIs whose topics, partitions or results keep their order.
var orderedReplies = []kmsg.Key{kmsg.Fetch, kmsg.DescribeTopicPartitions, kmsg.CreateACLs, kmsg.DeleteACLs}

var (
	classicMemberID  = regexp.MustCompile(`^(.*)-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	consumerMemberID = regexp.MustCompile(`^[\w-]{22}$`)
)

// normalise replaces what must differ between two correct clusters.
func (r *run) normalise(reply *value, request kmsg.Request, args *value) {
	reply.walk(func(_, node *value) {
		if node.kind == list && len(node.items) > 0 {
			node.items = slices.DeleteFunc(node.items, r.foreign)
			node.hidden = len(node.items) == 0
		}
	})
	r.learn(reply, request)
	reply.walk(func(parent, node *value) {
		if node.isScalar() || node.kind == null {
			r.rename(parent, node)
		}
	})
	if where := args.field("where"); where != nil {
		filter(reply, where)
	}
	if slices.Contains(orderedReplies, kmsg.Key(request.Key())) {
		reply.walk(func(_, node *value) {
			node.ordered = node.key == "Topics" || node.key == "Partitions" || node.key == "Results"
		})
	}
	sortLists(reply)
}

// foreign reports whether a list's item belongs to another run on a shared cluster.
func (r *run) foreign(item *value) bool {
	if item.isScalar() {
		return runPrefix.MatchString(item.text) && !strings.HasPrefix(item.text, r.prefix)
	}
	return slices.ContainsFunc(item.items, func(field *value) bool {
		if field.key == "Entity" {
			return slices.ContainsFunc(field.items, r.foreign)
		}
		return field.isScalar() && r.foreign(field)
	})
}

// learn notes the ids that a reply hands out.
func (r *run) learn(reply *value, request kmsg.Request) {
	switch kmsg.Key(request.Key()) {
	case kmsg.InitProducerID, kmsg.EndTxn:
		if id := reply.field("ProducerID"); id != nil && id.int() > 0 {
			r.names.alias("producer", id.text)
		}
	case kmsg.CreateTopics, kmsg.DeleteTopics:
		defer clear(r.names.current)
	}
	reply.walk(func(parent, node *value) {
		if name := parent.option("Topic", ""); node.key == "TopicID" && !node.hidden && name != "" {
			r.names.learnTopic(name, node.text)
		}
	})
}

func (r *run) rename(parent, node *value) {
	switch key := node.key; {
	case strings.HasSuffix(key, "ErrorMessage") || key == "StatusDetail" || key == "UnknownTags":
		node.hidden = true
	case strings.HasSuffix(key, "ErrorCode"):
		node.shown = wire.ErrorName(int16(node.int()))
	case node.hidden || node.kind == null:
	case key == "ClusterID" || key == "Documentation" || key == "Dir" || key == "TotalBytes" || key == "UsableBytes" || key == "FinalizedFeaturesEpoch":
		mask(node)
	case key == "CoordinatorEpoch" && node.int() >= 0:
		node.hidden = true
	case key == "ControllerID":
		if slices.ContainsFunc(parent.find("NodeID"), func(id *value) bool { return id.text == node.text }) {
			node.shown = "<listed>"
		}
	case key == "Port":
		for i, addr := range r.target.Addrs() {
			if _, port, _ := net.SplitHostPort(addr); port == node.text {
				node.shown = fmt.Sprintf("port(%d)", i+1)
			}
		}
	case key == "TopicID":
		node.shown = r.topicAlias(node.text)
	case key == "SessionID":
		node.shown = r.names.alias("session", node.text)
	case key == "MetadataHash":
		node.shown = r.names.alias("hash", node.text)
	case strings.HasSuffix(key, "ProducerID"):
		node.shown = r.names.aliases["producer "+node.text]
	case node.kind == word && strings.Contains(key, "Time"):
		if ms, err := strconv.ParseInt(node.text, 10, 64); err == nil {
			node.shown = r.names.timeAlias(ms)
		}
	case node.kind == quoted:
		node.shown = r.textAlias(key, node.text)
	}
}

func (r *run) textAlias(key, text string) string {
	if key == "MemberID" || key == "LeaderID" || key == "Leader" {
		if match := classicMemberID.FindStringSubmatch(text); match != nil {
			return r.names.alias(r.names.anonymous(match[1]), text)
		}
		if consumerMemberID.MatchString(text) && !strings.Contains(text, r.prefix) {
			return r.names.alias("member", text)
		}
	}
	return quote(r.names.anonymous(text))
}

// joinStateBatches joins neighbours with one state and delivery count: the known difference share-unjoined-batches.
func joinStateBatches(response *kmsg.ReadShareGroupStateResponse) {
	for _, topic := range response.Topics {
		for i, p := range topic.Partitions {
			joined := p.StateBatches[:0]
			for _, b := range p.StateBatches {
				if n := len(joined) - 1; n >= 0 && joined[n].LastOffset+1 == b.FirstOffset &&
					joined[n].DeliveryState == b.DeliveryState && joined[n].DeliveryCount == b.DeliveryCount {
					joined[n].LastOffset = b.LastOffset
				} else {
					joined = append(joined, b)
				}
			}
			topic.Partitions[i].StateBatches = joined
		}
	}
}

// filter keeps, of the list items that have a field named in where, those whose value is given there.
func filter(reply, where *value) {
	reply.walk(func(_, node *value) {
		if node.kind != list {
			return
		}
		node.items = slices.DeleteFunc(node.items, func(item *value) bool {
			return slices.ContainsFunc(where.items, func(want *value) bool {
				got := item.field(want.key)
				return got != nil && !matches(got, want) && node.key != "ConfigSynonyms"
			})
		})
	})
}

func sortLists(v *value) {
	for _, item := range v.items {
		sortLists(item)
	}
	if v.kind != list || v.ordered || slices.Contains(ordered, v.key) || len(v.items) < 2 {
		return
	}
	keys := map[*value]string{}
	for _, item := range v.items {
		keys[item] = padNumbers(item.String())
	}
	slices.SortStableFunc(v.items, func(a, b *value) int { return cmp.Compare(keys[a], keys[b]) })
}

// padNumbers makes 2 sort before 10.
func padNumbers(text string) string {
	const blanks = "                    "
	var padded []byte
	for text != "" {
		rest := strings.TrimLeft(text, "0123456789")
		if digits := len(text) - len(rest); digits > 0 {
			padded, text = append(append(padded, blanks[min(digits, len(blanks)):]...), text[:digits]...), rest
		} else {
			padded, text = append(padded, text[0]), text[1:]
		}
	}
	return string(padded)
}
