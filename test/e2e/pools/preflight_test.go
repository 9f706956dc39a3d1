package pools_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

func TestChecksBeforeALaunch(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	workers := w.add(c.Pool("worker", 2), instanceType("m6i.xlrage"), overriding())
	workers.reports("MachineSetsGenerated=False InstanceTypeNotOffered", "m6i.xlarge?")
	workers.hasSets(2)
	planShows := func(want string) {
		t.Helper()
		planned, err := w.lab.Exec(w.ctx, lab.Command{Args: []string{"plan", "-n", c.Name}})
		require.NoError(t, err)
		assert.Contains(t, planned.Stdout, want)
	}
	planShows("Problem InstanceTypeNotOffered")

	// The lab's spoke has no ClusterVersion, which only a look at it can tell.
	workers.edit(instanceType("m7g.xlarge"))
	workers.reports("MachineSetsGenerated=False ArchitectureMismatch", "has no ClusterVersion")
	planShows("Problem ArchitectureMismatch")
	assert.Equal(t, lab.InstanceType, w.awsConfig(t, c.SetName("worker", lab.ZoneA)).InstanceType)

	w.lab.AWS.SetFault(c.AccessKey, fakeaws.Denied, "DescribeImages", "DescribeInstanceTypeOfferings",
		"DescribeInstanceTypes")
	workers.edit(instanceType("c6i.large"))
	workers.reports(synced)
	workers.announces("Warning NotChecked", "UnauthorizedOperation")

	infra := w.add(c.Pool("infra", 1))
	infra.hasSets(1)
	infra.announces("Normal Created", "from the worker sets")
}

func TestOneEditOfTypeAndSizeStartsNoMachineOfTheOldType(t *testing.T) {
	p, _ := readyPool(t)
	p.edit(overriding(), instanceType(newType), replicas(2))
	p.runsWorkers(2)
	assert.Equal(t, map[string]int{lab.InstanceType: 1, newType: 1}, rollout{pool: p}.instanceTypes(t))
}
