package pools_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

// restore creates the objects of a fixture, with their status, after filling in its variables.
func (w *world) restore(on client.Client, fixture string, variables map[string]string) {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", fixture))
	require.NoError(w.t, err)
	for document := range strings.SplitSeq(os.Expand(string(text), func(name string) string { return variables[name] }),
		"\n---\n") {
		object := &unstructured.Unstructured{}
		require.NoError(w.t, yaml.Unmarshal([]byte(document), object))
		status := object.Object["status"]
		w.create(on, object)
		if status != nil {
			object.Object["status"] = status
			require.NoError(w.t, on.Status().Update(w.ctx, object))
		}
	}
}

func TestATakeoverFromHiveAddsOnlyOurLabelAndAnnotations(t *testing.T) {
	w := newWorld(t)
	c := w.installAWS(lab.AWSOptions{Zones: []string{lab.ZoneA, lab.ZoneB}, NoWorkers: true})
	w.restore(w.spoke, "left-by-hive-zone.yaml",
		map[string]string{"INFRA": c.InfraID, "ZONE": lab.ZoneA, "REPLICAS": "2", "MIN": "0", "MAX": "3"})
	w.restore(w.spoke, "left-by-hive-zone.yaml",
		map[string]string{"INFRA": c.InfraID, "ZONE": lab.ZoneB, "REPLICAS": "1", "MIN": "1", "MAX": "4"})
	w.create(w.spoke, &autoscalingv1.ClusterAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: "default"}})
	w.restore(w.hub, "left-by-hive-pool.yaml", map[string]string{"INFRA": c.InfraID, "CLUSTER": c.Name})
	w.runsWorkers(3)
	p := pool{w, c.Cluster, "batch"}
	hives, sets := p.get(t), map[string]*machinev1.MachineSet{}
	for _, zone := range c.Zones {
		sets[zone] = w.set(t, c.SetName("batch", zone))
	}

	w.start()
	p.reports(nodesReady)
	p.reports(upToDate)
	p.settle()

	assert.ElementsMatch(t, []string{
		"patch machinesets " + sets[lab.ZoneA].Name, "patch machinesets " + sets[lab.ZoneB].Name,
	}, w.spokeWrites())
	for zone, want := range sets {
		have := w.set(t, want.Name)
		want.Labels[subnetLabel], want.Annotations[subnetRef] = c.Subnets[zone], have.Annotations[subnetRef]
		want.Annotations["poolkeeper.io/owner"] = c.Name + "/" + p.stub().Name
		want.Annotations["poolkeeper.io/stated"] = `{"fields":["spotMarketOptions"]}`
		assert.Equal(t, want.Labels, have.Labels)
		assert.Equal(t, want.Annotations, have.Annotations)
		assert.Equal(t, want.Generation, have.Generation, "the spec is untouched")
	}

	ours := p.get(t)
	assert.Equal(t, hives.Generation, ours.Generation, "the spec is untouched")
	assert.Equal(t, hives.Finalizers, ours.Finalizers)
	require.Len(t, hives.Status.Conditions, 6)
	for _, want := range hives.Status.Conditions {
		have := hivev1.FindCondition(ours.Status.Conditions, want.Type)
		assert.Equal(t, verdict(want), verdict(have))
		assert.Equal(t, want.LastTransitionTime, have.LastTransitionTime, want.Type)
	}
	assert.ElementsMatch(t, hives.Status.MachineSets, ours.Status.MachineSets)
	hives.Status.Conditions, hives.Status.MachineSets = ours.Status.Conditions, ours.Status.MachineSets
	assert.Equal(t, hives.Status, ours.Status)
}
