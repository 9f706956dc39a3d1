package reporter

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// streak is the latest finding, and how many checks in a row have had its status.
type streak struct {
	finding
	length int
}

func (s streak) extend(latest finding) streak {
	if latest.status != s.status {
		s.length = 0
	}
	return streak{latest, s.length + 1}
}

// next returns the condition to write in place of the stored one, which is zero if the Node has none,
// and whether to write it.
func (c *Config) next(stored corev1.NodeCondition, seen streak, now time.Time) (corev1.NodeCondition, bool) {
	condition := stored
	if c.believes(stored.Status, seen) {
		condition.Type = c.ConditionType
		condition.Status = seen.status
		condition.Reason = seen.reason
		condition.Message = seen.message
	}
	if condition.Status == "" {
		return stored, false
	}
	// A heartbeat from the future, left by a clock that has since been set back, must not put off the next one.
	if condition == stored && now.Sub(stored.LastHeartbeatTime.Time).Abs() < c.Heartbeat {
		return stored, false
	}
	condition.LastHeartbeatTime = metav1.NewTime(now)
	if condition.Status != stored.Status {
		condition.LastTransitionTime = condition.LastHeartbeatTime
	}
	return condition, true
}

// believes applies the thresholds. They count against what the Node says, so a restart does not get around them.
func (c *Config) believes(stored corev1.ConditionStatus, seen streak) bool {
	switch seen.status {
	case stored:
		return true
	case corev1.ConditionTrue:
		return seen.length >= c.SuccessThreshold
	default:
		return stored != corev1.ConditionTrue || seen.length >= c.FailureThreshold
	}
}
