package providers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// displacement is a value that the sets have, as a patch of a providerSpec, and a pool's field that takes its place.
type displacement struct {
	had string
	optional
	// ofZone is true for what a set in another zone does not inherit.
	ofZone bool
}

func displacementsOn(platform string) []displacement {
	about := statementFor(platform)
	flipped := func(o optional) optional {
		return optional{stated: [2]string{o.stated[1], o.stated[1]}, omitted: o.omitted}
	}
	switch o := about.optionals; platform {
	case "aws":
		return []displacement{
			{had: about.key, optional: o[0]},
			{had: `{"metadataServiceOptions":{"authentication":"Required"}}`, optional: flipped(o[2])},
			{optional: o[3],
				had: `{"tags":[{"name":"kubernetes.io/cluster/demo-x1","value":"owned"},{"name":"app","value":"0"}]}`},
		}
	case "azure":
		return []displacement{{had: about.key, optional: o[1]}}
	case "gcp":
		return []displacement{
			{had: about.key, optional: o[1]},
			{had: `{"shieldedInstanceConfig":{"secureBoot":"Enabled"}}`, optional: flipped(o[2])},
		}
	case "ibmcloud":
		return []displacement{{had: about.key, optional: o[0]}}
	case "openstack":
		return []displacement{{
			had: `{"image":"","rootVolume":{"sourceUUID":"demo-x1-rhcos","diskSize":60,"volumeType":"luks"}}`,
			optional: optional{omitted: o[0].omitted, stated: [2]string{
				`{"rootVolume":{"size":60,"type":"plain"}}`, o[0].stated[1],
			}},
		}}
	case "nutanix":
		return []displacement{
			{had: `{"bootType":"SecureBoot"}`, optional: optional{
				stated: [2]string{`{"bootType":"UEFI"}`, `{"bootType":"Legacy"}`}, omitted: o[0].omitted,
			}},
			{had: `{"project":{"type":"name","name":"corp"}}`, optional: o[1]},
			{had: `{"categories":[{"key":"app","value":"0"}]}`, optional: o[2]},
		}
	case "vsphere":
		return []displacement{{had: `{"workspace":{"resourcePool":"/corp"}}`, ofZone: true, optional: optional{
			stated: [2]string{`{"resourcePool":"/1"}`, `{"resourcePool":"/2"}`}, omitted: `{"resourcePool":null}`,
		}}}
	}
	return nil
}

// onEveryDisplacement runs a rule on sets and Machines that have had a value, and whose pool has just stated another.
func onEveryDisplacement(t *testing.T, rule func(t *testing.T, s *subject, d displacement, had model.ProviderSpec)) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		require.NotEmpty(t, displacementsOn(s.name))
		s.override()
		for _, d := range displacementsOn(s.name) {
			s.harden(d.had)
			had := s.spec(0)
			s.state(d.stated[0])
			s.pass()
			require.NotEqual(t, leaves(had), leaves(s.spec(0)), d.had)
			rule(t, s, d, had)
		}
	})
}

func TestARevertPutsBackWhatWasDisplacedAndOutdatesOnlyMachinesWithoutIt(t *testing.T) {
	onEveryDisplacement(t, func(t *testing.T, s *subject, d displacement, had model.ProviderSpec) {
		s.state(d.stated[1])
		s.pass()
		s.Spoke.MachinesOf(s.sets[0])[0].ProviderSpec = s.spec(0)

		s.state(d.omitted)
		planned := s.pass()

		assert.Equal(t, leaves(had), leaves(s.spec(0)))
		assert.Equal(t, 1, planned.Drift.Outdated, d.had)
		assert.Equal(t, 1, s.pass().Drift.Outdated, d.had)
		s.harden()
		s.pass()
		assert.Equal(t, "True/UpToDate", s.Condition(model.UpToDate))
		assert.NotContains(t, s.Spoke.Sets[s.sets[0]].Annotations, annotations.Stated)
	})
}

func TestARevertWaitsForTheOverrideAndForgetsNothing(t *testing.T) {
	onEveryDisplacement(t, func(t *testing.T, s *subject, d displacement, had model.ProviderSpec) {
		delete(s.Pool.Annotations, annotations.Override)
		stated := s.spec(0)
		s.state(d.omitted)
		s.pass()
		require.Equal(t, stated, s.spec(0))

		s.override()
		s.pass()

		assert.Equal(t, leaves(had), leaves(s.spec(0)))
		assert.Equal(t, "True/UpToDate", s.Condition(model.UpToDate), "no Machine ever had the stated value")
	})
}

func TestASetMadeBeforeARevertIsThenProtectedAsItsSiblingsAre(t *testing.T) {
	for _, override := range []string{"true", "false"} {
		onEveryDisplacement(t, func(t *testing.T, s *subject, d displacement, _ model.ProviderSpec) {
			if d.ofZone {
				return
			}
			s.Pool.Annotations[annotations.Override] = override
			s.loseThirdSet()
			require.Empty(t, s.pass().Problems)
			require.NotSubset(t, leaves(s.spec(2)), leaves(d.had))

			s.override()
			s.state(d.omitted)
			s.pass()

			assert.Subset(t, leaves(s.spec(2)), leaves(d.had))
		})
	}
}
