package config

import (
	"fmt"
	"strings"
)

// Release is a release of Kafka that a cluster can stand in for. Later releases compare greater.
type Release int

// The releases that Options.KafkaVersion may name.
const (
	Kafka39 Release = 309
	Kafka43 Release = 403
)

func (r Release) String() string { return fmt.Sprintf("%d.%d", r/100, r%100) }

// parseRelease reads "3.9" or "3.9.1". Empty text is the newest release.
func parseRelease(text string) (Release, error) {
	if text == "" {
		return Kafka43, nil
	}
	for _, r := range []Release{Kafka39, Kafka43} {
		if patch, ok := strings.CutPrefix(text, r.String()+"."); text == r.String() || (ok && isDigits(patch)) {
			return r, nil
		}
	}
	return 0, fmt.Errorf("kafka version %q is not served; choose %s or %s", text, Kafka39, Kafka43)
}

func (r Release) brokers() table { return brokerSettings }

func (r Release) topics() table { return topicSettings }
