package aws

import (
	"cmp"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

type providerConfig = machinev1.AWSMachineProviderConfig

// source is a group of sets from which a new set may inherit. Each has a readable providerSpec.
type source struct {
	// name is for people.
	name string
	sets []*model.MachineSet
}

// sources returns the pool's own sets, the worker pool's or the installer's, and any other Linux sets:
// the order of their claims.
func (s *builder) sources() (own, workers, others source) {
	own.name, workers.name, others.name = "the pool's own sets", "the worker sets", "the cluster's other sets"
	for _, set := range model.Select(s.Spoke.Sets,
		func(set *model.MachineSet) bool { return !set.Deleting && s.config(set.ProviderSpec) != nil }) {
		switch {
		case set.Pool() == s.Pool.Spec.Name:
			own.sets = append(own.sets, set)
		case strings.EqualFold(set.MachineLabels[model.LabelOS], "windows"),
			set.MachineLabels[model.LabelRole] == model.RoleMaster:
		case set.Pool() == model.RoleWorker, set.Pool() == "" && s.hasInstallersName(set):
			workers.sets = append(workers.sets, set)
		default:
			others.sets = append(others.sets, set)
		}
	}
	// Of equally common values, the installer's sets have the better claim.
	slices.SortStableFunc(workers.sets, func(a, b *model.MachineSet) int {
		return order.TrueFirst(s.hasInstallersName(a), s.hasInstallersName(b))
	})
	return own, workers, others
}

func (s *builder) hasInstallersName(set *model.MachineSet) bool {
	return set.Name == s.InfraID()+"-"+model.RoleWorker+"-"+s.config(set.ProviderSpec).Placement.AvailabilityZone
}

func (s *builder) configsOf(from source) []*providerConfig {
	return order.Map(from.sets, func(set *model.MachineSet) *providerConfig { return s.config(set.ProviderSpec) })
}

// masters returns the readable providerSpecs of the control plane.
func (s *builder) masters() []*providerConfig {
	return s.machineConfigs((*model.Machine).IsControlPlane)
}

// booted returns the providerSpecs that are known to work.
func (s *builder) booted() []*providerConfig {
	return s.machineConfigs(func(m *model.Machine) bool { return m.Node != "" || m.IsControlPlane() })
}

func (s *builder) machineConfigs(fits func(*model.Machine) bool) []*providerConfig {
	configs := order.Map(s.Spoke.MachineSpecs(fits), s.config)
	return slices.DeleteFunc(configs, func(config *providerConfig) bool { return config == nil })
}

func imageOf(config *providerConfig) string { return ptr.Deref(config.AMI.ID, "") }

func profileOf(config *providerConfig) string {
	if config.IAMInstanceProfile == nil {
		return ""
	}
	return ptr.Deref(config.IAMInstanceProfile.ID, "")
}

// commonestFirst returns the distinct values of a field, without the empty one.
func commonestFirst(configs []*providerConfig, field func(*providerConfig) string) []string {
	var values []string
	counts := map[string]int{}
	for _, config := range configs {
		if value := field(config); value != "" {
			values = append(values, value)
			counts[value]++
		}
	}
	values = order.Distinct(values)
	slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	return values
}

// inherited is a value for a new set, and where it came from.
type inherited struct{ value, from string }

func (s *builder) instanceProfile() inherited {
	own, workers, others := s.sources()
	for _, from := range []source{own, workers, others} {
		if profiles := commonestFirst(s.configsOf(from), profileOf); len(profiles) > 0 {
			return inherited{profiles[0], from.name}
		}
	}
	return inherited{s.InfraID() + "-worker-profile", "the installer's convention"}
}

// siblings returns the sets whose protections a new one gets. Other pools' count only once the workers are gone,
// and a copy that someone has made of a set never does beside its original.
func (s *builder) siblings() stated.Siblings {
	own, workers, others := s.sources()
	isUsual := func(set *model.MachineSet) bool {
		zone := s.config(set.ProviderSpec).Placement.AvailabilityZone
		return s.InStatus(set) || set.Name == s.InfraID()+"-"+cmp.Or(set.Pool(), s.Pool.Spec.Name)+"-"+zone
	}
	adoptable := order.Keep(slices.Concat(workers.sets, others.sets),
		func(set *model.MachineSet) bool { return set.Pool() == "" && isUsual(set) })
	siblings := stated.OwnElseWorkers(stated.Originals(slices.Concat(own.sets, adoptable), isUsual),
		stated.Originals(workers.sets, s.hasInstallersName))
	if len(siblings.Sets) == 0 {
		return stated.Siblings{Name: others.name, Sets: order.Keep(others.sets, isUsual)}
	}
	return siblings
}
