package providers_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/lab/day0"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestAPoolWithoutZonesStartsWithTheWorkersAndKeepsItsOwn(t *testing.T) {
	whereZonesAreListed(t, "infra", func(t *testing.T, c *cluster) {
		c.addSets("worker", "", c.zones[:2]...)
		c.addSets("accel", "", c.cloud.Zones[3])
		require.Empty(t, c.converge().Problems)
		assert.Equal(t, []int32{3, 3}, c.sizes())
		for _, zone := range c.zones[:2] {
			c.hasSpec(c.setName(zone), c.like(zone, ""))
			assert.Equal(t, "worker", c.Spoke.Sets[c.setName(zone)].MachineLabels[model.LabelRole])
		}

		c.addSets("worker", "", c.zones[2])
		assert.Empty(t, c.plan().Changes)

		c.Scale(0)
		c.converge()
		assert.Equal(t, []int32{0, 0}, c.sizes())
	})
}

func TestADeletedSetComesBack(t *testing.T) {
	for name, lose := range map[string]func(*cluster, string){
		"at once":               func(*cluster, string) {},
		"with no status to say": func(c *cluster, _ string) { c.Pool.Status = hivev1.MachinePoolStatus{} },
		"after it has lingered": func(c *cluster, set string) {
			c.Spoke.Sets[set].Deleting = true
			c.converge()
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryCloud(t, "worker", func(t *testing.T, c *cluster) {
				c.addSets("worker", "", c.zones...)
				c.converge()
				lost := c.setName(c.zones[1])

				lose(c, lost)
				c.remove(lost)

				assert.Empty(t, c.converge().Problems)
				assert.Equal(t, []int32{2, 2, 2}, c.sizes())
				c.hasSpec(lost, c.like(c.zones[1], ""))
			})
		})
	}
}

func TestAPoolsOnlySetComesBackAndTheWorkersNewZonesDoNot(t *testing.T) {
	for name, lose := range map[string]func(*cluster, string){
		"at once": (*cluster).remove,
		"after it has lingered": func(c *cluster, set string) {
			c.Spoke.Sets[set].Deleting = true
			c.converge()
			c.remove(set)
		},
		"once it can be made again": func(c *cluster, set string) {
			described := c.Pool.Spec.Platform
			c.describe(`{"type":"","flavor":"","cpus":0,"dedicatedHosts":[{}]}`)
			c.remove(set)
			c.reports(c.converge().Problems, problem.InvalidPool)
			c.Pool.Spec.Platform = described
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryCloud(t, "infra", func(t *testing.T, c *cluster) {
				c.addSets("worker", "", c.zones[0])
				c.converge()
				only := c.Owned()[0]
				c.addSets("worker", "", c.zones[1:]...)

				lose(c, only.Name)
				c.converge()

				assert.Equal(t, []int32{6}, c.sizes())
				c.hasSpec(only.Name, only.ProviderSpec)
			})
		})
	}
}

func TestAPoolWhoseFirstPassWasCutShortGetsTheRestOfItsSets(t *testing.T) {
	whereZonesAreListed(t, "infra", func(t *testing.T, c *cluster) {
		c.addSets("worker", "", c.zones...)
		c.Spoke = c.Spoke.After(c.plan().Changes[:1])
		c.converge()
		assert.Equal(t, []int32{2, 2, 2}, c.sizes())
	})
}

func TestACopyOfAnotherPoolsSetDoesNotBringItsZones(t *testing.T) {
	onEveryCloud(t, "worker", func(t *testing.T, c *cluster) {
		c.addSets("worker", "", c.zones...)
		c.converge()
		original := c.Owned()[0]
		c.remove(c.setName(c.zones[1]))
		c.Pool.Name, c.Pool.Spec.Name, c.Pool.Status = "demo-infra", "infra", hivev1.MachinePoolStatus{}
		c.AddOwned("copy", 1, original.ProviderSpec).Annotations = original.Annotations

		c.converge()

		assert.Equal(t, []int32{6}, c.sizes())
	})
}

