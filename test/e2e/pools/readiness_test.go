package pools_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	readinessv1alpha1 "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const (
	grace        = "poolkeeper.io/registration-grace"
	nodesJoining = "Ready=True NodesJoining"
	gateKey      = "readiness.k8s.io/storage"
)

// readyPool is a pool of one set with one ready Node.
func readyPool(t *testing.T) (pool, *lab.AWSCluster) {
	t.Helper()
	w, c := onAWS(t, inOneZone())
	return w.addReadyPool(c), c
}

func (w *world) addReadyPool(c *lab.AWSCluster) pool {
	w.t.Helper()
	p := w.add(c.Pool("worker", 1), subnets(c.SubnetIDs()...))
	p.reports(nodesReady)
	return p
}

func TestReadyHoldsWhileANodeJoinsAndNamesOneThatIsStuck(t *testing.T) {
	p, _ := readyPool(t)
	verdicts := p.watchVerdicts("Ready")
	p.lab.Spoke.Cloud.Hold("")

	p.edit(replicas(2))
	slow := p.joining(1)[0].Name
	p.reports(nodesJoining, slow, "1 of 2")
	p.reports("Progressing=True MachinesJoining")
	assert.Equal(t, []string{nodesReady, nodesJoining}, verdicts())

	// Nothing happens from here on, so only a timer can end the grace.
	p.edit(annotation(grace, "3s"))
	p.reports("Ready=False MachineStuck", slow)
	_, err := p.kubectl("wait", "--for=condition=Ready", "--timeout=0")
	assert.Error(t, err, "kubectl takes the pool for ready")

	verdicts = p.watchVerdicts("Ready")
	p.restart()
	p.awaitConnection()
	p.settle()
	p.lab.Spoke.Cloud.Release("")
	_, err = p.kubectl("wait", "--for=condition=Ready", "--timeout="+patience.String())
	require.NoError(t, err)
	assert.Equal(t, []string{"Ready=False MachineStuck", nodesReady}, verdicts(), "a restart flips nothing")
	p.reports("Progressing=False Steady")
}

func TestAFailedMachineIsNamedWithTheCloudsError(t *testing.T) {
	const cause = "VcpuLimitExceeded: the account has no vCPUs left"
	p, _ := readyPool(t)
	p.lab.Spoke.Cloud.FailLaunches(lab.InstanceType, cause)

	p.edit(replicas(2))
	failed := p.joining(1)[0]
	p.reports("Ready=False MachineFailed", failed.Name, cause)
	assert.Equal(t, cause, p.get(t).Status.MachineSets[0].ErrorMessage)

	p.lab.Spoke.Cloud.FailLaunches(lab.InstanceType, "")
	require.NoError(t, p.spoke.Delete(p.ctx, &failed))
	p.reports(nodesReady)
	assert.Empty(t, p.get(t).Status.MachineSets[0].ErrorMessage)
}

func TestANodeThatStaysGatedOrNotReadyEndsReady(t *testing.T) {
	p, _ := readyPool(t)
	first := p.workers(t)[0].Name
	p.lab.Spoke.Cloud.RegisterWithTaints(taint(gateKey))

	p.edit(replicas(2))
	p.reports(nodesJoining, gateKey)
	p.edit(annotation(grace, "1s"))
	p.reports("Ready=False NodeGated", gateKey)

	require.NoError(t, p.lab.Spoke.SetNodeCondition(p.ctx, first, corev1.NodeReady, corev1.ConditionUnknown))
	p.reports("Ready=False NodeNotReady", first)

	p.edit(taints(taint(gateKey)))
	p.announces("Warning GateTaintInPool", gateKey)
}

const storageReady = "example.com/StorageReady"

// readyPoolUnderARule also returns the pool's one Node, which meets the rule.
func readyPoolUnderARule(t *testing.T) (pool, string) {
	w := newWorld(t)
	require.NoError(t, w.lab.Spoke.InstallCRDs(lab.ReadinessCRDs))
	w.start()
	p := w.addReadyPool(w.installAWS(inOneZone()))
	first := p.workers(t)[0].Name
	require.NoError(t, p.lab.Spoke.SetNodeCondition(p.ctx, first, storageReady, corev1.ConditionTrue))
	p.create(p.spoke, &readinessv1alpha1.NodeReadinessRule{
		ObjectMeta: metav1.ObjectMeta{Name: "storage"},
		Spec: readinessv1alpha1.RuleSpec{
			NodeSelector: metav1.LabelSelector{MatchLabels: map[string]string{"node-role.kubernetes.io/worker": ""}},
			Conditions: []readinessv1alpha1.Requirement{
				{Type: storageReady, RequiredStatus: corev1.ConditionTrue},
			},
			EnforcementMode: readinessv1alpha1.BootstrapOnly,
			Taint:           readinessv1alpha1.Taint{Key: gateKey, Effect: corev1.TaintEffectNoSchedule},
		},
	})
	return p, first
}

func TestANewNodeCountsOnceItsReporterOpensItsGate(t *testing.T) {
	p, first := readyPoolUnderARule(t)
	_, err := p.lab.Launch(p.ctx, lab.Command{Args: []string{"gate"}})
	require.NoError(t, err)

	p.lab.Spoke.Cloud.Hold("")
	p.edit(replicas(2))
	node := p.joining(1)[0].Name
	p.lab.Spoke.Cloud.Release("")
	p.reports(nodesJoining, node, gateKey)

	agent := lab.StartAgent(t)
	_, err = p.lab.Launch(p.ctx, lab.Reporter(node, storageReady, agent.URL))
	require.NoError(t, err)
	lab.Eventually(t, func(t *assert.CollectT) {
		conditions := map[corev1.NodeConditionType]corev1.ConditionStatus{}
		for _, condition := range p.node(t, node).Status.Conditions {
			conditions[condition.Type] = condition.Status
		}
		assert.Equal(t, corev1.ConditionFalse, conditions[storageReady])
	})
	p.reports(nodesJoining, node, gateKey)

	agent.Healthy.Store(true)
	p.reports(nodesReady)
	assert.Empty(t, p.node(t, node).Spec.Taints)
	assert.Empty(t, p.node(t, first).Spec.Taints)
}
