package providers_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// subject is one platform's pool of six, in step with a set in each of its three zones.
type subject struct {
	*fixture

	t    *testing.T
	name string
	can  provider.Capabilities
	// sets names the sets by the index of their zone.
	sets []string
}

// onEveryPlatform runs one rule of the conformance suite.
func onEveryPlatform(t *testing.T, rule func(*testing.T, *subject)) {
	for _, each := range (providers.Clouds{}).Platforms() {
		t.Run(each.Name, func(t *testing.T) {
			t.Parallel()
			s := &subject{fixture: fixtureFor(t, each.Name), t: t, name: each.Name, can: each.Can}
			own, one := s.clouds.Of(s.Pool)
			require.True(t, one)
			require.Equal(t, each.Name, own.Name)
			s.install()
			rule(t, s)
		})
	}
}

func (s *subject) install() {
	s.Scale(6)
	if s.in != nil {
		for _, zone := range s.zones {
			s.AddOwned(pooltest.Prefix+zone, 2, s.in(zone))
		}
	}
	planned := s.pass()
	require.Empty(s.t, planned.Problems)
	for _, zone := range s.zones {
		i := slices.IndexFunc(planned.Sets, func(set plan.Set) bool { return set.Site.Zone == zone })
		require.GreaterOrEqual(s.t, i, 0, "no set in %s", zone)
		s.sets = append(s.sets, planned.Sets[i].Name)
	}
	s.Populate()
}

func (s *subject) plan() plan.Plan {
	return reconcile.Planner{Clouds: s.clouds}.Plan(s.t.Context(), s.Scene)
}

// pass fails if a second plan has more to do.
func (s *subject) pass() plan.Plan { return s.Pass(s.t, s.plan) }

func (s *subject) override() { s.Pool.Annotations[annotations.Override] = "true" }

// edit changes the providerSpec of a zone's set, as someone on the spoke might.
func (s *subject) edit(zone int, fields model.Fields) {
	set := s.Spoke.Sets[s.sets[zone]]
	var err error
	set.ProviderSpec, err = set.ProviderSpec.With(fields)
	require.NoError(s.t, err)
}

func paired(planned plan.Plan) []string {
	var names []string
	for _, set := range planned.Sets {
		if set.Role == plan.Paired {
			names = append(names, set.Name)
		}
	}
	return names
}

func TestPairingIsOneToOne(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		original := s.Spoke.Sets[s.sets[0]]
		clone := s.AddOwned("clone", 5, original.ProviderSpec)
		clone.Annotations = maps.Clone(original.Annotations)
		foreign := s.AddSet("foreign", 5, s.Spoke.Sets[s.sets[1]].ProviderSpec)
		if s.list != nil {
			s.list([]string{s.zones[2], s.zones[0], s.zones[1], s.zones[0]})
		}
		s.Scale(9)

		planned := s.pass()

		assert.ElementsMatch(t, s.sets, paired(planned))
		for _, name := range s.sets {
			assert.EqualValues(t, 3, s.Spoke.Sets[name].Replicas, name)
		}
		assert.EqualValues(t, 5, s.Spoke.Sets[clone.Name].Replicas)
		assert.Same(t, foreign, s.Spoke.Sets[foreign.Name])
		assert.Equal(t, []problem.Reason{problem.DuplicateMachineSets}, pooltest.Reasons(planned.Problems))
	})
}

func TestAGeneratedSetNeedsNoSecondWrite(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		s.override()
		assert.Empty(t, s.pass().Changes)
		assert.Equal(t, "True/UpToDate", s.Condition(model.UpToDate))

		s.resize()
		assert.Len(t, pooltest.Sets(s.pass(), model.Update), len(s.sets))
	})
}

func TestDoubtNeverDeletes(t *testing.T) {
	type doubt func(*subject) (applies bool)
	for name, arrange := range map[string]doubt{
		"the dropped zone's set cannot be read": func(s *subject) bool {
			s.Spoke.Sets[s.sets[2]].ProviderSpec = `[]`
			s.list(s.zones[:2])
			return true
		},
		"a wanted zone's set cannot be read": func(s *subject) bool {
			s.Spoke.Sets[s.sets[0]].ProviderSpec = `[]`
			s.list(s.zones[:2])
			return true
		},
		"the cloud cannot be asked": func(s *subject) bool {
			if s.breakCloud == nil {
				return false
			}
			s.breakCloud()
			s.list([]string{s.zones[0], s.zones[1], s.zones[2] + "x"})
			return true
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryPlatform(t, func(t *testing.T, s *subject) {
				s.override()
				// With nothing running, only the doubt stands in the way of a delete.
				s.Scale(0)
				s.pass()
				isOwn := func(m *model.Machine) bool { return slices.Contains(s.sets, m.Set) }
				for _, machine := range s.Spoke.Machines.Select(isOwn) {
					s.Remove(machine)
				}
				if s.list == nil || !arrange(s) {
					t.Skip("the platform has no such doubt")
				}

				planned := s.pass()

				assert.Empty(t, pooltest.Sets(planned, model.Delete))
				assert.NotEmpty(t, planned.Problems, "the doubt is reported")
			})
		})
	}
}

func TestUnknownFieldsSurvive(t *testing.T) {
	const future = `{"big":9007199254740993,"list":[{"a":1}]}`
	onEveryPlatform(t, func(t *testing.T, s *subject) {
		s.edit(0, model.Fields{"futureField": json.RawMessage(future)})
		before := s.Spoke.Sets[s.sets[0]].ProviderSpec
		s.override()
		s.Scale(9)
		s.pass()
		require.Equal(t, before, s.Spoke.Sets[s.sets[0]].ProviderSpec, "an unknown field is no difference")

		s.resize()
		s.pass()

		after := s.Spoke.Sets[s.sets[0]].ProviderSpec
		require.NotEqual(t, before, after)
		assert.Contains(t, after, `"big":9007199254740993`)
		assert.NotContains(t, before.Diff(after), "futureField")
	})
}
