package core

import (
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var softwareName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?$`) })

// apiVersions serves ApiVersions v0 to v4 (KIP-35, KIP-511, KIP-584), by the rules of KafkaApis. A newer version
// gets UNSUPPORTED_VERSION in a v0 reply, which lists the versions that the client can retry with.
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
		call.conn.takesShortHeartbeats = takesShortHeartbeats(req.ClientSoftwareName)
		call.conn.joinsBeforeMetadata = req.ClientSoftwareName == "kafka-python"
		for _, key := range slices.Sorted(maps.Keys(c.runner.apis)) {
			resp.ApiKeys = append(resp.ApiKeys, c.advertisedVersions(key))
		}
		c.describeFeatures(resp, req.Version)
	}
	call.reply(resp)
}

// takesShortHeartbeats names the clients that were tested with a KIP-848 heartbeat interval of 10 ms. librdkafka is
// not one: it takes the interval as the request's timeout, and drops its connection when a busy machine misses that.
func takesShortHeartbeats(software string) bool {
	return software == "kgo" || software == "apache-kafka-java"
}

func (c *Core) advertisedVersions(key kmsg.Key) kmsg.ApiVersionsResponseApiKey {
	versions := c.runner.apis[key].versions
	if key == kmsg.Produce {
		versions.Min = 0 // as ApiKeys does: older librdkafka turns compression off otherwise
	}
	return kmsg.ApiVersionsResponseApiKey{ApiKey: key.Int16(), MinVersion: versions.Min, MaxVersion: versions.Max}
}
