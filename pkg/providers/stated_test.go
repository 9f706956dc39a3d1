package providers_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func (s *subject) fields(patch string) (fields model.Fields) {
	require.NoError(s.t, json.Unmarshal([]byte(patch), &fields), patch)
	return fields
}

// state merges a patch into the pool's fields for its platform.
func (s *subject) state(patch string) {
	text, err := json.Marshal(s.Pool.Spec.Platform)
	require.NoError(s.t, err)
	merged, err := model.ProviderSpec(text).With(model.Fields{s.name: s.fields(patch)})
	require.NoError(s.t, err)
	s.Pool.Spec.Platform = hivev1.MachinePoolPlatform{}
	require.NoError(s.t, json.Unmarshal([]byte(merged), &s.Pool.Spec.Platform))
}

// harden changes every set and Machine, as if the cluster had been installed so.
func (s *subject) harden(patches ...string) {
	for zone, name := range s.sets {
		for _, patch := range patches {
			s.edit(zone, s.fields(patch))
		}
		for _, m := range s.Spoke.MachinesOf(name) {
			m.ProviderSpec = s.Spoke.Sets[name].ProviderSpec
		}
	}
}

func (s *subject) spec(zone int) model.ProviderSpec { return s.Spoke.Sets[s.sets[zone]].ProviderSpec }

// leaves lists the values of a providerSpec that are not empty. An entry of a list is one leaf, but for a boot disk.
func leaves[Text ~string](spec Text) (found []string) {
	var walk func(path string, value gjson.Result)
	walk = func(path string, value gjson.Result) {
		switch {
		case value.IsObject():
			for key, member := range value.Map() {
				walk(strings.TrimPrefix(path+"."+key, "."), member)
			}
		case path == "blockDevices", path == "disks":
			for i, item := range value.Array() {
				walk(fmt.Sprintf("%s.%d", path, i), item)
			}
		case value.IsArray():
			for _, item := range value.Array() {
				found = append(found, path+"["+string(withoutEmpty([]byte(item.Raw)))+"]")
			}
		case !slices.Contains([]string{`""`, "0", "false", "null"}, value.Raw):
			found = append(found, path+"="+value.Raw)
		}
	}
	walk("", gjson.Parse(string(spec)))
	slices.Sort(found)
	return found
}

func outside(prefixes []string, spec model.ProviderSpec) []string {
	return slices.DeleteFunc(leaves(spec), func(leaf string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(leaf, prefix) })
	})
}

func TestAFieldThatNeitherTheOldNorTheNewPoolStatesIsUnchanged(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			onEveryPlatform(t, func(t *testing.T, s *subject) {
				random, about := rand.New(rand.NewPCG(seed, 0)), statementFor(s.name)
				stored := slices.Concat(about.protections, about.habits,
					[]string{`{"future":{"list":[{"a":1}],"n":7}}`})
				s.harden(slices.DeleteFunc(stored, func(string) bool { return random.IntN(3) == 0 })...)
				s.override()
				require.Empty(t, s.pass().Changes, "what the pool omits is no difference")

				var before []string
				for step := range 6 {
					var now []string
					for _, field := range about.optionals {
						if choice := random.IntN(4); choice < len(field.stated) {
							s.state(field.omitted)
							s.state(field.stated[choice])
							now = append(now, field.controls...)
						} else {
							s.state(field.omitted)
						}
					}
					s.state(about.sizes[step%2])
					was, controlled := s.spec(0), slices.Concat(about.size, before, now)

					require.Empty(t, s.pass().Problems)

					require.NotEqual(t, was, s.spec(0))
					require.Equal(t, outside(controlled, was), outside(controlled, s.spec(0)))
					before = now
				}
			})
		})
	}
}

func TestWhatThePoolDropsIsRemovedAndOutdatesItsMachines(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		s.override()
		original := leaves(s.spec(0))
		for _, field := range statementFor(s.name).optionals {
			s.state(field.stated[0])
			s.pass()
			require.NotEqual(t, original, leaves(s.spec(0)), field.stated[0])
			s.harden()
			s.pass()
			require.Equal(t, "True/UpToDate", s.Condition(model.UpToDate), field.stated[0])

			s.state(field.omitted)
			s.pass()

			assert.Equal(t, original, leaves(s.spec(0)), field.omitted)
			assert.Equal(t, "False/MachinesOutdated", s.Condition(model.UpToDate), field.omitted)
			s.harden()
			s.pass()
			assert.NotContains(t, s.Spoke.Sets[s.sets[0]].Annotations, annotations.Stated)
		}
	})
}

func TestASetWithoutARecordGetsOneAndLosesNothing(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		about := statementFor(s.name)
		s.harden(slices.Concat(about.protections, about.habits)...)
		s.override()
		for _, field := range about.optionals {
			s.state(field.stated[0])
		}
		s.pass()
		s.harden()
		stored, record := s.spec(0), s.Spoke.Sets[s.sets[0]].Stated().Fields
		require.NotEmpty(t, record)
		for _, set := range s.Owned() {
			delete(set.Annotations, annotations.Stated)
		}

		s.pass()

		assert.Equal(t, stored, s.spec(0))
		assert.Equal(t, record, s.Spoke.Sets[s.sets[0]].Stated().Fields)
		assert.Equal(t, "True/UpToDate", s.Condition(model.UpToDate))
	})
}

