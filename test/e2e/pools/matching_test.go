package pools_test

import (
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

func TestDayZeroSetsScaleInPlaceHoweverTheirSubnetIsSpelled(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		dayZero                 lab.AWSOptions
		listZones, listsSubnets bool
	}{
		"filters, then IDs":                 {lab.AWSOptions{}, true, true},
		"Terraform's filters, then nothing": {lab.AWSOptions{Naming: lab.TerraformNames}, false, false},
		"IDs in the user's VPC, then zones": {
			lab.AWSOptions{Naming: lab.UserNames, Spelling: lab.ByID}, true, false,
		},
		"ARNs in the user's VPC, then only IDs": {
			lab.AWSOptions{Naming: lab.UserNames, Spelling: lab.ByARN}, false, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, c := onAWS(t, tc.dayZero)
			before, reference := w.inventory(), w.awsConfig(t, c.SetName("worker", lab.ZoneB)).Subnet
			wanted := c.Pool("worker", 6)
			if tc.listZones {
				changed(wanted, zones(c.Zones...))
			}
			if tc.listsSubnets {
				changed(wanted, subnets(c.SubnetIDs()...))
			}
			p := w.add(wanted)

			p.hasSets(2, 2, 2)
			w.runsWorkers(6)
			p.reports(synced)
			p.reports(nodesReady)
			p.reports(upToDate)
			assert.Subset(t, w.inventory(), before)
			assert.Equal(t, reference, w.awsConfig(t, c.SetName("worker", lab.ZoneB)).
				Subnet, "the reference is not rewritten")
			for zone, id := range c.Subnets {
				set := w.set(t, c.SetName("worker", zone))
				assert.Equal(t, id, set.Labels[subnetLabel])
				assert.NotEmpty(t, set.Annotations[subnetRef])
			}
			if tc.dayZero.Spelling == lab.ByARN {
				p.announces("Warning SubnetARNIgnored", c.SetName("worker", lab.ZoneA))
			}
		})
	}
}

func TestUnlabelledSetsAreAdopted(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{Unlabelled: true})
	before := w.inventory()

	p := w.add(c.Pool("worker", 4), subnets(c.SubnetIDs()...))

	p.hasSets(2, 1, 1)
	p.reports(synced)
	p.announces("Normal Adopted", c.SetName("worker", lab.ZoneA), c.SetName("worker", lab.ZoneB),
		c.SetName("worker", lab.ZoneC))
	assert.Subset(t, w.inventory(), before)
}

func TestASubnetMismatchHoldsUpOneZoneUntilItIsCured(t *testing.T) {
	t.Parallel()
	mismatch := func(t *testing.T) (p pool, c *lab.AWSCluster, other string) {
		w, c := onAWS(t, lab.AWSOptions{})
		other = w.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: lab.ZoneB, Name: "overflow"})
		before := w.inventory()
		t.Cleanup(func() { assert.Subset(t, w.inventory(), before, "a cure replaces nothing") })

		p = w.add(c.Pool("worker", 6), subnets(c.Subnets[lab.ZoneA], other, c.Subnets[lab.ZoneC]))
		p.reports("Synced=False SubnetMismatch", c.SetName("worker", lab.ZoneB), c.Subnets[lab.ZoneB], other, override)
		p.announces("Warning SubnetMismatch", c.SetName("worker", lab.ZoneB), c.Subnets[lab.ZoneB], other)
		p.hasSets(2, 1, 2)
		assert.Len(t, p.get(t).Status.MachineSets, 2, "only paired sets are listed")
		return p, c, other
	}

	t.Run("by listing the set's subnet", func(t *testing.T) {
		p, c, _ := mismatch(t)
		p.edit(overriding(), subnets(c.SubnetIDs()...))

		p.reports(synced)
		p.hasSets(2, 2, 2)
		assert.Equal(t, c.ProviderSpec(lab.ZoneB, lab.ByFilter).
			Subnet, p.awsConfig(t, c.SetName("worker", lab.ZoneB)).Subnet)
	})
	t.Run("by moving the set", func(t *testing.T) {
		p, c, other := mismatch(t)
		// The set keeps its size for now:
		// growth does not wait for the move's checks, and would start a Machine in the old subnet.
		p.edit(overriding(), replicas(5))

		p.reports(synced)
		p.edit(replicas(6))
		p.hasSets(2, 2, 2)
		moved := c.SetName("worker", lab.ZoneB)
		assert.Equal(t, machinev1.AWSResourceReference{ID: &other}, p.awsConfig(t, moved).Subnet)
		assert.Equal(t, other, p.set(t, moved).Labels[subnetLabel])
		p.reports("UpToDate=False MachinesOutdated", "1 outdated Machine")
	})
}

func TestANameHeldByAnotherPoolIsReportedUntilItIsFree(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{NoWorkers: true})
	holder := c.MachineSet(c.SetName("worker", lab.ZoneB), "legacy", c.ProviderSpec(lab.ZoneB, lab.ByFilter))
	w.create(w.spoke, holder)

	p := w.add(c.Pool("worker", 3), zones(c.Zones...))

	p.reports("Synced=False MachineSetNameConflict", holder.Name, "legacy")
	p.announces("Warning MachineSetNameConflict", holder.Name)
	p.hasSets(1, 1)
	assert.NotContains(t, strings.Join(w.spokeWrites(), "\n"), "patch machinesets "+holder.Name)

	require.NoError(t, w.spoke.Delete(w.ctx, holder))
	p.hasSets(1, 1, 1)
	p.reports(synced)
}

