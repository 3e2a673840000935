package audit

import "fmt"

// oneRecordStreak is how many connections in a row must each carry one record.
const oneRecordStreak = 20

// streak counts a topic's latest writes that were each the only record of a new connection.
type streak struct {
	host  string
	conn  int64
	count int
}

// checkProducerPerRecord goes by the host, since Java numbers the default client id of each new producer.
func (a *Auditor) checkProducerPerRecord(w Write) {
	if w.Appended.Duplicate {
		return
	}
	t := w.Partition.Topic
	s := a.streaks[t]
	if w.Header.Count > 1 || w.Conn <= s.conn || w.Client.Host != s.host {
		s.count = -1
	}
	s = streak{w.Client.Host, max(w.Conn, s.conn), s.count + 1}
	a.streaks[t] = s
	if s.count < oneRecordStreak {
		return
	}
	a.report(Subject{Rule: producerPerRecord, Client: Client{Host: s.host}, Topic: t.Name, Partition: NoPartition}, func() Evidence {
		return Evidence{
			Message: fmt.Sprintf("The last %d records of %s each came on a new connection, the latest from %s.", oneRecordStreak, t.Name, w.Client),
			Fix:     "Create one producer and share it. Each new one costs connections and a producer id, and has no order with the others.",
		}
	})
}
