package fault

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
)

// Actions returns the names of the actions.
func Actions() []string { return slices.Clone(actions) }

// APINames returns the names that a fault's API may have.
func APINames(served []kmsg.Key) (names []string) {
	for _, key := range served {
		names = append(names, APIName(key))
	}
	slices.Sort(names)
	return append(names, registryAPIs...)
}

// ErrorsOf returns the names of the errors that an API can answer with: all for a name that is
// no API's, and none for the registry, whose errors are numbers.
func ErrorsOf(api string, served []kmsg.Key) []string {
	if slices.ContainsFunc(registryAPIs, func(name string) bool { return strings.EqualFold(api, name) }) {
		return nil
	}
	i := slices.IndexFunc(served, func(key kmsg.Key) bool { return strings.EqualFold(api, APIName(key)) })
	return errorNames(func(code int16) bool { return i < 0 || carries(served[i], code) })
}

func unknown(what, name string, choices []string) error {
	return fmt.Errorf("unknown %s %.64q; the nearest is %s", what, name, config.Nearest(name, choices))
}
