package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A setting has an effect if a snapshot has a field for it, or for a setting
// that it supplies or bounds. Every other one is named in the log, once, and
// has its reason in no_effect.go.

func tagged[T Broker | Topic | Group]() map[string]bool {
	names := map[string]bool{}
	for field := range reflect.TypeFor[T]().Fields() {
		if name := field.Tag.Get("kafka"); name != "" {
			names[name] = true
		}
	}
	return names
}

var (
	effectiveTopicSettings = sync.OnceValue(func() map[string]bool {
		names := tagged[Topic]()
		names[smallSegments], names[timestampDifference] = true, true
		return names
	})
	effectiveGroupSettings = sync.OnceValue(tagged[Group])
	// effectiveLogSettings holds the broker settings that supply a topic's.
	effectiveLogSettings = sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for name := range effectiveTopicSettings() {
			if synonym, ok := topicSynonym(name); ok {
				for _, member := range family(synonym) {
					names[member] = true
				}
			}
		}
		return names
	})
	effectiveBrokerSettings = sync.OnceValue(func() map[string]bool {
		names := tagged[Broker]()
		names["broker.rack"], names["controlled.shutdown.enable"], names["log.dir"] = true, true, true
		maps.Copy(names, effectiveLogSettings())
		for name := range effectiveGroupSettings() {
			names["group."+name] = true
			names[groupBound(name, "min")] = true
			names[groupBound(name, "max")] = true
		}
		return names
	})
)

func topicHasEffect(name string) bool  { return effectiveTopicSettings()[name] }
func groupHasEffect(name string) bool  { return effectiveGroupSettings()[name] }
func brokerHasEffect(name string) bool { return effectiveBrokerSettings()[name] }

// startSettings are read once, to lay the cluster out.
var startSettings = []string{
	AdvertisedListeners, "broker.id", "controller.listener.names", "inter.broker.listener.name", Listeners, "node.id", protocolMap,
}

// canHaveEffect also counts the broker settings that are read only at start, or only by some listeners.
func canHaveEffect(name string) bool {
	read := slices.Concat(startSettings, saslListenerSettings, tlsListenerSettings, storeSettings, signedTokenSettings)
	return brokerHasEffect(name) || slices.Contains(read, name) || name == jaasConfig || name == callbackHandler
}

// oneOfSeveralHasEffect reports whether a broker can differ from the others in a setting.
func oneOfSeveralHasEffect(name string) bool {
	return effectiveLogSettings()[name] || isThrottle(name) || strings.HasPrefix(name, "max.connection") ||
		name == "cordoned.log.dirs" || name == "transaction.partition.verification.enable"
}

// maxNoticed bounds the names remembered as logged, since clients may invent broker settings.
const maxNoticed = 1000

func (s *Store) noticeInert(scope string, values map[string]string, hasEffect func(string) bool) {
	var inert []string
	for _, name := range sortedKeys(values) {
		if key := scope + " " + name; !hasEffect(name) && !s.noticed[key] && len(s.noticed) < maxNoticed {
			s.noticed[key] = true
			inert = append(inert, name)
		}
	}
	if len(inert) > 0 {
		// Quoted, since a client may have chosen the names.
		s.notices = append(s.notices, fmt.Sprintf("these %s settings have no effect: %q", scope, strings.Join(inert, ", ")))
	}
}

// Notices returns the lines for the log that have come up since the last call.
func (s *Store) Notices() []string {
	notices := s.notices
	s.notices = nil
	return notices
}
