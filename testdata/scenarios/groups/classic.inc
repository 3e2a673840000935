# Steps for classic members of group $g. A member's id is kept in the variable of its name.
topic ~t partitions=4
let range=[{Name=range Metadata=subscription(Topics=[~t])}]
let all=assignment(Topic=~t Partitions=[0 1 2 3])
let low=assignment(Topic=~t Partitions=[0 1]) high=assignment(Topic=~t Partitions=[2 3])

define enrol who
  JoinGroup on=$who Group=$g Protocols=$range save={$who=MemberID}
end
define await state
  DescribeGroups Groups=$g until={State=$state} only=[State Members.len]
end
define awaitmembers count
  DescribeGroups Groups=$g until={Members.len=$count} only=[State]
end

# alone leaves a stable at generation 1.
define alone
  enrol a
  JoinGroup on=a Group=$g MemberID=$a Protocols=$range only=[Generation]
  SyncGroup v4 on=a Group=$g MemberID=$a Generation=1 GroupAssignment={MemberID=$a MemberAssignment=$all} only=[ErrorCode]
end
# arrive leaves b's join waiting, as bjoin.
define arrive
  enrol b
  JoinGroup on=b Group=$g MemberID=$b Protocols=$range async=bjoin
  await PreparingRebalance
end
# gathered leaves a and b at generation 2, before either has synced.
define gathered
  alone
  arrive
  JoinGroup on=a Group=$g MemberID=$a Protocols=$range only=[Generation]
  collect bjoin only=[Generation]
end
# pair leaves a and b stable at generation 2, with a as leader.
define pair
  gathered
  SyncGroup v4 on=a Group=$g MemberID=$a Generation=2 only=[ErrorCode] \
    GroupAssignment=[{MemberID=$a MemberAssignment=$low} {MemberID=$b MemberAssignment=$high}]
  SyncGroup v4 on=b Group=$g MemberID=$b Generation=2 only=[ErrorCode]
end
