package wire

import "github.com/twmb/franz-go/pkg/kmsg"

// Range is the versions of one API that a Kafka release accepts.
type Range struct{ Min, Max int16 }

// Contains reports whether version is in the range.
func (r Range) Contains(version int16) bool { return r.Min <= version && version <= r.Max }

// Versions returns the range of an API on a Kafka 4.3 broker. kmsg decodes any
// version number, so this table alone decides what is accepted.
func Versions(key kmsg.Key) (Range, bool) {
	r, ok := kafka43[key]
	return r, ok
}

var kafka43 = map[kmsg.Key]Range{
	kmsg.Produce:                      {3, 13},
	kmsg.Fetch:                        {4, 18},
	kmsg.ListOffsets:                  {1, 11},
	kmsg.Metadata:                     {0, 13},
	kmsg.OffsetCommit:                 {2, 10},
	kmsg.OffsetFetch:                  {1, 10},
	kmsg.FindCoordinator:              {0, 6},
	kmsg.JoinGroup:                    {0, 9},
	kmsg.Heartbeat:                    {0, 4},
	kmsg.LeaveGroup:                   {0, 5},
	kmsg.SyncGroup:                    {0, 5},
	kmsg.DescribeGroups:               {0, 6},
	kmsg.ListGroups:                   {0, 5},
	kmsg.SASLHandshake:                {0, 1},
	kmsg.ApiVersions:                  {0, 4},
	kmsg.CreateTopics:                 {2, 7},
	kmsg.DeleteTopics:                 {1, 6},
	kmsg.DeleteRecords:                {0, 2},
	kmsg.InitProducerID:               {0, 5},
	kmsg.OffsetForLeaderEpoch:         {2, 4},
	kmsg.AddPartitionsToTxn:           {0, 5},
	kmsg.AddOffsetsToTxn:              {0, 4},
	kmsg.EndTxn:                       {0, 5},
	kmsg.WriteTxnMarkers:              {1, 2},
	kmsg.TxnOffsetCommit:              {0, 5},
	kmsg.DescribeACLs:                 {1, 3},
	kmsg.CreateACLs:                   {1, 3},
	kmsg.DeleteACLs:                   {1, 3},
	kmsg.DescribeConfigs:              {1, 4},
	kmsg.AlterConfigs:                 {0, 2},
	kmsg.AlterReplicaLogDirs:          {1, 2},
	kmsg.DescribeLogDirs:              {1, 5},
	kmsg.SASLAuthenticate:             {0, 2},
	kmsg.CreatePartitions:             {0, 3},
	kmsg.DeleteGroups:                 {0, 2},
	kmsg.ElectLeaders:                 {0, 2},
	kmsg.IncrementalAlterConfigs:      {0, 1},
	kmsg.AlterPartitionAssignments:    {0, 1},
	kmsg.ListPartitionReassignments:   {0, 0},
	kmsg.OffsetDelete:                 {0, 0},
	kmsg.DescribeClientQuotas:         {0, 1},
	kmsg.AlterClientQuotas:            {0, 1},
	kmsg.DescribeUserSCRAMCredentials: {0, 0},
	kmsg.AlterUserSCRAMCredentials:    {0, 0},
	kmsg.DescribeQuorum:               {0, 2},
	kmsg.UpdateFeatures:               {0, 2},
	kmsg.DescribeCluster:              {0, 2},
	kmsg.DescribeProducers:            {0, 0},
	kmsg.UnregisterBroker:             {0, 0},
	kmsg.DescribeTransactions:         {0, 0},
	kmsg.ListTransactions:             {0, 2},
	kmsg.ConsumerGroupHeartbeat:       {0, 1},
	kmsg.ConsumerGroupDescribe:        {0, 1},
	kmsg.ShareGroupHeartbeat:          {1, 1},
	kmsg.ShareGroupDescribe:           {1, 1},
	kmsg.ShareFetch:                   {1, 2},
	kmsg.ShareAcknowledge:             {1, 2},
	kmsg.InitializeShareGroupState:    {0, 0},
	kmsg.ReadShareGroupState:          {0, 0},
	kmsg.WriteShareGroupState:         {0, 1},
	kmsg.DeleteShareGroupState:        {0, 0},
	kmsg.ReadShareGroupStateSummary:   {0, 1},
	kmsg.DescribeShareGroupOffsets:    {0, 1},
	kmsg.AlterShareGroupOffsets:       {0, 0},
	kmsg.DeleteShareGroupOffsets:      {0, 0},
	kmsg.ListConfigResources:          {0, 1},
	kmsg.DescribeTopicPartitions:      {0, 0},
	kmsg.StreamsGroupHeartbeat:        {0, 0},
	kmsg.StreamsGroupDescribe:         {0, 0},
}

// Versions39 returns the range of an API on a Kafka 3.9 broker, less the
// versions of Produce and Fetch that carry message formats older than v2.
func Versions39(key kmsg.Key) (Range, bool) {
	if key > kmsg.DescribeTopicPartitions { // its brokers' last
		return Range{}, false
	}
	r, ok := Versions(key)
	if key != kmsg.Produce && key != kmsg.Fetch {
		r.Min = 0
	}
	if newest, differs := newestIn39[key]; differs {
		r.Max = newest
	}
	return r, ok
}

var newestIn39 = map[kmsg.Key]int16{
	kmsg.Produce:                   11,
	kmsg.Fetch:                     17,
	kmsg.ListOffsets:               9,
	kmsg.Metadata:                  12,
	kmsg.OffsetCommit:              9,
	kmsg.OffsetFetch:               9,
	kmsg.DescribeGroups:            5,
	kmsg.EndTxn:                    4,
	kmsg.WriteTxnMarkers:           1,
	kmsg.TxnOffsetCommit:           4,
	kmsg.DescribeLogDirs:           4,
	kmsg.AlterPartitionAssignments: 0,
	kmsg.UpdateFeatures:            1,
	kmsg.DescribeCluster:           1,
	kmsg.ListTransactions:          1,
	kmsg.ConsumerGroupHeartbeat:    0,
	kmsg.ConsumerGroupDescribe:     0,
	kmsg.ListConfigResources:       0,
}
