package plan_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}

func (w *world) rename(name string) { w.Pool.Name, w.Pool.Spec.Name = "demo-"+name, name }

// applySize leaves the pool as the API server stores it after a file with this spec, which gives no size.
func (w *world) applySize(spec string) {
	w.Pool.Spec.Replicas, w.Pool.Annotations[corev1.LastAppliedConfigAnnotation] = nil, `{"spec":`+spec+`}`
}

func (w *world) moveToVSphere() *hivev1.VSpherePool {
	spec := &hivev1.VSpherePool{CPUs: 1, CoresPerSocket: 1, MemoryMB: 1, OSDisk: hivev1.VSphereOSDisk{DiskSizeGB: 1}}
	w.Pool.Spec.Platform = hivev1.MachinePoolPlatform{VSphere: spec}
	w.Cluster.Spec.Platform = hivev1.ClusterPlatform{VSphere: &hivev1.VSphereCluster{}}
	return spec
}

func TestCheckAcceptsPoolsAtTheLimits(t *testing.T) {
	for name, edit := range map[string]func(w *world){
		"10,000 replicas":  func(w *world) { w.Scale(10_000) },
		"the widest range": func(w *world) { w.Autoscale(0, 10_000) },
		"no size":          func(w *world) { w.Pool.Spec.Replicas = nil },
		"100 zones and subnets": func(w *world) {
			w.spec.Zones = append(numbered(100), "7")
			w.spec.Subnets = numbered(100)
		},
		"no size in the file": func(w *world) { w.applySize(`{"name":"worker"}`) },
		"a size and a null":   func(w *world) { w.applySize(`{"replicas":null}`); w.Autoscale(1, 2) },
		"marks":               (*world).mark,
		"the smallest VM":     func(w *world) { w.moveToVSphere() },
	} {
		w := newWorld(t, 1)
		edit(w)
		assert.Empty(t, plan.Check(w.Pool, w.Cluster), name)
	}
}

