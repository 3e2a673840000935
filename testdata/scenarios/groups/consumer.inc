# Steps for KIP-848 members of group $g, whose member ids are their names.
define enter who topics
  ConsumerGroupHeartbeat on=$who Group=$g MemberID=$who MemberEpoch=0 RebalanceTimeoutMillis=30000 SubscribedTopicNames=$topics Topics=[]
end
define beat who epoch
  ConsumerGroupHeartbeat on=$who Group=$g MemberID=$who MemberEpoch=$epoch
end
define own who epoch partitions
  ConsumerGroupHeartbeat on=$who Group=$g MemberID=$who MemberEpoch=$epoch Topics=[{TopicID=id(~t) Partitions=$partitions}]
end
define describe
  ConsumerGroupDescribe Groups=$g
end
define epochs
  ConsumerGroupDescribe Groups=$g only=[State Epoch AssignmentEpoch MemberID MemberEpoch]
end
