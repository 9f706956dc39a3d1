package reporter

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

// play runs one check a minute: u is up, d is down, and r is down for another reason. For each it returns
// the status written, in lower case if its transition time stayed, or a dot for no write.
func play(config Config, stored corev1.NodeCondition, checks string) string {
	findings := map[rune]finding{
		'u': {"True", reasonOK, "up"}, 'd': {"False", reasonNotReady, "down"},
		'r': {"False", reasonConnection, "refused"},
	}
	var seen streak
	var writes strings.Builder
	for minute, c := range checks {
		seen = seen.extend(findings[c])
		condition, due := config.next(stored, seen, time.Unix(int64(minute)*60, 0))
		switch {
		case !due:
			writes.WriteString(".")
			continue
		case condition.LastTransitionTime == stored.LastTransitionTime:
			writes.WriteString(strings.ToLower(string(condition.Status[:1])))
		default:
			writes.WriteString(string(condition.Status[:1]))
		}
		stored = condition
	}
	return writes.String()
}

func TestOnlyAChangeOrAHeartbeatIsWritten(t *testing.T) {
	config := Config{ConditionType: "Net", Heartbeat: 3 * time.Minute, SuccessThreshold: 1, FailureThreshold: 1}
	assert.Equal(t, "T..t..t", play(config, corev1.NodeCondition{}, "uuuuuuu"))
	assert.Equal(t, "F.f.TF", play(config, corev1.NodeCondition{}, "ddrrud"))
}

func TestThresholds(t *testing.T) {
	config := Config{ConditionType: "Net", Heartbeat: time.Hour, SuccessThreshold: 2, FailureThreshold: 3}
	up := corev1.NodeCondition{Type: "Net", Status: "True", Reason: reasonOK, Message: "up"}
	up.LastHeartbeatTime.Time = time.Unix(0, 0)
	stale, early := up, up
	stale.LastHeartbeatTime.Time = time.Unix(-7200, 0)
	early.LastHeartbeatTime.Time = time.Unix(7200, 0)

	for _, c := range []struct {
		name           string
		stored         corev1.NodeCondition
		checks, writes string
	}{
		{"a new Node waits for successes", corev1.NodeCondition{}, "uuu", ".T."},
		{"a new Node fails at once", corev1.NodeCondition{}, "dudud", "F...."},
		{"a restart does not skip the count", up, "ddudrd", ".....F"},
		{"the heartbeat goes on while counting", stale, "dd", "t."},
		{"a heartbeat from the future is replaced", early, "uu", "t."},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.writes, play(config, c.stored, c.checks)) })
	}
}
