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
	kmsg.UpdateFeatures:               {0, 2},
	kmsg.DescribeCluster:              {0, 2},
	kmsg.DescribeProducers:            {0, 0},
	kmsg.DescribeTransactions:         {0, 0},
	kmsg.ListTransactions:             {0, 2},
	kmsg.ConsumerGroupHeartbeat:       {0, 1},
	kmsg.ConsumerGroupDescribe:        {0, 1},
	kmsg.ListConfigResources:          {0, 1},
	kmsg.DescribeTopicPartitions:      {0, 0},
}
