package sharepartition

import (
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// ResetOffset returns where a valid share.auto.offset.reset starts a partition. The latest offset is the
// high watermark at either isolation level. A duration fails until the log has a record that is young enough.
func ResetOffset(l *log.Log, reset string, now wire.Now) (int64, *wire.Error) {
	span, byDuration := strings.CutPrefix(reset, "by_duration:")
	switch {
	case reset == "earliest":
		return l.StartOffset(), nil
	case !byDuration:
		return l.HighWatermark(), nil
	}
	found, ok := l.OffsetAt(max(now.Wall()-isoMillis(span), 0))
	if !ok || found.Offset >= l.HighWatermark() {
		return 0, wire.Errorf(kerr.OffsetNotAvailable, "no record is young enough for share.auto.offset.reset=%s", reset)
	}
	return found.Offset, nil
}

// isoMillis reads a duration such as P1DT2H30M, which package config has checked.
func isoMillis(span string) int64 {
	const day, mostDays = 24 * time.Hour, 1 << 20
	days, clock, _ := strings.Cut(strings.ToLower(span[1:]), "t")
	count, _ := strconv.ParseInt(strings.TrimSuffix(days, "d"), 10, 64)
	rest, _ := time.ParseDuration(clock)
	return min(count, mostDays)*day.Milliseconds() + rest.Milliseconds()
}
