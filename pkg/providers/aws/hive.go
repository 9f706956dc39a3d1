package aws

import (
	"context"
	"fmt"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// underHive asks EC2 only where Hive would: for a pool that lists no zones, or that lists subnets.
func (p Platform) underHive(ctx context.Context, scene model.Scene) provider.HiveLayout {
	for {
		ec2, _ := p.reader(ctx, scene.Cluster, lookup.Freshness{MaxAge: time.Hour})
		layout := hiveLayout(scene, ec2)
		if !ec2.Incomplete() {
			return layout
		}
		err := ec2.Failure()
		if err == nil {
			err = ec2.Questions().Await(ctx)
		}
		if err != nil {
			return provider.HiveLayout{Problems: []*problem.Problem{problem.New(problem.CloudLookupFailed,
				"AWS cannot be asked, so it is not known what Hive would do: %v.", err).Fix(subnet.Remedy(err))}}
		}
	}
}

// hiveLayout counts only if EC2 has answered all that it asks.
func hiveLayout(scene model.Scene, ec2 *ec2Reader) provider.HiveLayout {
	spec := scene.Pool.Spec.Platform.AWS
	_, extraGroup := scene.Pool.Annotations[annotations.ExtraSecurityGroup]
	clusterTag := "kubernetes.io/cluster/" + scene.InfraID()
	_, inPool := spec.UserTags[clusterTag]
	_, inCluster := scene.Cluster.Spec.Platform.AWS.UserTags[clusterTag]
	switch subnets, zones := len(spec.Subnets), len(spec.Zones); {
	case scene.Pool.Spec.Name == "edge":
		return provider.HiveRefuses("it fails on a pool named edge",
			"Move the machines to a pool of another name, or delete this one with the deletion policy Orphan.")
	case subnets != 0 && subnets != zones && subnets != 2*zones:
		return provider.HiveRefuses(fmt.Sprintf("%s for %s is WrongNumberOfSubnets",
			phrase.Count(subnets, "subnet"), phrase.Count(zones, "listed zone")),
			"List the zones, with one subnet for each."+provider.EditHint)
	case extraGroup && subnets == 0:
		return provider.HiveRefuses("annotation "+annotations.ExtraSecurityGroup+" needs subnets",
			"Remove it, or list zones and subnets."+provider.EditHint)
	case inPool, inCluster:
		return provider.HiveRefuses("userTags has the key "+clusterTag,
			"Remove that tag from the pool and its ClusterDeployment."+provider.EditHint)
	}
	if fault := hiveSubnetFault(spec.Zones, spec.Subnets, ec2); fault != "" {
		return provider.HiveRefuses(fault, "List one subnet for each zone."+provider.EditHint)
	}

	layout := provider.HiveLayout{Domain: provider.HiveField(func(c *machinev1.AWSMachineProviderConfig) string {
		return c.Placement.AvailabilityZone
	})}
	zones := spec.Zones
	if len(zones) == 0 {
		// Hive also takes the Local Zones that the account has opted in to, of which only the sets tell.
		region, _ := ec2.Require(subnet.OrdinaryZones())
		zones = order.Sorted(region.Zones, provider.SortedDomains(scene, layout.Domain))
		zones = slices.DeleteFunc(zones, func(zone string) bool { return zone == "" })
	}
	for _, zone := range zones {
		layout.Wanted = append(layout.Wanted, provider.HiveSet{Name: scene.NamePrefix() + "-" + zone, Domain: zone})
	}
	return layout
}

// hiveSubnetFault wants one subnet in each zone, or a private and a public one.
func hiveSubnetFault(zones, ids []string, ec2 *ec2Reader) string {
	if len(ids) == 0 {
		return ""
	}
	var unknown []string
	byZone := map[string][]subnet.Subnet{}
	for _, id := range ids {
		if answer, _ := ec2.Require(subnet.ByID(id)); len(answer.Subnets) > 0 {
			byZone[answer.Subnets[0].Zone] = append(byZone[answer.Subnets[0].Zone], answer.Subnets[0])
		} else {
			unknown = append(unknown, id)
		}
	}
	if len(unknown) > 0 {
		return "EC2 has no subnet " + phrase.List(unknown)
	}
	for _, zone := range zones {
		listed := byZone[zone]
		if len(listed) != len(ids)/len(zones) {
			return fmt.Sprintf("%s has %d of the %s", zone, len(listed), phrase.Count(len(ids), "subnet"))
		}
		if len(listed) == 2 {
			routes, _ := ec2.Require(subnet.RoutesOf(listed[0].VPC))
			if routes.IsPublic(listed[0]) == routes.IsPublic(listed[1]) {
				return "the two subnets in " + zone + " are not one private and one public"
			}
		}
	}
	return ""
}
