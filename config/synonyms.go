package config

import (
	"slices"
	"strings"
	"time"
)

// topicSynonym returns the broker setting that supplies a topic setting's default.
func topicSynonym(name string) (string, bool) {
	switch name {
	case "cleanup.policy", "index.interval.bytes", "local.retention.bytes", "local.retention.ms",
		"message.timestamp.after.max.ms", "message.timestamp.before.max.ms", "message.timestamp.type",
		"message.downconversion.enable", "message.format.version", "message.timestamp.difference.max.ms",
		"preallocate", "retention.bytes", "retention.ms", "segment.bytes":
		return "log." + name, true
	case "delete.retention.ms", "max.compaction.lag.ms", "min.compaction.lag.ms":
		return "log.cleaner." + name, true
	case "compression.gzip.level", "compression.lz4.level", "compression.type", "compression.zstd.level",
		"max.decompressed.message.bytes", "min.insync.replicas", "unclean.leader.election.enable":
		return name, true
	case "file.delete.delay.ms":
		return "log.segment.delete.delay.ms", true
	case "flush.messages":
		return "log.flush.interval.messages", true
	case "flush.ms":
		return "log.flush.interval.ms", true
	case "max.message.bytes":
		return "message.max.bytes", true
	case "min.cleanable.dirty.ratio":
		return "log.cleaner.min.cleanable.ratio", true
	case "segment.index.bytes":
		return "log.index.size.max.bytes", true
	case "segment.jitter.ms":
		return "log.roll.jitter.ms", true
	case "segment.ms":
		return "log.roll.ms", true
	}
	return "", false
}

// groupSynonym returns the broker setting that supplies a group setting's default.
func groupSynonym(name string) (string, bool) {
	return "group." + name, brokerSettings.find("group."+name) != nil
}

// groupBound names the broker setting, "min" or "max", that bounds a group setting.
func groupBound(name, side string) string {
	protocol, rest, _ := strings.Cut(strings.Replace(name, ".num.", ".", 1), ".")
	return "group." + protocol + "." + side + "." + rest
}

// Each family states one quantity in several ways. The first name with a value wins.
var families = [][]string{
	{"log.flush.interval.ms", "log.flush.scheduler.interval.ms"},
	{"log.retention.ms", "log.retention.minutes", "log.retention.hours"},
	{"log.roll.jitter.ms", "log.roll.jitter.hours"},
	{"log.roll.ms", "log.roll.hours"},
}

// family returns the names that may supply a broker setting, strongest first.
func family(name string) []string {
	for _, names := range families {
		if slices.Contains(names, name) && name != "log.flush.scheduler.interval.ms" {
			return names
		}
	}
	if base := baseName(name); base != name {
		return []string{name, base}
	}
	return []string{name}
}

// unitMs returns the milliseconds in one unit of a family's member.
func unitMs(name string) int64 {
	switch {
	case strings.HasSuffix(name, ".hours"):
		return time.Hour.Milliseconds()
	case strings.HasSuffix(name, ".minutes"):
		return time.Minute.Milliseconds()
	}
	return 1
}
