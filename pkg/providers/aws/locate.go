package aws

import (
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// reference is how a providerSpec names its place.
type reference struct {
	zone string
	machinev1.AWSResourceReference
}

func referenceIn(config *machinev1.AWSMachineProviderConfig) reference {
	return reference{zone: config.Placement.AvailabilityZone, AWSResourceReference: config.Subnet}
}

func (r reference) digest(id string) string {
	return annotations.SubnetDigest(r.zone, r.AWSResourceReference, id)
}

func (r reference) describeFilters() string {
	parts := order.Map(r.Filters, func(f machinev1.Filter) string { return f.Name + "=" + strings.Join(f.Values, ",") })
	return "filter " + phrase.Clip(strings.Join(parts, " "), 200)
}

// config returns a decoded providerSpec, which must not be changed, or nil for a broken one.
func (s *builder) config(spec model.ProviderSpec) *machinev1.AWSMachineProviderConfig {
	config, seen := s.configs[spec]
	if !seen {
		config = s.decode(spec)
		s.configs[spec] = config
	}
	return config
}

func (s *builder) decode(spec model.ProviderSpec) (config *machinev1.AWSMachineProviderConfig) {
	const maxUsualBytes = 16 << 10 // A larger one is not kept, as it would outlast its spoke's quota.
	if kept, ok := s.decoded.Get(spec); ok {
		return kept.(*machinev1.AWSMachineProviderConfig)
	}
	if tolerant.Unmarshal([]byte(spec), &config) != nil {
		return nil
	}
	if len(spec) <= maxUsualBytes {
		s.decoded.Add(spec, config)
	}
	return config
}

// labelOf returns a set's subnet label while its digest holds.
func (s *builder) labelOf(set *model.MachineSet) string {
	id, config := set.Labels[model.LabelSubnet], s.config(set.ProviderSpec)
	if id == "" || config == nil || set.Annotations[annotations.SubnetRef] != referenceIn(config).digest(id) {
		return ""
	}
	return id
}

// locate says where a set is. While EC2 has not answered, the location has neither a subnet nor a problem.
func (s *builder) locate(set *model.MachineSet) model.Location {
	if location, done := s.locations[set.Name]; done {
		return location
	}
	var location model.Location
	if config := s.config(set.ProviderSpec); config != nil {
		ref, label := referenceIn(config), s.labelOf(set)
		location.Site = s.resolve(ref, label, "MachineSet "+set.Name)
		if location.Zone == "" && label != "" && s.ec2.Incomplete() {
			location.Zone = set.Annotations[annotations.SubnetZone] // The layout is in doubt, so this deletes nothing.
		}
		if location.Subnet != "" {
			location.Annotations = map[string]string{
				annotations.SubnetRef: set.Annotations[annotations.SubnetRef], annotations.SubnetZone: "",
			}
			if location.Subnet != label {
				location.Annotations[annotations.SubnetRef] = ref.digest(location.Subnet)
			}
			if s.pin().Writes(set) == 0 {
				// It was for a pin that the pool no longer has.
				location.Annotations[annotations.PinnedImageWrites] = ""
			}
			if ref.zone == "" {
				location.Annotations[annotations.SubnetZone] = location.Zone
			}
		} else if location.Problem != nil && label == "" {
			location.StaleLabel, location.Annotations = true, map[string]string{annotations.SubnetRef: ""}
		}
	} else {
		location.Problem = noSubnet("MachineSet %s has a providerSpec that cannot be read.", set.Name)
	}
	location.UsualName = set.Name == s.usualName(location.Zone)
	s.locations[set.Name] = location
	return location
}

func noSubnet(format string, args ...any) *problem.Problem {
	return problem.New(problem.NoSubnetForAvailabilityZone, format, args...).
		Fix("Correct the zone or the subnet's tags, or name the subnet by its ID.")
}

func severalSubnets(what string, subnets []subnet.Subnet) *problem.Problem {
	ids := order.Map(subnets, func(s subnet.Subnet) string { return s.ID })
	return problem.New(problem.MoreThanOneSubnetForZone, "%s: %s.", what, phrase.List(ids)).
		Fix("Leave one private subnet for the zone: correct the tags, or list that subnet alone.")
}

// resolve follows a reference in the order that the spoke does, except that it reads an ARN.
func (s *builder) resolve(ref reference, label, owner string) model.Site {
	site := model.Site{Zone: ref.zone}
	switch {
	case ref.ID != nil && subnet.IsID(*ref.ID):
		site.Subnet, site.FoundBy = *ref.ID, "subnet.id"
	case ref.ID != nil:
		site.Problem = noSubnet("%s has subnet.id %.80q, which is no subnet ID.", owner, *ref.ID)
	case len(ref.Filters) > 0:
		return s.resolveFilters(ref, label, owner)
	case ref.ARN != nil:
		var ok bool
		if site.Subnet, ok = subnet.IDFromARN(*ref.ARN); ok {
			site.FoundBy = foundByARN
		} else {
			site.Problem = noSubnet("%s has subnet.arn %.120q, which is no subnet's ARN.", owner, *ref.ARN)
		}
	default:
		site.Problem = noSubnet("%s names no subnet in %s.", owner, ref.zone)
	}
	if site.Zone == "" && site.Subnet != "" {
		if answer, _ := s.ec2.Require(subnet.ByID(site.Subnet)); len(answer.Subnets) == 1 {
			site.Zone = answer.Subnets[0].Zone
		}
	}
	return site
}

const foundByARN = "subnet.arn"

func (s *builder) resolveFilters(ref reference, label, owner string) model.Site {
	site := model.Site{Zone: ref.zone, FoundBy: ref.describeFilters()}
	question := subnet.ByFilters(ref.zone, ref.Filters)
	lookUp := s.ec2.Require
	if label != "" && ref.zone != "" {
		lookUp = s.confirm
	} else if len(ref.Filters) == 1 && ref.Filters[0].Name == subnet.NameTag {
		lookUp = s.search
	}
	answer, answered := lookUp(question)
	if !answered {
		if site.Subnet = label; label != "" {
			site.FoundBy = "label"
		}
		return site
	}
	switch hits, sure := s.narrow(answer.Subnets); {
	case !sure:
	case answer.Rejected != "":
		site.Problem = noSubnet("EC2 rejects the %s of %s in %s: %s.", site.FoundBy, owner, ref.zone, answer.Rejected)
	case len(hits) == 0:
		site.Problem = noSubnet("No subnet in %s matches the %s of %s.", ref.zone, site.FoundBy, owner)
	case len(hits) > 1:
		site.Problem = severalSubnets(fmt.Sprintf("Several subnets in %s match the %s of %s",
			ref.zone, site.FoundBy, owner), hits)
	default:
		site.Zone, site.Subnet = hits[0].Zone, hits[0].ID
	}
	return site
}

// locateMachines finds the subnets of the Machines that name theirs otherwise than their set does, as after a move.
func (s *builder) locateMachines(set *model.MachineSet, subnets map[string]string) {
	template := s.config(set.ProviderSpec)
	for _, machine := range slices.Concat(s.Spoke.MachinesOf(set.Name), s.Spoke.ReleasedFrom(set)) {
		config := s.config(machine.ProviderSpec)
		switch {
		case config == nil || template == nil:
			subnets[machine.Name] = ""
		case config != template && referenceIn(config).digest("") != referenceIn(template).digest(""):
			subnets[machine.Name] = s.resolve(referenceIn(config), "", "Machine "+machine.Name).Subnet
		}
	}
}

// confirm looks up what a label tells already. While a subnet is reported as invalid, labels are not enough:
// EC2 may have refuted one, and that answer does not outlive a restart or an edit of the zones.
func (s *builder) confirm(q subnet.Question) (subnet.Answer, bool) {
	if model.ReportedIn(s.Pool.Status).SubnetsInvalid {
		return s.ec2.Require(q)
	}
	return s.ec2.Recall(q)
}
