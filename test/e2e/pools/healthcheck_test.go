package pools_test

import (
	"regexp"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
)

func TestAFallbackStartsOverThoughAHealthCheckDeletesTheFailedMachines(t *testing.T) {
	const other, record = "m6a.xlarge", "poolkeeper.io/fallback"
	const retryAfter, leftToWait = 5 * time.Minute, 3 * time.Second
	p, c := readyPool(t)
	before, cloud := p.inventory(), p.lab.Spoke.Cloud
	p.create(p.spoke, &machinev1.MachineHealthCheck{
		ObjectMeta: inMachineAPI("workers"),
		Spec: machinev1.MachineHealthCheckSpec{
			Selector: metav1.LabelSelector{MatchLabels: map[string]string{roleLabel: "worker"}},
			UnhealthyConditions: []machinev1.UnhealthyCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Timeout: metav1.Duration{Duration: time.Hour}},
			},
		},
	})
	for _, instanceType := range []string{lab.InstanceType, other} {
		cloud.FailLaunches(instanceType, "error launching instance: Your quota allows for 0 more running instance(s).")
	}

	p.edit(annotation("poolkeeper.io/fallback-types", other), replicas(2))
	p.announces("Warning FallbackExhausted")
	lab.Eventually(t, func(t *assert.CollectT) {
		var events corev1.EventList
		require.NoError(t, p.spoke.List(p.ctx, &events, client.MatchingFields{"reason": "MachineDeleted"}))
		assert.NotEmpty(t, events.Items, "the health check has deleted no Machine")
	})

	// Most of the wait is skipped. In the rest of it, Machines go on failing and being deleted.
	cloud.FailLaunches(lab.InstanceType, "")
	p.editSet(c.SetName("worker", lab.ZoneA), func(set *machinev1.MachineSet) {
		since := time.Now().Add(leftToWait - retryAfter).UTC().Format(time.RFC3339)
		stored := regexp.MustCompile(`"since":"[^"]+"`)
		require.Regexp(t, stored, set.Annotations[record])
		set.Annotations[record] = stored.ReplaceAllString(set.Annotations[record], `"since":"`+since+`"`)
	})

	p.runsWorkers(2)
	assert.Equal(t, map[string]int{lab.InstanceType: 2}, rollout{pool: p}.instanceTypes(t))
	assert.Subset(t, p.inventory(), before)
}
