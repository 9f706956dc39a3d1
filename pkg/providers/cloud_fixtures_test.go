package providers_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/test/lab/day0"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const infra = pooltest.Infra

// cluster has masters in three zones of one of the platforms that need no credentials,
// and a pool of six like its workers.
type cluster struct {
	*pooltest.World

	t      *testing.T
	cloud  day0.Cloud
	zones  []string
	clouds providers.Clouds
	// reads counts those of the spoke's Infrastructure, which fail with readError.
	reads     atomic.Int32
	readError error
}

// newCluster merges the patch, which may be empty, into the masters' providerSpecs.
func newCluster(t *testing.T, cloud day0.Cloud, poolName, masters string) *cluster {
	c := &cluster{
		t: t, cloud: cloud, zones: cloud.Zones[:3], World: pooltest.New(cloud.Pool(day0.WorkerSize), cloud.Cluster),
	}
	c.Pool.Name, c.Pool.Spec.Name = "demo-"+poolName, poolName
	c.Scale(6)
	for _, zone := range c.zones {
		c.AddMaster(c.patched(cloud.Master(infra, zone), masters))
	}
	c.restart()
	return c
}

func onEveryCloud(t *testing.T, poolName string, test func(*testing.T, *cluster)) {
	for _, cloud := range day0.Clouds() {
		t.Run(cloud.Name, func(t *testing.T) {
			t.Parallel()
			test(t, newCluster(t, cloud, poolName, ""))
		})
	}
}

// whereZonesAreListed leaves out OpenStack.
func whereZonesAreListed(t *testing.T, poolName string, test func(*testing.T, *cluster)) {
	onEveryCloud(t, poolName, func(t *testing.T, c *cluster) {
		if c.cloud.Name == "openstack" {
			t.Skip("its pools list no zones")
		}
		test(t, c)
	})
}

func (c *cluster) restart() {
	c.clouds = providers.NewClouds(nil, func(context.Context, *hivev1.ClusterDeployment, string) ([]byte, error) {
		c.reads.Add(1)
		if c.readError != nil {
			return nil, c.readError
		}
		return c.cloud.ReadInfrastructure()
	}, nil)
}

func (c *cluster) patched(text, patch string) model.ProviderSpec {
	var fields model.Fields
	if patch != "" {
		require.NoError(c.t, json.Unmarshal([]byte(patch), &fields))
	}
	spec, err := model.ProviderSpec(text).With(fields)
	require.NoError(c.t, err)
	return spec
}

// like returns a worker's providerSpec with a patch merged in.
func (c *cluster) like(zone, patch string) model.ProviderSpec {
	return c.patched(c.cloud.Worker(infra, zone), patch)
}

// addSets gives a pool a set of two, under its usual name, in each of the zones.
func (c *cluster) addSets(poolName, patch string, zones ...string) (sets []*model.MachineSet) {
	for _, zone := range zones {
		set := c.AddSet(c.cloud.SetName(infra, poolName, zone), 2, c.like(zone, patch))
		set.Labels[model.LabelPool] = poolName
		sets = append(sets, set)
	}
	return sets
}

// describe merges a patch into the pool's fields.
func (c *cluster) describe(patch string) {
	text, err := json.Marshal(c.Pool.Spec.Platform)
	require.NoError(c.t, err)
	c.Pool.Spec.Platform = hivev1.MachinePoolPlatform{}
	require.NoError(c.t,
		json.Unmarshal([]byte(c.patched(string(text), `{"`+c.cloud.Name+`":`+patch+`}`)), &c.Pool.Spec.Platform))
}

func (c *cluster) list(zones ...string) {
	c.Pool.Spec.Platform = c.cloud.Pool(day0.WorkerSize, zones...)
}

func (c *cluster) override() { c.Pool.Annotations[annotations.Override] = "true" }

func (c *cluster) plan() plan.Plan {
	return reconcile.Planner{Clouds: c.clouds}.Plan(c.t.Context(), c.Scene)
}

// converge plans and applies until nothing is left to do, while the sets get the Machines that they ask for.
// It returns the last plan.
func (c *cluster) converge() plan.Plan {
	c.t.Helper()
	for range 10 {
		planned := c.Apply(c.plan())
		before := len(c.Spoke.Machines)
		for _, set := range c.Owned() {
			for machines := c.Spoke.MachinesOf(set.Name); len(machines) > int(set.Replicas); machines = machines[1:] {
				c.Remove(machines[0])
			}
		}
		c.Populate()
		if len(planned.Changes) == 0 && len(c.Spoke.Machines) == before {
			return planned
		}
	}
	require.Fail(c.t, "the pool does not settle", "%v", pooltest.Changes(c.plan()))
	return plan.Plan{}
}

// remove deletes a set and its Machines, as someone on the spoke might.
func (c *cluster) remove(set string) {
	require.Contains(c.t, c.Spoke.Sets, set)
	for _, machine := range c.Spoke.MachinesOf(set) {
		c.Remove(machine)
	}
	delete(c.Spoke.Sets, set)
}

func (c *cluster) setName(zone string) string { return c.cloud.SetName(infra, c.Pool.Spec.Name, zone) }

func (c *cluster) sizes() (sizes []int32) {
	for _, set := range c.Owned() {
		sizes = append(sizes, set.Replicas)
	}
	return sizes
}

// hasSpec compares a set's providerSpec in full, but for empty values.
func (c *cluster) hasSpec(set string, want model.ProviderSpec) {
	c.t.Helper()
	require.Contains(c.t, c.Spoke.Sets, set)
	assert.JSONEq(c.t, string(withoutEmpty([]byte(want))), string(withoutEmpty([]byte(c.Spoke.Sets[set].ProviderSpec))))
}

func withoutEmpty(value json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case json.Unmarshal(value, &members) == nil:
		for key, member := range members {
			members[key] = withoutEmpty(member)
			if text := string(members[key]); text == `""` ||
				text == "false" || text == "null" || text == "{}" || text == "[]" {
				delete(members, key)
			}
		}
		value, _ = json.Marshal(members)
	case json.Unmarshal(value, &items) == nil:
		for i, item := range items {
			items[i] = withoutEmpty(item)
		}
		value, _ = json.Marshal(items)
	}
	return value
}

// reports requires that the problems all have the reason, and together all the mentions.
func (c *cluster) reports(problems []*problem.Problem, reason problem.Reason, mentions ...string) {
	c.t.Helper()
	require.Equal(c.t, []problem.Reason{reason}, pooltest.Reasons(problems), "%v", problems)
	var text strings.Builder
	for _, fault := range problems {
		text.WriteString(fault.Error())
	}
	for _, mention := range mentions {
		assert.Contains(c.t, text.String(), mention)
	}
}

// cloudFixture is the part of one of these platforms in the conformance suite.
func cloudFixture(t *testing.T, cloud day0.Cloud) *fixture {
	c, size := newCluster(t, cloud, "worker", ""), day0.WorkerSize
	c.list(c.zones...)
	f := &fixture{World: c.World, clouds: c.clouds, zones: c.zones}
	f.resize = func() {
		size *= 2
		c.Pool.Spec.Platform = cloud.Pool(size, c.Pool.Spec.Platform.Zones()...)
	}
	if cloud.Name == "openstack" {
		f.in = func(zone string) model.ProviderSpec { return c.like(zone, "") }
	} else {
		f.list = func(zones []string) { c.Pool.Spec.Platform = cloud.Pool(size, zones...) }
	}
	return f
}
