package plan

import (
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// yieldToClusterAPI creates no set that may double one of Cluster API's. A pool that has all its sets is told nothing,
// because the controller does not look for them on its behalf.
func (p *planner) yieldToClusterAPI(zones []pairedZone, found *problem.Findings) (_ []pairedZone, awaitsSpoke bool) {
	if len(zones) > 0 && !slices.ContainsFunc(zones, func(z pairedZone) bool { return z.set == nil }) {
		return zones, false
	}
	creates := slices.ContainsFunc(zones, func(z pairedZone) bool { return z.action == create })
	why, unreadable := p.Spoke.Unreadable[model.KindClusterAPISet]
	switch doubled := p.madeByClusterAPI(); {
	case doubled != nil:
		found.Report(doubled)
	case creates && unreadable:
		found.Report(problem.New(problem.MachineSetSyncFailed,
			"No MachineSet is created, because those of Cluster API cannot be listed: %s.", why).
			Fix("Let the kubeconfig list and watch machinesets.cluster.x-k8s.io in openshift-cluster-api."))
	case creates && p.Spoke.AwaitsClusterAPISets:
		awaitsSpoke = true
	default:
		return zones, false
	}
	zones = slices.Clone(zones)
	for i, z := range zones {
		if z.action == create {
			zones[i].action = hold
		}
	}
	return zones, awaitsSpoke
}

// madeByClusterAPI reports the pool's sets that only Cluster API has.
func (p *planner) madeByClusterAPI() *problem.Problem {
	var names []string
	for _, set := range p.Spoke.ClusterAPISets {
		if set.Pool == p.Pool.Spec.Name || (set.Pool == "" && p.isUsualInSomeZone(set.Name)) {
			names = append(names, set.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return problem.New(problem.ManagedElsewhere,
		"Cluster API makes this pool's Machines, with %s in openshift-cluster-api, so no MachineSet is created.",
		phrase.List(names)).Fix("Manage them through Cluster API and delete this pool, or give the pool another name.")
}

// isUsualInSomeZone covers the zones that the pool does not list too. Their names differ in the last character,
// or on AWS begin with the region. The prefix alone would also fit the sets of a pool with a longer name.
func (p *planner) isUsualInSomeZone(name string) bool {
	if aws := p.Cluster.Spec.Platform.AWS; aws != nil && aws.Region != "" &&
		strings.HasPrefix(name, p.NamePrefix()+"-"+aws.Region) {
		return true
	}
	return name == p.NamePrefix() || slices.ContainsFunc(p.layout.Placements, func(at model.Placement) bool {
		return name != "" && len(at.Name) == len(name) && strings.HasPrefix(at.Name, name[:len(name)-1])
	})
}