func TestTakingBackAnEditThatNeverReachedTheSetsRemovesNothing(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		about := statementFor(s.name)
		s.harden(about.protections...)
		stored := s.spec(0)
		for _, field := range about.optionals {
			s.state(field.stated[1])
		}
		s.pass()
		for _, field := range about.optionals {
			s.state(field.omitted)
		}
		s.override()

		s.pass()

		assert.Equal(t, stored, s.spec(0))
	})
}

// addPool turns to a new pool of three that describes a plain machine, and returns its sets' providerSpecs.
func (s *subject) addPool(plain hivev1.MachinePoolPlatform) (specs []model.ProviderSpec) {
	s.WorkerPool, s.Pool = s.Pool, pooltest.New(plain, s.Cluster.Spec.Platform).Pool
	s.Pool.Name, s.Pool.Spec.Name = "demo-infra", "infra"
	s.Scale(3)
	require.Empty(s.t, s.pass().Problems)
	require.NotEmpty(s.t, s.Owned())
	for _, set := range s.Owned() {
		specs = append(specs, set.ProviderSpec)
	}
	return specs
}

func TestANewPoolIsProtectedAsTheWorkersAre(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		about := statementFor(s.name)
		s.harden(slices.Concat(about.protections, about.habits)...)

		for _, spec := range s.addPool(*s.Pool.Spec.Platform.DeepCopy()) {
			for _, protection := range about.protections {
				assert.Subset(t, leaves(spec), leaves(protection))
			}
			for _, habit := range about.habits {
				assert.NotSubset(t, leaves(spec), leaves(habit))
			}
		}
	})
}

func TestANewPoolTakesTheKeyThatTheWorkerPoolStatesButNotWhatItLists(t *testing.T) {
	for _, recorded := range []bool{true, false} {
		onEveryPlatform(t, func(t *testing.T, s *subject) {
			about, plain := statementFor(s.name), *s.Pool.Spec.Platform.DeepCopy()
			var key []string
			s.override()
			for _, field := range about.optionals {
				if about.keyField != "" && gjson.Get(field.stated[0], about.keyField).Exists() {
					s.state(field.stated[0])
					s.pass()
					key = slices.DeleteFunc(leaves(s.spec(0)),
						func(leaf string) bool { return !strings.HasPrefix(leaf, field.controls[0]) })
					require.NotEmpty(t, key)
				}
			}
			if about.listed != "" {
				s.state(about.listed)
				s.pass()
				require.Contains(t, s.spec(0), "theirs")
			}
			for _, set := range s.Owned() {
				maps.DeleteFunc(set.Annotations,
					func(key, _ string) bool { return key == annotations.Stated && !recorded })
			}

			for _, spec := range s.addPool(plain) {
				assert.NotContains(t, spec, "theirs")
				assert.Subset(t, leaves(spec), key)
			}
		})
	}
}

func (s *subject) loseThirdSet() {
	for _, m := range s.Spoke.MachinesOf(s.sets[2]) {
		s.Remove(m)
	}
	delete(s.Spoke.Sets, s.sets[2])
}

func TestANewSetIsProtectedAsItsSiblingsAre(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		// A folder and a network are of one domain, in which the set has no sibling.
		protections := slices.DeleteFunc(statementFor(s.name).protections, func(patch string) bool {
			return gjson.Get(patch, "workspace").Exists() || gjson.Get(patch, "network").Exists()
		})
		s.harden(protections...)
		s.loseThirdSet()

		require.Empty(t, s.pass().Problems)

		for _, protection := range protections {
			assert.Subset(t, leaves(s.spec(2)), leaves(protection))
		}
	})
}

func TestSiblingsWithDifferentKeysHoldANewSet(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		about := statementFor(s.name)
		if about.key == "" {
			t.Skip("its disks have no key")
		}
		s.edit(0, s.fields(about.key))
		s.edit(1, s.fields(strings.ReplaceAll(about.key, "KEY", "OTHER")))
		s.loseThirdSet()

		assert.Empty(t, pooltest.Sets(s.pass(), model.Create))

		assert.Equal(t, "False/MachineSetGenerationFailed", s.Condition(model.MachineSetsGenerated))
		assert.Contains(t, s.Message(model.MachineSetsGenerated), "spec.platform."+s.name+"."+about.keyField)
	})
}

func TestANewSetBootsTheOperatingSystemOfItsSiblings(t *testing.T) {
	const stream = "machineconfiguration.openshift.io/osstream"
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		s.loseThirdSet()
		for _, set := range s.Owned() {
			set.Labels[stream] = "rhel-10"
		}
		s.pass()
		assert.Equal(t, "rhel-10", s.Spoke.Sets[s.sets[2]].Labels[stream])
	})
}

func TestAChangeOfSizeRemovesWhatTheAutoscalerKnewOfTheOldOne(t *testing.T) {
	const cpu, maxPods = "machine.openshift.io/vCPU", "capacity.cluster-autoscaler.kubernetes.io/maxPods"
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		maps.Copy(s.Spoke.Sets[s.sets[0]].Annotations, map[string]string{cpu: "4", maxPods: "50"})
		s.state(statementFor(s.name).sizes[0])
		s.pass()
		require.Contains(t, s.Spoke.Sets[s.sets[0]].Annotations, cpu, "the set has not changed")

		s.override()
		assert.Len(t, s.pass().Changes, len(s.sets), "one patch for each set")

		assert.NotContains(t, s.Spoke.Sets[s.sets[0]].Annotations, cpu)
		assert.Contains(t, s.Spoke.Sets[s.sets[0]].Annotations, maxPods)
	})
}
