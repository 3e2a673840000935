package load

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/config"
)

// QuorumError refuses the settings of one node among several, each of which would become a cluster of its own.
type QuorumError struct {
	cause string
	// Equivalent holds the lines of a compose service that runs all the brokers.
	Equivalent []string
}

func (e *QuorumError) Error() string {
	return e.cause + ", but each kafsim is a whole cluster: run one service, with all the brokers"
}

// voter is a member of the controller quorum. Its id is -1 if the quorum is dynamic.
type voter struct {
	id   int
	host string
}

// checkQuorum takes a number of brokers that was given to mean that this is the one service.
func (l *loader) checkQuorum() error {
	setting, voters := l.voters()
	roles := list(l.settings["process.roles"], ",")
	onlyBroker := slices.Equal(roles, []string{"broker"})
	factor, replicas := l.greatestReplicationFactor()
	var cause string
	switch brokers := max(len(voters), replicas); {
	case slices.Equal(roles, []string{"controller"}):
		return &QuorumError{cause: l.source("process.roles") + " makes this node a controller for other nodes"}
	case l.flags.Given("brokers"):
		return nil
	case len(voters) > 1:
		cause = fmt.Sprintf("%s names a quorum of %d nodes", l.source(setting), len(voters))
		return &QuorumError{cause, l.equivalent(brokers, voters, !onlyBroker)}
	case onlyBroker && replicas > 1:
		cause = fmt.Sprintf("%s and %s make this one of %d or more brokers", l.source("process.roles"), l.source(factor), replicas)
		return &QuorumError{cause, l.equivalent(brokers, nil, false)}
	case onlyBroker || l.settings["zookeeper.connect"] != "":
		l.warn("this broker is a whole cluster, and joins no other node; for several brokers, run one service with KAFSIM_BROKERS")
	}
	return nil
}

// source returns the variable that gave a setting, or else the setting's name.
func (l *loader) source(setting string) string { return cmp.Or(l.origins[setting], setting) }

func (l *loader) voters() (setting string, voters []voter) {
	setting = "controller.quorum.voters"
	if l.settings[setting] == "" {
		setting = "controller.quorum.bootstrap.servers"
	}
	for _, text := range list(l.settings[setting], ",") {
		v := voter{id: -1}
		if id, address, found := strings.Cut(text, "@"); found {
			v.id, _ = strconv.Atoi(id)
			text = address
		}
		v.host, _, _ = net.SplitHostPort(text)
		voters = append(voters, v)
	}
	slices.SortStableFunc(voters, func(a, b voter) int { return a.id - b.id })
	return setting, voters
}

func (l *loader) greatestReplicationFactor() (setting string, factor int) {
	for _, name := range []string{"default.replication.factor", "offsets.topic.replication.factor", "transaction.state.log.replication.factor"} {
		if n, _ := strconv.Atoi(strings.TrimSpace(l.settings[name])); n > factor {
			setting, factor = name, n
		}
	}
	return setting, factor
}

// equivalent writes the one service. Where the voters are the brokers, each keeps its own host name.
func (l *loader) equivalent(brokers int, voters []voter, votersAreBrokers bool) []string {
	var hosts []string
	if votersAreBrokers && len(voters) == brokers {
		for _, v := range voters {
			hosts = append(hosts, v.host)
		}
	}
	listeners, ports := l.equivalentListeners(brokers, hosts)
	lines := []string{"kafka:", "  image: kafsim"}
	if aliases := slices.DeleteFunc(slices.Compact(hosts), isLoopback); len(aliases) > 0 {
		lines = append(lines, "  networks: {default: {aliases: ["+strings.Join(aliases, ", ")+"]}}")
	}
	if len(ports) > 0 {
		lines = append(lines, "  ports: ["+strings.Join(ports, ", ")+"]")
	}
	lines = append(lines, "  environment: # these, with the other variables of this service", fmt.Sprint("    KAFSIM_BROKERS: ", brokers))
	if votersAreBrokers && voters[0].id >= 0 {
		lines = append(lines, fmt.Sprintf("    %s: %d", cmp.Or(l.origins["node.id"], "KAFKA_NODE_ID"), voters[0].id))
	}
	if len(listeners) > 0 {
		lines = append(lines, "    KAFSIM_LISTENER: "+strconv.Quote(strings.Join(listeners, " ")))
	}
	return lines
}

// equivalentListeners returns this node's listeners as --listener takes them, and the ports to publish.
func (l *loader) equivalentListeners(brokers int, hosts []string) (listeners, ports []string) {
	specs, _ := config.ParseListeners(l.settings) // bad listeners are reported once the rest is right
	if len(specs) == 1 && specs[0].Port == 0 {
		l.deriveListeners(specs, true)
	}
	for i := range specs {
		specs[i].Protocol = config.Plaintext // only the ports are wanted
	}
	_, store, err := config.Options{Brokers: brokers, Listeners: specs}.Resolve()
	if err != nil || len(specs) == 0 {
		return nil, nil
	}
	for i, listener := range store.Listeners() {
		text, host := fmt.Sprintf("%s://:%d", listener.Name, specs[i].Port), listener.Brokers[0].AdvertisedHost
		switch {
		case isLoopback(host):
			text += ",advertise=" + specs[i].Advertise
			for _, b := range listener.Brokers {
				ports = append(ports, fmt.Sprintf(`"%d:%d"`, cmp.Or(b.AdvertisedPort, b.Port), b.Port))
			}
		case slices.Contains(hosts, host):
			text += ",advertise=" + strings.Join(hosts, ",advertise=")
		case specs[i].Advertise != "":
			text += ",advertise=" + specs[i].Advertise
		}
		listeners = append(listeners, text)
	}
	return listeners, ports
}