func TestCheckRefuses(t *testing.T) {
	for _, tc := range []struct {
		reason  problem.Reason
		mention string
		edit    func(w *world)
	}{
		{problem.TooManyReplicas, "10001", func(w *world) { w.Scale(10_001) }},
		{problem.TooManyReplicas, "4294967297", func(w *world) { w.Scale(1<<32 + 1) }},
		{problem.TooManyReplicas, "10001", func(w *world) { w.Autoscale(0, 10_001) }},
		{problem.TooManyPlacements, "101", func(w *world) { w.spec.Zones = numbered(101) }},
		{problem.TooManyPlacements, "101", func(w *world) { w.spec.Subnets = numbered(101) }},
		{problem.SecurityGroupOptionConflict, "additionalSecurityGroupIDs", func(w *world) {
			w.Pool.Annotations[annotations.ExtraSecurityGroup] = "db"
			w.spec.AdditionalSecurityGroupIDs = []string{"sg-1"}
		}},
		{problem.InvalidPool, "must be demo-worker", func(w *world) { w.Pool.Name = "second-pool" }},
		{problem.InvalidPool, "spec.name", func(w *world) { w.rename("") }},
		{problem.InvalidPool, "reserved", func(w *world) { w.rename("master") }},
		{problem.InvalidPool, "reserved", func(w *world) { w.rename("w") }},
		{problem.InvalidPool, "spec.replicas", func(w *world) { w.Scale(-1) }},
		{problem.InvalidPool, "not both", func(w *world) {
			w.Pool.Spec.Autoscaling = &hivev1.Autoscaling{MaxReplicas: 1}
		}},
		{problem.InvalidPool, "minReplicas", func(w *world) { w.Autoscale(3, 2) }},
		{problem.InvalidPool, "minReplicas", func(w *world) { w.Autoscale(-1, 2) }},
		{problem.InvalidPool, "minReplicas", func(w *world) {
			w.Pool.Spec.Platform = hivev1.MachinePoolPlatform{Nutanix: &hivev1.NutanixPool{}}
			w.Cluster.Spec.Platform.AWS = nil
			w.Autoscale(0, 2)
		}},
		{problem.InvalidPool, "spec.labels", func(w *world) { w.Pool.Spec.Labels = labels{"no spaces": "x"} }},
		{problem.InvalidPool, "spec.machineLabels", func(w *world) {
			w.Pool.Spec.MachineLabels = labels{"x": "\x1b[2J"}
		}},
		{problem.InvalidPool, "spec.taints[0].effect", func(w *world) {
			w.Pool.Spec.Taints = []corev1.Taint{{Key: "x"}}
		}},
		{problem.InvalidPool, "spec.taints[0]", func(w *world) { w.Pool.Spec.Taints = []corev1.Taint{taint("", "")} }},
		{problem.InvalidPool, "exactly one", func(w *world) { w.Pool.Spec.Platform.AWS = nil }},
		{problem.InvalidPool, "exactly one", func(w *world) { w.Pool.Spec.Platform.GCP = &hivev1.ZonalPool{} }},
		{problem.InvalidPool, "ClusterDeployment", func(w *world) { w.Cluster.Spec.Platform.AWS = nil }},
		{problem.InvalidPool, "ClusterDeployment", func(w *world) {
			w.moveToVSphere()
			w.Cluster.Spec.Platform.VSphere = nil
		}},
		{problem.InvalidPool, "aws.type", func(w *world) { w.spec.InstanceType = "" }},
		{problem.InvalidPool, "rootVolume.type", func(w *world) { w.spec.RootVolume.Type = "" }},
		{problem.InvalidPool, "rootVolume.size", func(w *world) { w.spec.RootVolume.Size = -1 }},
		{problem.InvalidPool, "rootVolume.iops", func(w *world) { w.spec.RootVolume.IOPS = -1 }},
		{problem.InvalidPool, "zones[1]", func(w *world) { w.spec.Zones = []string{"a", ""} }},
		{problem.InvalidPool, "cpus", func(w *world) { w.moveToVSphere().CPUs = 0 }},
		{problem.InvalidPool, "coresPerSocket", func(w *world) { w.moveToVSphere().CoresPerSocket = 0 }},
		{problem.InvalidPool, "memoryMB", func(w *world) { w.moveToVSphere().MemoryMB = 0 }},
		{problem.InvalidPool, "diskSizeGB", func(w *world) { w.moveToVSphere().OSDisk.DiskSizeGB = 0 }},
		{problem.InvalidPool, "spec.replicas: Required", func(w *world) { w.applySize(`{"replicas":null}`) }},
		{problem.InvalidPool, "spec.autoscaling: Required", func(w *world) { w.applySize(`{"autoscaling": null}`) }},
		{problem.InvalidPool, "max-surge", func(w *world) {
			w.Scale(-1)
			w.Pool.Annotations[annotations.MaxSurge] = "a quarter"
		}},
	} {
		t.Run(tc.mention, func(t *testing.T) {
			w := newWorld(t, 1)
			tc.edit(w)

			problems := plan.Check(w.Pool, w.Cluster)

			require.Equal(t, []problem.Reason{tc.reason}, pooltest.Reasons(problems))
			assert.Empty(t, w.Apply(plan.Refuse(w.Scene, problems)).Changes)
			assert.Equal(t, "True/"+string(tc.reason), w.Condition(model.UnsupportedConfiguration))
			assert.Contains(t, w.Message(model.UnsupportedConfiguration), tc.mention)
		})
	}
}

func TestZoneThatMakesNoValidNameIsRefused(t *testing.T) {
	w := newWorld(t, 1)
	w.spec.Zones = append(w.spec.Zones, "US East")
	w.Scale(4)
	assert.Empty(t, w.pass().Changes)
	assert.Equal(t, "True/InvalidPool", w.Condition(model.UnsupportedConfiguration))
	assert.Equal(t, []string{"a"}, w.Listed())
}
