package replication

import "slices"

// A striper places partitions by the rules of StripedReplicaPlacer. Racks take turns to lead, and a
// partition uses no rack again before it has used them all, even for a fenced broker. Within a rack the live
// brokers take turns, and come before the fenced ones. Kafka starts at random; this goes on from the last topic.
type striper struct {
	racks             []*rack
	brokers, replicas int
	start             int // how many partitions were placed before
}

type rack struct {
	name         string
	live, fenced []int32
	uses         int // the partitions so far that have a replica here
}

func newStriper(brokers []*Broker, replicas, start int) *striper {
	s := &striper{brokers: len(brokers), replicas: replicas, start: start}
	for _, b := range brokers {
		i := slices.IndexFunc(s.racks, func(r *rack) bool { return r.name == b.Rack })
		if i < 0 {
			i, s.racks = len(s.racks), append(s.racks, &rack{name: b.Rack})
		}
		if r := s.racks[i]; b.Fenced {
			r.fenced = append(r.fenced, b.ID)
		} else {
			r.live = append(r.live, b.ID)
		}
	}
	return s
}

// place returns the replicas of the topic's nth new partition.
func (s *striper) place(n int) []int32 {
	racks := inTurn(s.racks, s.start+n, s.start/s.brokers+n/s.brokers)
	leads := slices.IndexFunc(racks, func(r *rack) bool { return len(r.live) > 0 })
	racks = slices.Concat(racks[leads:leads+1], racks[:leads], racks[leads+1:])
	queues := make([][]int32, min(len(racks), s.replicas))
	for i := range queues {
		queues[i] = racks[i].next(s.start/len(s.racks), len(queues))
	}
	ids := make([]int32, 0, s.replicas)
	for depth := 0; len(ids) < s.replicas; depth++ {
		for _, queue := range queues {
			if depth < len(queue) && len(ids) < s.replicas {
				ids = append(ids, queue[depth])
			}
		}
	}
	return ids
}

// next returns the rack's brokers in the order in which a partition that spans so many racks takes them.
func (r *rack) next(start, span int) []int32 {
	use, size := r.uses, max(len(r.live), 1)
	r.uses++
	// The rack leads at every span-th use. Where that would always meet the same brokers, the turns shift.
	common := gcd(span, size)
	turn := start + use + use/(span*size/common)%common
	return slices.Concat(inTurn(r.live, turn, start/size+use/size), inTurn(r.fenced, start+use, 0))
}

// inTurn returns list from the item whose turn it is. The others shift with
// each round, so that what a dead broker led spreads over the rest.
func inTurn[T any](list []T, turn, round int) []T {
	if len(list) < 2 {
		return list
	}
	rotated := func(list []T, by int) []T { return slices.Concat(list[by%len(list):], list[:by%len(list)]) }
	list = rotated(list, turn)
	return slices.Concat(list[:1], rotated(list[1:], round))
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
