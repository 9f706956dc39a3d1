package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func TestRolloutAnnotationsThatMakeNoSense(t *testing.T) {
	for key, values := range map[string][]string{
		annotations.MaxSurge:     {"", "%", "-1", "1.5", "25 %", "10001"},
		annotations.RolloutOrder: {"", "first"},
		annotations.RolloutWindow: {"", "@daily", "* * * *", "0 * * * * *", "CRON_TZ=UTC",
			"CRON_TZ=Mars/Olympus * * * * *", "* * 30 2 *", "* 24 * * *"},
		annotations.FallbackTypes: {"m5.large m6a.large", "[m5.large]"},
		annotations.AvoidZones:    {"a;b", "*"},
	} {
		for _, value := range values {
			if invalid := annotations.ReadOptions(map[string]string{key: value}).
				Invalid; assert.Len(t, invalid, 1, "%s=%s", key, value) {
				assert.Contains(t, invalid[0].Message, key)
			}
		}
	}
}

func TestWindow(t *testing.T) {
	now := time.Date(2030, time.July, 1, 2, 59, 30, 0, time.UTC).In(time.FixedZone("the operator's", 5*3600))
	for window, want := range map[string]struct {
		open    bool
		changes string
	}{
		"* 2 * * *":                       {true, "2030-07-01T03:00:00Z"},
		"0-58 2 * * *":                    {false, "2030-07-02T02:00:00Z"},
		"CRON_TZ=Europe/Berlin * 4 * * *": {true, "2030-07-01T03:00:00Z"},
		" * *\t* * SAT,SUN\n":             {false, "2030-07-06T00:00:00Z"},
	} {
		open, changes := annotations.ReadOptions(map[string]string{annotations.RolloutWindow: window}).Window.At(now)
		assert.Equal(t, want.open, open, window)
		assert.Equal(t, want.changes, changes.UTC().Format(time.RFC3339), window)
	}
}

func TestClassifyLaunch(t *testing.T) {
	for text, want := range map[string]model.LaunchFault{
		"": model.NoLaunchFault,
		"error creating EC2 instance: " +
			"InsufficientInstanceCapacity: try later": model.NoCapacity,
		"error launching instance: " +
			"Your type (m7i.large) is not supported in your requested Availability Zone": model.TypeUnsupported,
		"error launching instance: " +
			"You have requested more vCPU capacity than your current vCPU limit of 32": model.QuotaExceeded,
		"error launching instance: " +
			"There are not enough free addresses in subnet": model.OtherLaunchFault,
	} {
		assert.Equal(t, want, model.ClassifyLaunch(text), text)
	}
}
