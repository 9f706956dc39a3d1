package providers_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// patchFor returns a patch with the leaves that it leads to, and fields that no patch may set.
func patchFor(platform string) (patch string, gained, reserved []string) {
	switch platform {
	case "aws":
		return "placementGroupName: hpc\npublicIp: false\n" +
				"blockDevices: [{ebs: {throughputMib: 500}}, {deviceName: /dev/sdb, ebs: {volumeSize: 9}}]",
			[]string{
				`placementGroupName="hpc"`, "blockDevices.0.ebs.throughputMib=500", "blockDevices.1.ebs.volumeSize=9",
			},
			[]string{"instanceType: a", "subnet: {id: a}", "placement: null", "blockDevices: []"}
	case "azure":
		return `{"tags":{"a.b/c":"d","7":"e"},"spotVMOptions":{"maxPrice":"0.50"}}`,
			[]string{`tags.a.b/c="d"`, `tags.7="e"`, `spotVMOptions.maxPrice="500m"`},
			[]string{"vmSize: a", `zone: "2"`, "subnet: a"}
	case "gcp":
		return "disks: [{labels: {a: b}}]", []string{`disks.0.labels.a="b"`}, []string{"machineType: a", "zone: a"}
	case "ibmcloud":
		return "tags: [{name: a, value: b}]", []string{`tags[{"name":"a","value":"b"}]`}, []string{"zone: a"}
	case "openstack":
		return "serverGroupName: own", []string{`serverGroupName="own"`}, []string{"flavor: a", "availabilityZone: a"}
	case "nutanix":
		return "userDataSecret: {name: own}", []string{`userDataSecret.name="own"`}, []string{"subnets: []"}
	default:
		return "cloneMode: linkedClone", []string{`cloneMode="linkedClone"`}, []string{"numCPUs: 2", "network: {}"}
	}
}

func TestAPatchIsStatedAndItsRemovalPutsBackWhatWasThere(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		patch, gained, _ := patchFor(s.name)
		before := leaves(s.spec(0))
		s.Pool.Annotations[annotations.SpecPatch] = patch
		require.NotEmpty(t, s.pass().Drift.Differences)
		require.Equal(t, before, leaves(s.spec(0)), "it needs the override, like any field")

		s.override()
		planned := s.pass()
		require.Empty(t, planned.Problems)
		assert.Subset(t, leaves(s.spec(0)), gained)
		assert.Equal(t, 6, planned.Drift.Outdated)
		patched := s.spec(0)

		s.Pool.Annotations[annotations.SpecPatch] = "mispelt: 1"
		require.Empty(t, s.pass().Drift.Differences)
		require.Equal(t, patched, s.spec(0))

		delete(s.Pool.Annotations, annotations.SpecPatch)
		assert.Zero(t, s.pass().Drift.Outdated)
		assert.Equal(t, before, leaves(s.spec(0)))
		assert.NotContains(t, s.spec(0), "spotVMOptions")
	})
}

func TestABadPatchIsRefusedByNameAndThePoolStillGrows(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		mentions := map[string]string{
			"mispelt: 1": "mispelt", "userDataSecret: 1": "userDataSecret", "kind: Other": "kind",
			"[1]": "no object", "a: [": "cannot be read", "a: " + strings.Repeat("x", 9000): "larger than",
		}
		_, _, reserved := patchFor(s.name)
		for _, patch := range reserved {
			name, _, _ := strings.Cut(patch, ":")
			mentions[patch] = "it sets " + name
		}
		s.override()
		before := s.spec(0)
		for patch, mention := range mentions {
			s.Pool.Annotations[annotations.SpecPatch] = patch
			s.Scale(*s.Pool.Spec.Replicas + 3)
			problems := s.pass().Problems
			assert.True(t, slices.ContainsFunc(problems, func(p *problem.Problem) bool {
				return p.Reason == problem.InvalidPool && strings.Contains(p.Message, mention)
			}), "%.40s: %v", patch, problems)
			assert.Equal(t, before, s.spec(0))
			assert.EqualValues(t, *s.Pool.Spec.Replicas/3, s.Spoke.Sets[s.sets[0]].Replicas)
		}
	})
}
