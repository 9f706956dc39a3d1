package aws

import (
	"cmp"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/pin"
)

func (s *builder) pinnedImage() string {
	return cmp.Or(s.Pool.Spec.Platform.AWS.AMIID, s.Pool.Annotations[annotations.Image])
}

func (s *builder) pin() pin.Image { return pin.Image(s.pinnedImage()) }

// setWith returns the pool's own or adoptable set that has a providerSpec, or nil if only a Machine has it.
// The instance type does not count, since a set that has fallen back on another is judged by its own.
func (s *builder) setWith(spec model.ProviderSpec, zone string) *model.MachineSet {
	config := s.config(spec)
	if config == nil {
		return nil
	}
	candidates := slices.DeleteFunc(
		append(slices.Clone(s.owned), s.Spoke.Sets[s.usualName(zone)]), func(set *model.MachineSet) bool {
			switch {
			case set == nil:
				return true
			case set.ProviderSpec == spec:
				return false
			case s.config(set.ProviderSpec) == nil, s.config(set.ProviderSpec).Placement != config.Placement:
				return true // Most are ruled out so, which is far cheaper.
			}
			retyped, err := set.ProviderSpec.With(model.Fields{"instanceType": config.InstanceType})
			return err != nil || retyped.Diff(spec) != ""
		})
	return s.Original(candidates, s.locations)
}
