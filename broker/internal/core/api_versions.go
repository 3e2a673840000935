package core

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

var softwareName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?$`) })

func (c *Core) apiVersions(call *Call, req *kmsg.ApiVersionsRequest) {
	resp := kmsg.NewPtrApiVersionsResponse()
	switch {
	case call.header.Version != req.Version:
		resp.ErrorCode = kerr.UnsupportedVersion.Code
		resp.ApiKeys = append(resp.ApiKeys, c.advertisedVersions(kmsg.ApiVersions))
	case req.Version >= 3 && (!softwareName().MatchString(req.ClientSoftwareName) || !softwareName().MatchString(req.ClientSoftwareVersion)):
		resp.ErrorCode = kerr.InvalidRequest.Code
	default:
		call.conn.login.sentVersions = true
		for _, key := range slices.Sorted(maps.Keys(c.runner.apis)) {
			resp.ApiKeys = append(resp.ApiKeys, c.advertisedVersions(key))
		}
		c.describeFeatures(resp, req.Version)
	}
	call.reply(resp)
}

func (c *Core) advertisedVersions(key kmsg.Key) kmsg.ApiVersionsResponseApiKey {
	versions := c.runner.apis[key].versions
	if key == kmsg.Produce {
		versions.Min = 0 // as Kafka does: older librdkafka turns compression off otherwise
	}
	return kmsg.ApiVersionsResponseApiKey{ApiKey: key.Int16(), MinVersion: versions.Min, MaxVersion: versions.Max}
}

func versionsIn(release config.Release, key kmsg.Key) (wire.Range, bool) {
	if release == config.Kafka39 {
		return wire.Versions39(key)
	}
	return wire.Versions(key)
}

// unsupportedVersion says why a connection is closed, and which release would have served it.
func (r *Runner) unsupportedVersion(h wire.Header) error {
	served := r.apis[h.Key].versions
	advice := "no --kafka-version serves it"
	for _, release := range []config.Release{config.Kafka39, config.Kafka43} {
		if versions, _ := versionsIn(release, h.Key); versions.Contains(h.Version) {
			advice = fmt.Sprintf("--kafka-version %s serves it", release)
		}
	}
	return fmt.Errorf("client %q sent %s v%d, and as Kafka %s the versions served are %d to %d; %s",
		h.ClientID, h.Key.Name(), h.Version, r.opts.KafkaVersion, served.Min, served.Max, advice)
}
