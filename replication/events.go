package replication

// Cause says why a leader or an ISR changed.
type Cause string

const (
	causeBrokerKilled      Cause = "broker-killed"
	causeBrokerStopped     Cause = "broker-stopped"
	causeBrokerStarted     Cause = "broker-started"
	causeBrokerThawed      Cause = "broker-thawed"
	causeUnregistered      Cause = "broker-unregistered"
	causeSessionTimeout    Cause = "broker-session-timeout"
	causeUncleanShutdown   Cause = "unclean-shutdown"
	causeFollowerLagged    Cause = "follower-lagged"
	causeFollowerCaughtUp  Cause = "follower-caught-up"
	causePreferredElection Cause = "preferred-election"
	causeUncleanElection   Cause = "unclean-election"
	causeLeaderMoved       Cause = "leader-moved"
	causeReassignment      Cause = "reassignment"
	causeConfigChanged     Cause = "config-changed"
)

// Event is a Fenced, LeaderChanged, ISRChanged, ReplicasChanged or Truncated.
type Event interface{ event() }

// Fenced reports that the controller has fenced or unfenced a broker.
type Fenced struct {
	Broker int32
	Fenced bool
	Cause  Cause
}

// LeaderChanged reports an election. From and To may be NoLeader.
type LeaderChanged struct {
	Partition *Partition
	From, To  int32
	Epoch     int32
	// EndOffset is where the new leader's log ended when it was elected.
	EndOffset int64
	// Unclean is set when the new leader may lack committed records.
	Unclean bool
	Cause   Cause
}

// ISRChanged reports that the in-sync replicas shrank or grew.
type ISRChanged struct {
	Partition *Partition
	From, To  []int32
	Cause     Cause
}

// ReplicasChanged reports that a reassignment began, ended or was cancelled.
type ReplicasChanged struct {
	Partition *Partition
	From, To  []int32
	Cause     Cause
}

// Truncated reports that a follower dropped offsets To up to From, which its leader lacks.
type Truncated struct {
	Partition *Partition
	Broker    int32
	From, To  int64
}

func (Fenced) event()          {}
func (LeaderChanged) event()   {}
func (ISRChanged) event()      {}
func (ReplicasChanged) event() {}
func (Truncated) event()       {}
