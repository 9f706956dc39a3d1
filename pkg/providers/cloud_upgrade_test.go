package providers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/lab/day0"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// runRelease leaves the pool as the release does that only scales these platforms.
func (c *cluster) runRelease() {
	for range 4 {
		c.Apply(plan.Make(c.Scene, pooltest.ScaleOnly(c.Scene)))
		c.Populate()
	}
	for i, condition := range c.Pool.Status.Conditions {
		if condition.Type == model.UpToDate {
			c.Pool.Status.Conditions[i] = hivev1.Condition{
				Type: model.UpToDate, Status: corev1.ConditionUnknown, Reason: "UnsupportedPlatform",
			}
		}
	}
}

func TestAnUpgradeChangesNoSetsProviderSpecOrSize(t *testing.T) {
	for _, cloud := range day0.Clouds() {
		t.Run(cloud.Name, func(t *testing.T) {
			pooltest.Check(t, func(r *rapid.T) {
				c := newCluster(t, cloud, "worker", "")
				anyZone := rapid.SampledFrom(cloud.Zones)
				listed := rapid.SliceOfNDistinct(anyZone, 0, 4, rapid.ID).Draw(r, "listed")
				c.Pool.Spec.Platform = cloud.Pool(rapid.SampledFrom([]int{4, 8}).Draw(r, "size"), listed...)
				for i, zone := range rapid.SliceOfN(anyZone, 0, 5).Draw(r, "sets") {
					name := rapid.SampledFrom([]string{c.setName(zone), c.setName(zone), fmt.Sprint("by-hand-", i)}).
						Draw(r, "name")
					patch := rapid.SampledFrom([]string{
						"", "", `{"zone":null,"availabilityZone":null,"failureDomain":null}`, `{"zone":5}`,
					}).Draw(r, "patch")
					set := c.AddSet(name, 0, c.like(zone, patch))
					if rapid.IntRange(0, 3).Draw(r, "labelled") > 0 {
						set.Labels[model.LabelPool] = "worker"
					}
				}
				c.Scale(rapid.Int64Range(0, 11).Draw(r, "replicas"))
				if rapid.Bool().Draw(r, "autoscaled") {
					c.Autoscale(rapid.Int32Range(5, 8).Draw(r, "min"), rapid.Int32Range(8, 14).Draw(r, "max"))
				}
				c.runRelease()
				before := c.Spoke.Sets

				c.converge()

				for name, was := range before {
					require.Contains(r, c.Spoke.Sets, name)
					require.Equal(r, was.ProviderSpec, c.Spoke.Sets[name].ProviderSpec, name)
					require.Equal(r, was.Replicas, c.Spoke.Sets[name].Replicas, name)
				}
			})
		})
	}
}

func TestAfterAnUpgradeAdoptionWaitsForSomeoneToDecide(t *testing.T) {
	for name, decide := range map[string]func(*cluster, *model.MachineSet){
		"override": func(c *cluster, _ *model.MachineSet) { c.override() },
		"label":    func(_ *cluster, set *model.MachineSet) { set.Labels[model.LabelPool] = "worker" },
	} {
		t.Run(name, func(t *testing.T) {
			onEveryCloud(t, "worker", func(t *testing.T, c *cluster) {
				set := c.AddSet(c.setName(c.zones[0]), 1, c.like(c.zones[0], ""))
				c.runRelease()
				c.reports(c.converge().Problems, problem.UnsupportedPlatform, set.Name,
					model.LabelPool+"=worker", annotations.Override)

				decide(c, set)

				assert.Empty(t, c.converge().Problems)
				assert.Equal(t, []int32{6}, c.sizes())
				assert.Equal(t, "True/UpToDate", c.Condition(model.UpToDate))
			})
		})
	}
}

func TestAnotherSizeIsReportedUntilTheOverrideAppliesIt(t *testing.T) {
	onEveryCloud(t, "worker", func(t *testing.T, c *cluster) {
		c.addSets("worker", "", c.zones...)
		c.Pool.Spec.Platform = c.cloud.Pool(8)
		c.runRelease()

		c.converge()
		assert.Equal(t, "False/ProviderSpecDiffers", c.Condition(model.UpToDate))

		c.override()
		assert.Len(t, pooltest.Sets(c.plan(), model.Update), 3)
		c.converge()
		assert.Equal(t, "False/MachinesOutdated", c.Condition(model.UpToDate))
	})
}

func TestAPoolThatDescribesNoMachineOnlyScales(t *testing.T) {
	c := newCluster(t, day0.GCP(), "worker", "")
	c.Pool.Spec.Platform = hivev1.MachinePoolPlatform{GCP: &hivev1.ZonalPool{}}
	c.override()
	sets := c.addSets("worker", "", c.zones[:2]...)
	assert.Empty(t, c.converge().Problems)
	assert.Equal(t, []int32{3, 3}, c.sizes())

	c.Pool.Spec.Platform.GCP.Zones = c.zones[1:]
	c.reports(c.converge().Problems, problem.InvalidPool, "spec.platform.gcp.type")
	assert.Len(t, c.Owned(), 2)
	c.hasSpec(sets[0].Name, sets[0].ProviderSpec)
}

func FuzzProviderSpecOfAPoolThatOnlyScales(f *testing.F) {
	for _, seed := range []string{`{"zone":"a"}`, `{"zone":1}`,
		`{"failureDomain":{"name":"b"},"rootVolume":{"availabilityZone":"c"}}`, ``, `null`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := newCluster(t, day0.GCP(), "worker", "")
		c.Pool.Spec.Platform = hivev1.MachinePoolPlatform{GCP: &hivev1.ZonalPool{Zones: []string{"a"}}}
		c.AddOwned("sound", 1, `{"zone":"a"}`)
		c.AddOwned("fuzzed", 1, model.ProviderSpec(text))

		planned := c.Pass(t, c.plan)

		assert.Empty(t, pooltest.Sets(planned, model.Create, model.Delete))
		assert.EqualValues(t, text, c.Spoke.Sets["fuzzed"].ProviderSpec)
		assert.Contains(t, c.Listed(), "sound")
		assert.Equal(t, len(planned.Problems) == 0, len(c.Listed()) == 2)
	})
}
