package existing_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/existing"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

type (
	sizes    = pooltest.Sizes
	platform = hivev1.MachinePoolPlatform
)

func pass(t *testing.T, w *pooltest.World) plan.Plan {
	t.Helper()
	require.Empty(t, plan.Check(w.Pool, w.Cluster))
	return w.Pass(t, func() plan.Plan { return plan.Make(w.Scene, existing.Layout(w.Scene)) })
}

func TestLifeOfAPoolOnEachPlatform(t *testing.T) {
	zones := []string{"1", "2"}
	for name, tc := range map[string]struct {
		platform      platform
		spec          string
		scalesToEmpty bool
	}{
		"Azure": {
			platform{Azure: &hivev1.ZonalPool{Zones: zones}}, `{"zone":%q,"subnet":"workers"}`, true,
		},
		"GCP": {platform{GCP: &hivev1.ZonalPool{}}, `{"zone":%q,"region":"r"}`, true},
		"OpenStack": {
			platform{OpenStack: &hivev1.OpenStackPool{}}, `{"availabilityZone":%q,"rootVolume":null}`, true,
		},
		"OpenStack, volume zone": {
			platform{OpenStack: &hivev1.OpenStackPool{}}, `{"rootVolume":{"availabilityZone":%q}}`, true,
		},
		"IBM Cloud": {platform{IBMCloud: &hivev1.ZonalPool{Zones: zones}}, `{"zone":%q}`, false},
		"Nutanix": {
			platform{Nutanix: &hivev1.NutanixPool{FailureDomains: zones}}, `{"failureDomain":{"name":%q}}`, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := pooltest.New(tc.platform, hivev1.ClusterPlatform{})
			w.Scale(5)
			assert.Empty(t, pass(t, w).Changes)
			assert.Equal(t, "True/UnsupportedPlatform", w.Condition(model.UnsupportedConfiguration))

			for _, zone := range zones {
				w.AddOwned("in-"+zone, 1, model.ProviderSpec(fmt.Sprintf(tc.spec, zone)))
			}
			w.Pool.Annotations[annotations.Override] = "true"
			w.Pool.Spec.Labels = map[string]string{"tier": "web"}
			w.Pool.Spec.Taints = []corev1.Taint{{Key: "k", Effect: corev1.TaintEffectNoSchedule}}
			pass(t, w)
			assert.Equal(t, sizes{"in-1": 3, "in-2": 2}, w.Sizes())
			assert.Equal(t, "True/SyncSucceeded", w.Condition(model.Synced))
			assert.Equal(t, "False/ConfigurationSupported", w.Condition(model.UnsupportedConfiguration))
			set := w.Spoke.Sets["in-2"]
			assert.Equal(t, w.Pool.Spec.Labels, set.NodeLabels)
			assert.Equal(t, w.Pool.Spec.Taints, set.Taints)
			assert.EqualValues(t, fmt.Sprintf(tc.spec, "2"), set.ProviderSpec)

			w.Autoscale(1, 8)
			assert.Equal(t, tc.scalesToEmpty, len(pass(t, w).Changes) > 0)
			assert.Equal(t, !tc.scalesToEmpty, w.Condition(model.NotEnoughReplicas) == "True/MinReplicasTooSmall")

			w.Autoscale(2, 8)
			pass(t, w)
			assert.Len(t, w.Spoke.Autoscalers, 2)

			w.Apply(plan.Removal(w.Scene))
			assert.Empty(t, w.Spoke.Sets)
			assert.Empty(t, w.Spoke.Autoscalers)
		})
	}
}

func TestZonesAndSetsThatDisagree(t *testing.T) {
	for name, tc := range map[string]struct {
		listed, sets     []string
		want             sizes
		problem, warning []problem.Reason
	}{
		"no zones at all": {sets: []string{""}, want: sizes{"0": 6}},
		"a listed zone without a set keeps its share": {
			listed: []string{"a", "b"}, sets: []string{"a"}, want: sizes{"0": 3},
			problem: []problem.Reason{problem.UnsupportedPlatform},
		},
		"a set in an unlisted zone stays": {
			listed: []string{"a"}, sets: []string{"a", "b"}, want: sizes{"0": 3, "1": 3},
			warning: []problem.Reason{problem.UnlistedZone},
		},
		"a clone is left": {sets: []string{"a", "a"}, want: sizes{"0": 6, "1": 1}, problem: []problem.Reason{
			problem.DuplicateMachineSets,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := pooltest.New(platform{Azure: &hivev1.ZonalPool{Zones: tc.listed}}, hivev1.ClusterPlatform{})
			w.Scale(6)
			for i, zone := range tc.sets {
				w.AddOwned(fmt.Sprint(i), 1, model.ProviderSpec(fmt.Sprintf(`{"zone":%q}`, zone)))
			}
			planned := pass(t, w)
			assert.Equal(t, tc.want, w.Sizes())
			assert.Equal(t, tc.problem, pooltest.Reasons(planned.Problems))
			assert.Equal(t, tc.warning, pooltest.Reasons(planned.Warnings))
		})
	}
}

func FuzzProviderSpec(f *testing.F) {
	for _, seed := range []string{`{"zone":"a"}`, `{"zone":1}`,
		`{"failureDomain":{"name":"b"},"rootVolume":{"availabilityZone":"c"}}`, ``, `null`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w := pooltest.New(platform{GCP: &hivev1.ZonalPool{Zones: []string{"a"}}}, hivev1.ClusterPlatform{})
		w.Scale(6)
		w.AddOwned("sound", 1, `{"zone":"a"}`)
		w.AddOwned("fuzzed", 1, model.ProviderSpec(text))

		planned := pass(t, w)

		assert.Empty(t, pooltest.Sets(planned, model.Create, model.Delete))
		assert.EqualValues(t, text, w.Spoke.Sets["fuzzed"].ProviderSpec)
		assert.Contains(t, w.Listed(), "sound")
		assert.Equal(t, len(planned.Problems) == 0, len(w.Listed()) == 2)
	})
}
