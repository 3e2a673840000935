package load

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/config"
)

// ParseTopic reads NAME[:PARTITIONS[:REPLICAS]].
func ParseTopic(text string) (config.TopicSpec, error) {
	parts := strings.Split(text, ":")
	spec := config.TopicSpec{Name: parts[0]}
	counts := []*int{&spec.Partitions, &spec.Replicas}
	for i, part := range parts[1:] {
		n, err := strconv.Atoi(part)
		if err != nil || n < 1 || i >= len(counts) {
			return spec, fmt.Errorf("topic %q is not NAME[:PARTITIONS[:REPLICAS]] with counts above zero", text)
		}
		*counts[i] = n
	}
	return spec, nil
}