func TestSetsArePairedWhateverTheirNamesAndACloneIsLeft(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{Zones: []string{lab.ZoneA, lab.ZoneB}, NoWorkers: true})
	w.create(w.spoke,
		c.MachineSet("first", "worker", c.ProviderSpec(lab.ZoneB, lab.ByFilter)),
		c.MachineSet("second", "worker", c.ProviderSpec(lab.ZoneA, lab.ByID)))
	p := w.add(c.Pool("worker", 4), subnets(c.SubnetIDs()...))
	p.hasSets(2, 2)
	p.reports(synced)

	// The clone has the usual name, but the set in status wins.
	clone := c.MachineSet(c.SetName("worker", lab.ZoneA), "worker", c.ProviderSpec(lab.ZoneA, lab.ByFilter))
	w.create(w.spoke, clone)
	p.reports("Synced=False DuplicateMachineSets", clone.Name)
	p.edit(replicas(6))
	p.hasSets(1, 3, 3)

	p.edit(needsNoWorkers)
	p.delete()
	p.goes()
	p.hasSets()
	spared := w.set(t, clone.Name)
	assert.Nil(t, spared.DeletionTimestamp)
	assert.NotContains(t, spared.Labels, "hive.openshift.io/machine-pool")
}

func TestSubnetTroubleHealsByItself(t *testing.T) {
	const awaited = "subnet-0feedfacefeedface"
	w, c := onAWS(t, lab.AWSOptions{Zones: []string{lab.ZoneA, lab.ZoneB}, NoWorkers: true})
	twin := w.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: lab.ZoneB, Name: c.SubnetName(lab.ZoneB)})

	unknown := w.add(c.Pool("unknown", 2), zones(lab.ZoneA, lab.ZoneC), subnets(c.Subnets[lab.ZoneA], awaited))
	untagged := w.add(c.Pool("untagged", 2), zones(lab.ZoneA, lab.ZoneD))
	ambiguous := w.add(c.Pool("ambiguous", 2), zones(lab.ZoneA, lab.ZoneB))
	unknown.reports("InvalidSubnets=True SubnetsNotFound", awaited)
	untagged.reports("InvalidSubnets=True NoSubnetForAvailabilityZone", lab.ZoneD)
	ambiguous.reports("InvalidSubnets=True MoreThanOneSubnetForZone", twin, c.Subnets[lab.ZoneB])
	for _, p := range []pool{unknown, untagged, ambiguous} {
		p.hasSets(1)
	}

	w.lab.AWS.AddSubnet(fakeaws.Subnet{ID: awaited, VPC: c.VPC, Zone: lab.ZoneC})
	w.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: lab.ZoneD, Name: c.SubnetName(lab.ZoneD)})
	w.lab.AWS.TagSubnet(twin, "Name", "retired")
	for _, p := range []pool{unknown, untagged, ambiguous} {
		p.hasSets(1, 1)
		p.reports("InvalidSubnets=False ValidSubnets")
		p.reports(synced)
	}
}

func TestANewPoolInTheUsersVPCFindsThePrivateSubnets(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{Zones: []string{lab.ZoneA, lab.ZoneC}, Naming: lab.UserNames, Spelling: lab.ByID})
	var public []string
	for _, zone := range c.Zones {
		public = append(public, w.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: zone, Public: true}))
	}

	for _, p := range []pool{
		w.add(c.Pool("like-workers", 2)),
		w.add(c.Pool("both-kinds", 2), subnets(append(public, c.SubnetIDs()...)...)),
	} {
		p.hasSets(1, 1)
		for zone, id := range c.Subnets {
			assert.Equal(t, machinev1.AWSResourceReference{ID: &id}, w.awsConfig(t, c.SetName(p.name, zone)).Subnet)
		}
	}
}

func TestZonesAreReorderedSwappedAndRemovedButATypoDeletesNothing(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{})
	w.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: lab.ZoneD, Name: c.SubnetName(lab.ZoneD)})
	p := w.add(c.Pool("worker", 4), zones(c.Zones...), overriding())
	p.hasSets(2, 1, 1)
	w.runsWorkers(4)
	before := w.inventory()

	p.edit(zones(lab.ZoneC, lab.ZoneB, lab.ZoneA))
	p.settle()
	p.edit(zones(lab.ZoneA, "us-west-2x", lab.ZoneC))
	p.reports("InvalidSubnets=True NoSubnetForAvailabilityZone", "us-west-2x")
	p.hasSets(2, 1, 1)
	assert.Equal(t, before, w.inventory())

	require.NoError(t, w.lab.Spoke.ForgetRequests())
	p.edit(zones(lab.ZoneA, lab.ZoneD, lab.ZoneC))
	p.announces("Normal Deleted", c.SetName("worker", lab.ZoneB))
	p.reports(synced)
	assert.Equal(t, []string{
		"create machinesets " + c.SetName("worker", lab.ZoneD), "delete machinesets " + c.SetName("worker", lab.ZoneB),
	}, slices.DeleteFunc(w.spokeWrites(), func(write string) bool { return strings.HasPrefix(write, "patch ") }),
		"the new zone comes before the old one goes")

	p.edit(zones(lab.ZoneA, lab.ZoneD))
	p.hasSets(2, 2)
	w.runsWorkers(4)
	assert.NotContains(t, w.inventory(), c.SetName("worker", lab.ZoneC))
}
