package aws

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"poolkeeper.io/poolkeeper/pkg/internal/order"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// masters returns the readable providerSpecs of the control plane.
func (s *survey) masters() []*machinev1.AWSMachineProviderConfig {
	var configs []*machinev1.AWSMachineProviderConfig
	for _, machine := range pool.Select(s.Spoke.Machines, (*pool.Machine).IsControlPlane) {
		if config := s.config(machine.ProviderSpec); config != nil {
			configs = append(configs, config)
		}
	}
	return configs
}

// workerSets returns the readable sets of Linux workers that have the control plane's architecture.
func (s *survey) workerSets() []*pool.MachineSet {
	native := s.nativeArchitecture()
	return pool.Select(s.Spoke.Sets, func(set *pool.MachineSet) bool {
		return set.IsLinuxWorker() && !set.Deleting && s.architectureOf(set) == native
	})
}

func (s *survey) nativeArchitecture() string {
	if masters := s.masters(); len(masters) > 0 {
		return architecture(masters[0].InstanceType)
	}
	return architecture(s.Pool.Spec.Platform.AWS.InstanceType)
}

// architectureOf prefers what the spoke has learned from EC2. It is empty for a broken set.
func (s *survey) architectureOf(set *pool.MachineSet) string {
	config := s.config(set.ProviderSpec)
	if config == nil {
		return ""
	}
	for label := range strings.SplitSeq(set.Annotations["capacity.cluster-autoscaler.kubernetes.io/labels"], ",") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(label), "kubernetes.io/arch="); ok {
			return value
		}
	}
	return architecture(config.InstanceType)
}

// Graviton families are a1 and those with a g after the generation, as in m7g, c6gn and im4gn.
var gravitonType = regexp.MustCompile(`^(a1|[a-z]+\d+g[a-z]*)[.-]`)

func architecture(instanceType string) string {
	if gravitonType.MatchString(instanceType) {
		return "arm64"
	}
	return "amd64"
}

// models returns the providerSpecs from which a new set takes its image and instance profile.
// Those are the workers', unless the pool has sets of another architecture, whose image alone can boot it.
func (s *survey) models() []*machinev1.AWSMachineProviderConfig {
	sets := s.workerSets()
	if wanted := architecture(s.Pool.Spec.Platform.AWS.InstanceType); wanted != s.nativeArchitecture() {
		if own := slices.DeleteFunc(slices.Clone(s.owned), func(set *pool.MachineSet) bool { return s.architectureOf(set) != wanted }); len(own) > 0 {
			sets = own
		}
	}
	// Of equally common values, the installer's sets have the better claim.
	slices.SortStableFunc(sets, func(a, b *pool.MachineSet) int {
		return order.TrueFirst(s.isInstallers(a), s.isInstallers(b))
	})
	var configs []*machinev1.AWSMachineProviderConfig
	for _, set := range sets {
		configs = append(configs, s.config(set.ProviderSpec))
	}
	return configs
}

func (s *survey) isInstallers(set *pool.MachineSet) bool {
	return set.Name == s.InfraID()+"-"+pool.RoleWorker+"-"+s.config(set.ProviderSpec).Placement.AvailabilityZone
}

// commonestID returns the ID that most of the references have, or nothing.
func commonestID(configs []*machinev1.AWSMachineProviderConfig, field func(*machinev1.AWSMachineProviderConfig) *machinev1.AWSResourceReference) string {
	var ids []string
	counts := map[string]int{}
	for _, config := range configs {
		if ref := field(config); ref != nil && ref.ID != nil && *ref.ID != "" {
			ids = append(ids, *ref.ID)
			counts[*ref.ID]++
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return slices.MaxFunc(ids, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
}
