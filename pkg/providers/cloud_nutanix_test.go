package providers_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/lab/day0"
)

const noDomain = `{"failureDomain":null}`

func TestANutanixSetThatNamesNoDomainMatchesByItsElementAndScalesWithoutARead(t *testing.T) {
	c := newCluster(t, day0.Nutanix(), "worker", "")
	old := c.AddOwned(infra+"-worker", 2, c.like("pe-b", noDomain))
	c.converge()
	assert.Zero(t, c.reads.Load())

	c.override()
	c.list("pe-a", "pe-b")
	require.Empty(t, c.converge().Problems)
	assert.Equal(t, []int32{3, 3}, c.sizes())
	c.hasSpec(old.Name, old.ProviderSpec)
	c.hasSpec(infra+"-worker-0", c.like("pe-a", ""))

	c.restart()
	c.reads.Store(0)
	c.Scale(8)
	require.Empty(t, c.converge().Problems)
	assert.Equal(t, []int32{4, 4}, c.sizes())
	assert.Zero(t, c.reads.Load())
}

func TestANutanixSetIsDroppedOnlyIfItIsSurelyElsewhere(t *testing.T) {
	for cluster, stays := range map[string]bool{
		`{"type":"uuid","uuid":"element-1"}`:             false,
		`{"type":"uuid","uuid":"in-no-domain"}`:          false,
		`{"type":"name","name":"perhaps-a","uuid":null}`: true,
	} {
		c := newCluster(t, day0.Nutanix(), "worker", "")
		old := c.AddOwned(infra+"-worker", 2, c.like("pe-b", `{"failureDomain":null,"cluster":`+cluster+`}`))
		c.override()
		c.list("pe-a")
		c.converge()
		assert.Equal(t, stays, c.Spoke.Sets[old.Name] != nil, cluster)
	}
}

func TestNutanixDomainsThatShareAnElementAreToldApartBySubnet(t *testing.T) {
	cloud := day0.Nutanix()
	domains := cloud.Infrastructure.Nutanix.FailureDomains
	domains[0].Cluster = domains[1].Cluster
	c := newCluster(t, cloud, "worker", "")
	c.AddOwned(infra+"-worker", 2, c.like("pe-b", noDomain))
	c.list("pe-a", "pe-b")
	c.converge()
	c.hasSpec(infra+"-worker-0", c.like("pe-a", `{"cluster":{"uuid":"element-1"}}`))
	assert.Len(t, c.Owned(), 2)
}

func TestANewNutanixSetSkipsTheNumbersInUse(t *testing.T) {
	c := newCluster(t, day0.Nutanix(), "worker", "")
	c.AddOwned(infra+"-worker-0", 2, c.like("pe-c", ""))
	c.AddSet(infra+"-worker-1", 2, c.like("pe-a", "")).Labels[model.LabelPool] = "worker-1"
	c.list("pe-a", "pe-b", "pe-c")
	require.Empty(t, c.converge().Problems)
	c.hasSpec(infra+"-worker-2", c.like("pe-a", ""))
	c.hasSpec(infra+"-worker-3", c.like("pe-b", ""))
}

func TestAnInfrastructureThatCannotBeReadIsReportedAndCostsNoSet(t *testing.T) {
	for patch, want := range map[string][]int32{"": {3}, noDomain: {2}} {
		c := newCluster(t, day0.Nutanix(), "worker", "")
		c.readError = errors.New("forbidden")
		c.addSets("worker", patch, "pe-a")
		c.override()
		c.list("pe-a", "pe-b")
		c.reports(c.converge().Problems, problem.GenerationFailed, "forbidden")
		assert.Equal(t, want, c.sizes())
	}
}

func TestTheEmptyValuesThatHiveWritesAreMended(t *testing.T) {
	for name, tc := range map[string]fieldCase{
		"disk":    {cloud: day0.Nutanix(), pool: `{}`, spec: `{"systemDiskSize":"0"}`},
		"profile": {cloud: day0.IBMCloud(), pool: `{"type":null}`, spec: `{"profile":""}`},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, tc.cloud, "infra", "")
			set := c.addSets("infra", tc.spec, c.zones[0])[0]
			c.override()
			c.describe(tc.pool)
			c.converge()
			c.hasSpec(set.Name, c.like(c.zones[0], ""))
		})
	}
}
