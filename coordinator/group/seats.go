package group

// Seat is a summary of one consumer: far cheaper than a View, which names every partition.
type Seat struct {
	Identity
	// Topics is sorted, with a regex resolved to the topics that it matches.
	Topics []string
	Owns   int
}

// Seats returns the members of a group of consumers, and nothing for other kinds of group.
func (c *Coordinator) Seats(id string) []Seat {
	g := c.groups[id]
	if g == nil || g.listedProtocolType() != consumerProtocolType {
		return nil
	}
	seats := make([]Seat, len(g.members))
	for i, m := range g.members {
		seats[i] = Seat{Identity: m.identity(), Owns: len(m.assigned) + len(m.revoking)}
		switch s := m.subscription; {
		case s == nil:
			seats[i].Topics, _ = subscribedTopics(m.classic.protocols[0].Metadata)
		case s.regex == "":
			seats[i].Topics = s.names
		default:
			for _, t := range s.topics {
				seats[i].Topics = append(seats[i].Topics, t.name)
			}
		}
	}
	return seats
}
