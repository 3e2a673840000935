# Steps for the members of streams group $g, whose member ids are their names. They join with $topology.
let topology={Subtopologies=[{SubtopologyID=0 SourceTopics=[~t]}]}
define configure name value
  IncrementalAlterConfigs ResourceType=32 ResourceName=$g Configs=[{Name=$name Value=$value}] only=[ErrorCode]
end
# Makes $g a group with no delays.
define use name
  let g=$name
  IncrementalAlterConfigs ResourceType=32 ResourceName=$g only=[ErrorCode] \
    Configs=[{Name=streams.initial.rebalance.delay.ms Value=0} {Name=streams.assignment.interval.ms Value=0}]
end
define arrive who process
  StreamsGroupHeartbeat on=$who Group=$g MemberID=$who ProcessID=$process RebalanceTimeoutMillis=30000 Topology=$topology ActiveTasks=[] StandbyTasks=[] WarmupTasks=[]
end
define pulse who epoch
  StreamsGroupHeartbeat on=$who Group=$g MemberID=$who MemberEpoch=$epoch
end
# Says which tasks of subtopology 0 a member has.
define hold who epoch active
  StreamsGroupHeartbeat on=$who Group=$g MemberID=$who MemberEpoch=$epoch ActiveTasks=[{SubtopologyID=0 Partitions=$active}] StandbyTasks=[] WarmupTasks=[]
end
define report who epoch active standby
  StreamsGroupHeartbeat on=$who Group=$g MemberID=$who MemberEpoch=$epoch ActiveTasks=$active StandbyTasks=$standby WarmupTasks=[]
end
# Sends heartbeats until the broker has created the internal topics.
define awaittopics who epoch
  StreamsGroupHeartbeat on=$who Group=$g MemberID=$who MemberEpoch=$epoch while={StatusCode=3}
end
define show
  StreamsGroupDescribe Groups=$g ignore=[Topology]
end
define states
  StreamsGroupDescribe Groups=$g only=[State Epoch AssignmentEpoch MemberID MemberEpoch]
end
define targets
  StreamsGroupDescribe Groups=$g only=[AssignmentEpoch MemberID TargetAssignment]
end
