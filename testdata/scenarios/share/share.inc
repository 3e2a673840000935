# Requests of the share group $g about partition 0 of $t. Each member has a connection and a session epoch of its name.
let g=~g t=~t
let gap=0 accept=1 release=2 reject=3 renew=4

define configure name value
  IncrementalAlterConfigs ResourceType=32 ResourceName=$g Name=$name Value=$value only=[ErrorCode]
end

# The first member of a group has its partitions at epoch 3, once their state is initialized.
define first member
  ShareGroupHeartbeat GroupID=$g MemberID=$member SubscribedTopicNames=[$t] only=[MemberEpoch]
  ShareGroupHeartbeat GroupID=$g MemberID=$member MemberEpoch=2 until={MemberEpoch=3} only=[MemberEpoch]
end

# A new topic and group that start at offset 0.
define queue name
  let g=~g$name t=~t$name
  topic $t
  configure share.auto.offset.reset earliest
  first a
end

define put records
  Produce Topic=$t Records=$records only=[BaseOffset]
end

define open member
  ShareFetch on=$member GroupID=$g MemberID=$member TopicID=$t
end
# A session with nothing acquired.
define idle member
  ShareFetch on=$member GroupID=$g MemberID=$member TopicID=$t MaxRecords=0 only=[ErrorCode]
end
define take member epoch records
  ShareFetch on=$member GroupID=$g MemberID=$member ShareSessionEpoch=$epoch MaxRecords=$records only=[AcquiredRecords]
end
define exactly member epoch records
  ShareFetch on=$member GroupID=$g MemberID=$member ShareSessionEpoch=$epoch MaxRecords=$records ShareAcquireMode=1 only=[AcquiredRecords]
end
define nothing member epoch
  ShareFetch on=$member GroupID=$g MemberID=$member ShareSessionEpoch=$epoch MaxWaitMillis=100 only=[AcquiredRecords]
end
define ack member epoch first last types
  ShareAcknowledge on=$member GroupID=$g MemberID=$member ShareSessionEpoch=$epoch TopicID=$t \
    FirstOffset=$first LastOffset=$last AcknowledgeTypes=$types only=[ErrorCode]
end

define offsets
  DescribeShareGroupOffsets GroupID=$g only=[StartOffset Lag]
end
define stored
  ReadShareGroupState GroupID=$g TopicID=$t LeaderEpoch=-1
end
