package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// servedAPIs is the table of handlers. ApiVersions advertises exactly these.
func servedAPIs(release config.Release) map[kmsg.Key]api {
	apis := map[kmsg.Key]api{}
	for _, a := range slices.Concat(
		[]api{
			handle((*Core).apiVersions),
			handle((*Core).metadata),
			handle((*Core).findCoordinator),
			handle((*Core).produce).after((*Runner).validateProduce),
			handle((*Core).fetch),
			handle((*Core).listOffsets),
			handle((*Core).deleteRecords),
			handle((*Core).describeLogDirs),
			handle((*Core).offsetForLeaderEpoch),
			handle((*Core).electLeaders),
			handle((*Core).alterReassignments),
			handle((*Core).listReassignments),
		},
		adminAPIs(),
		groupAPIs(),
		transactionAPIs(),
		securityAPIs(),
	) {
		var known bool
		if a.versions, known = versionsIn(release, a.key); known {
			apis[a.key] = a
		}
	}
	return apis
}

// api is one row of the table.
type api struct {
	key      kmsg.Key
	versions wire.Range
	// prepare, if set, does the slow part of the work before the lock is taken.
	prepare func(*Runner, *Call)
	// serve runs under the lock and answers the call once, now or in a later step.
	serve func(*Core, *Call)
}

// handle makes a row from a handler, whose request type gives the key.
func handle[R any, P interface {
	*R
	kmsg.Request
}](handler func(*Core, *Call, P)) api {
	return api{
		key:   kmsg.Key(P(nil).Key()),
		serve: func(c *Core, call *Call) { handler(c, call, call.request.(P)) },
	}
}

func (a api) after(prepare func(*Runner, *Call)) api {
	a.prepare = prepare
	return a
}
