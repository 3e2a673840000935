package config_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kafsim/kafsim/config"
)

func TestARepeatedMessageIsLimitedAndCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		logger := config.LimitRepeats(config.LimitRepeats(zap.New(core)))
		expect := func(lines int, ending string) {
			t.Helper()
			if got := logs.TakeAll(); len(got) != lines || !strings.HasSuffix(got[lines-1].Message, ending) {
				t.Fatalf("got %d lines, want %d and %q: %v", len(got), lines, ending, got)
			}
		}
		flood := func(log func(string, ...zap.Field)) {
			for i := range 1000 {
				log(fmt.Sprintf("client %q at 127.0.0.1:%d is wrong", strings.Repeat(`a"`, i), i))
			}
		}
		flood(logger.Warn)
		expect(10, "is wrong (more like this are logged once in 60 s)")
		logger.Warn("something else")
		expect(1, "something else")
		time.Sleep(time.Minute)
		flood(logger.With(zap.Int("n", 1)).Warn)
		expect(1, "is wrong (990 more like this were left out)")
		flood(logger.Info)
		expect(100, "once in 6 s)")

		// Words without a digit make each message a new pattern.
		for i := range 5000 {
			logger.Warn(strings.Repeat("a", i+1))
		}
		expect(997+10, "once in 60 s)")
		time.Sleep(time.Hour)
		flood(logger.Error)
		logger.Error("a new one")
		expect(11, "a new one")
	})
}