func TestOnlyTheOverrideDropsAZone(t *testing.T) {
	whereZonesAreListed(t, "worker", func(t *testing.T, c *cluster) {
		c.addSets("worker", "", c.zones...)
		c.list(c.zones[:2]...)
		c.reports(c.converge().Warnings, problem.UnlistedZone, c.zones[2], annotations.Override)
		assert.Equal(t, []int32{2, 2, 2}, c.sizes())

		c.override()
		c.converge()
		assert.Equal(t, []int32{3, 3}, c.sizes())

		c.list()
		assert.Empty(t, pooltest.Sets(c.plan(), model.Create), "the dropped zone is no longer the pool's")
	})
}

func TestAMistypedZoneIsNamedAndCostsNoSet(t *testing.T) {
	whereZonesAreListed(t, "worker", func(t *testing.T, c *cluster) {
		c.addSets("worker", "", c.zones...)
		c.override()
		c.list(c.zones[0], c.zones[1], "Typo!")
		c.reports(c.converge().Problems, problem.GenerationFailed, "Typo!", "spec.platform."+c.cloud.Name)
		assert.Equal(t, []int32{2, 2, 2}, c.sizes())
	})
}

func TestSetsWithUsualNamesAreAdopted(t *testing.T) {
	for _, tc := range []struct {
		cloud         day0.Cloud
		usual, others []string
	}{
		{day0.Azure(), []string{"worker-westeurope1"}, []string{"worker-westeurope2", "worker-1"}},
		{day0.GCP(), []string{"worker-a", "w-a"}, []string{"worker-gpu-a", "k-a"}},
		{day0.OpenStack(), []string{"worker-0", "worker-7", "worker"}, []string{"worker-07", "workers"}},
		{day0.IBMCloud(), []string{"worker-1"}, []string{"worker-eu-de-1"}},
		{day0.Nutanix(), []string{"worker-2", "worker"}, []string{"worker-a"}},
	} {
		for _, name := range slices.Concat(tc.usual, tc.others) {
			c := newCluster(t, tc.cloud, "worker", "")
			c.AddSet(infra+"-"+name, 1, c.like(c.zones[0], ""))
			c.converge()
			assert.Equal(t, slices.Contains(tc.usual, name), c.Spoke.Sets[infra+"-"+name].Pool() == "worker", "%s %s",
				tc.cloud.Name, name)
		}
	}
}

func TestWithoutWorkersOnlyTheInstallersConventionsAreUsed(t *testing.T) {
	onEveryCloud(t, "infra", func(t *testing.T, c *cluster) {
		c.Cluster.Spec.Platform = hivev1.ClusterPlatform{}
		require.Empty(t, c.converge().Problems)
		require.NotEmpty(t, c.Owned())
		for _, set := range c.Owned() {
			assert.NotRegexp(t, `master|control-plane|-m@`, set.ProviderSpec)
		}
	})
}

func TestAPoolOnAnotherPlatformsClusterIsRefused(t *testing.T) {
	for _, other := range day0.Clouds() {
		onEveryCloud(t, "worker", func(t *testing.T, c *cluster) {
			c.Cluster.Spec.Platform = other.Cluster
			assert.Equal(t, other.Name != c.cloud.Name, c.plan().Refused)
		})
	}
}

func TestAPoolThatLosesAllItsSetsComesBackInTheirZones(t *testing.T) {
	onEveryCloud(t, "infra", func(t *testing.T, c *cluster) {
		c.addSets("worker", "", c.zones[0])
		sets := c.addSets("infra", "", c.zones[1:]...)
		c.converge()

		for _, set := range sets {
			c.remove(set.Name)
		}

		assert.Empty(t, c.converge().Problems)
		assert.Equal(t, []int32{3, 3}, c.sizes())
		for _, set := range sets {
			c.hasSpec(set.Name, set.ProviderSpec)
		}
	})
}
