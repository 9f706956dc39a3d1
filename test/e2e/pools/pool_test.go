package pools_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

// pool is a MachinePool on the hub.
type pool struct {
	*world

	cluster *lab.Cluster
	name    string
}

// change is an edit to a MachinePool.
type change = func(*hivev1.MachinePool)

func replicas(count int64) change {
	return func(p *hivev1.MachinePool) { p.Spec.Replicas, p.Spec.Autoscaling = &count, nil }
}

func autoscaling(least, most int32) change {
	return func(p *hivev1.MachinePool) {
		p.Spec.Replicas, p.Spec.Autoscaling = nil, &hivev1.Autoscaling{MinReplicas: least, MaxReplicas: most}
	}
}

func zones(names ...string) change {
	return func(p *hivev1.MachinePool) { p.Spec.Platform.AWS.Zones = names }
}

func subnets(ids ...string) change {
	return func(p *hivev1.MachinePool) { p.Spec.Platform.AWS.Subnets = ids }
}

func instanceType(name string) change {
	return func(p *hivev1.MachinePool) { p.Spec.Platform.AWS.InstanceType = name }
}

func nodeLabels(labels map[string]string) change {
	return func(p *hivev1.MachinePool) { p.Spec.Labels = labels }
}

func annotation(key, value string) change {
	return func(p *hivev1.MachinePool) { metav1.SetMetaDataAnnotation(&p.ObjectMeta, key, value) }
}

func overriding() change { return annotation(override, "true") }

func changed(p *hivev1.MachinePool, changes ...change) *hivev1.MachinePool {
	for _, change := range changes {
		change(p)
	}
	return p
}

func (w *world) add(p *hivev1.MachinePool, changes ...change) pool {
	w.t.Helper()
	w.create(w.hub, changed(p, changes...))
	return pool{world: w, cluster: &lab.Cluster{Name: p.Namespace}, name: p.Spec.Name}
}

func (p pool) stub() *hivev1.MachinePool {
	return &hivev1.MachinePool{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.cluster.Name, Name: p.cluster.Name + "-" + p.name},
	}
}

func (p pool) get(t require.TestingT) *hivev1.MachinePool {
	stored := p.stub()
	require.NoError(t, p.hub.Get(p.ctx, client.ObjectKeyFromObject(stored), stored))
	return stored
}

func (p pool) tryEdit(changes ...change) error {
	return tryEdit(p.ctx, p.hub, p.stub(), func(stored *hivev1.MachinePool) { changed(stored, changes...) })
}

func (p pool) edit(changes ...change) {
	p.t.Helper()
	require.NoError(p.t, p.tryEdit(changes...))
}

func (p pool) delete() {
	p.t.Helper()
	require.NoError(p.t, p.hub.Delete(p.ctx, p.stub()))
}

func (p pool) goes() {
	p.t.Helper()
	lab.Eventually(p.t, func(t *assert.CollectT) {
		stored := p.stub()
		err := p.hub.Get(p.ctx, client.ObjectKeyFromObject(stored), stored)
		assert.True(t, apierrors.IsNotFound(err), "the pool is still there: %v %+v", err, stored.Status.Conditions)
	})
}

func (p pool) kubectl(verb string, args ...string) (string, error) {
	return p.lab.Hub.Kubectl(p.ctx,
		append([]string{verb, "--namespace=" + p.cluster.Name, "machinepool/" + p.stub().Name}, args...)...)
}

// verdict is a condition in the form "Synced=False SubnetMismatch".
func verdict(c hivev1.Condition) string { return fmt.Sprintf("%s=%s %s", c.Type, c.Status, c.Reason) }

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// reports waits for a verdict whose message holds all the mentions.
func (p pool) reports(want string, mentions ...string) {
	p.t.Helper()
	conditionType, _, _ := strings.Cut(want, "=")
	lab.Eventually(p.t, func(t *assert.CollectT) {
		condition := hivev1.FindCondition(p.get(t).Status.Conditions, conditionType)
		require.Equal(t, want, verdict(condition), condition.Message)
		assert.True(t, containsAll(condition.Message, mentions...), "%q lacks one of %q", condition.Message, mentions)
	})
}

// announces waits until the pool's events of a kind, such as "Warning SubnetMismatch", hold all the mentions.
func (p pool) announces(kind string, mentions ...string) {
	p.t.Helper()
	lab.Eventually(p.t, func(t *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(t, p.hub.List(p.ctx, &events, client.InNamespace(p.cluster.Name)))
		notes := map[string]string{}
		for _, event := range events.Items {
			if event.Regarding.Name == p.stub().Name {
				notes[event.Type+" "+event.Reason] += event.Note
			}
		}
		require.Contains(t, notes, kind)
		assert.True(t, containsAll(notes[kind], mentions...), "%q lacks one of %q", notes[kind], mentions)
	})
}

// sizes lists the replicas of the sets with the pool's label, in order of name.
func (p pool) sizes(t require.TestingT) (sizes []int32) {
	sets, err := p.lab.Spoke.MachineSets(p.ctx, client.MatchingLabels{poolLabel: p.name})
	require.NoError(t, err)
	for _, set := range sets {
		sizes = append(sizes, *set.Spec.Replicas)
	}
	return sizes
}

func (p pool) hasSets(want ...int32) {
	p.t.Helper()
	lab.Eventually(p.t, func(t *assert.CollectT) { assert.Equal(t, want, p.sizes(t)) })
}

// settle returns once a whole pass has seen the pool and its cluster as they are now, so that a test can assert
// what did not happen. A pass begins by copying this annotation to the pool, and the next begins only after its end.
func (p pool) settle() {
	p.t.Helper()
	const logFields = "hive.openshift.io/additional-log-fields"
	for range 2 {
		fields := fmt.Sprintf(`{"round":%q}`, rand.Text())
		p.editCluster(p.cluster,
			func(c *hivev1.ClusterDeployment) { metav1.SetMetaDataAnnotation(&c.ObjectMeta, logFields, fields) })
		lab.Eventually(p.t, func(t *assert.CollectT) { assert.Equal(t, fields, p.get(t).Annotations[logFields]) })
	}
}

// watchVerdicts returns a function that lists each verdict that a condition has had since, without repeats.
func (p pool) watchVerdicts(conditionType string) func() []string {
	p.t.Helper()
	history := p.record(p.hub, &hivev1.MachinePoolList{}, client.InNamespace(p.cluster.Name))
	return func() []string {
		var verdicts []string
		for _, event := range history() {
			if stored := event.Object.(*hivev1.MachinePool); stored.Spec.Name == p.name {
				verdicts = append(verdicts, verdict(hivev1.FindCondition(stored.Status.Conditions, conditionType)))
			}
		}
		return slices.Compact(verdicts)
	}
}
