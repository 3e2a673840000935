package replication

// Cause says why a leader or an ISR changed.
type Cause string

// The causes.
const (
	BrokerKilled      Cause = "broker-killed"
	BrokerStopped     Cause = "broker-stopped"
	BrokerStarted     Cause = "broker-started"
	BrokerThawed      Cause = "broker-thawed"
	SessionTimeout    Cause = "broker-session-timeout"
	UncleanShutdown   Cause = "unclean-shutdown"
	FollowerLagged    Cause = "follower-lagged"
	FollowerCaughtUp  Cause = "follower-caught-up"
	PreferredElection Cause = "preferred-election"
	UncleanElection   Cause = "unclean-election"
	LeaderMoved       Cause = "leader-moved"
	Reassignment      Cause = "reassignment"
	ConfigChanged     Cause = "config-changed"
)

// Event is a Fenced, LeaderChanged, ISRChanged, ReplicasChanged or Truncated.
type Event interface{ event() }

// Fenced reports that the controller gave a broker up, or took it back.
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
