package plan_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func lackCapacity(m *model.Machine) { m.LaunchError, m.LaunchFault = "no capacity", model.NoCapacity }

// newShortage is a pool of two ready Machines whose third cannot launch.
func newShortage(t require.TestingT) *world {
	w := newWorld(t, 2)
	w.Populate()
	w.Pool.Annotations[annotations.FallbackTypes] = "m5.other"
	w.Scale(3)
	w.pass()
	w.followReplicas()
	lackCapacity(w.machines(isJoining)[0])
	return w
}

// newFallenBack has got its third Machine, of the fallback type.
func newFallenBack(t require.TestingT) *world {
	w := newShortage(t)
	w.Apply(w.plan())
	w.followReplicas()
	w.joinAll()
	w.pass()
	require.Equal(t, "m5.other", w.launches())
	return w
}

func (w *world) launches() string { return w.decode(w.set("a").ProviderSpec).Type }

func (w *world) retypeByHand(to string) {
	spec, err := w.set("a").ProviderSpec.With(model.Fields{"Type": to})
	require.NoError(w.t, err)
	w.set("a").ProviderSpec = spec
}

func TestFallbackStartsOverThoughAHealthCheckDeletesTheFailedMachines(t *testing.T) {
	for name, seenAs := range map[string]func(*world, *model.Machine){
		"seen failed": func(*world, *model.Machine) {}, "seen only as they go": (*world).delete,
	} {
		t.Run(name, func(t *testing.T) {
			w := newShortage(t)
			var tried []string
			for range 12 {
				for _, m := range w.machines(isJoining) {
					fail(m)
					m.LaunchFault = model.QuotaExceeded
					seenAs(w, m)
				}
				w.Apply(w.plan())
				tried = append(tried, w.launches())
				for _, m := range w.machines((*model.Machine).Failed) {
					w.Remove(m)
				}
				w.followReplicas()
				w.Apply(w.plan())
				tried, w.Now = append(tried, w.launches()), w.Now.Add(40*time.Second)
			}
			assert.Equal(t, []string{"m5.other", "small", "m5.other"}, slices.Compact(tried))
		})
	}
}

func TestFallbackAndAShrinkInOnePassCostNoReadyMachine(t *testing.T) {
	for written := range 4 {
		w := newShortage(t)
		w.Scale(2)
		changes := w.plan().Changes
		w.Spoke = w.Spoke.After(changes[:min(written, len(changes))])
		for range 3 {
			w.followReplicas()
			require.Equal(t, 2, w.ready(), "the set acts after %d writes", written)
			w.Apply(w.plan())
		}
		assert.Empty(t, w.machines(isJoining))
	}
}

func TestOrphanedSetGetsItsOwnTypeBack(t *testing.T) {
	w := newFallenBack(t)
	w.Spoke = w.Spoke.After(removalOf(w, "Orphan").Changes)
	assert.Equal(t, "small", w.launches())
	assert.Equal(t, 3, w.ready())
}

func TestATypeThatNoFallbackExplainsIsDrift(t *testing.T) {
	for name, arrange := range map[string]func() *world{
		"a listed type by hand": func() *world {
			w := newShortage(t)
			w.Join(w.machines(isJoining)[0])
			w.retypeByHand("m5.other")
			return w
		},
		"another type by hand": func() *world { w := newFallenBack(t); w.retypeByHand("huge"); return w },
		"another architecture": func() *world { w := newFallenBack(t); w.retypeByHand("arm"); return w },
		"the record is wiped": func() *world {
			w := newFallenBack(t)
			delete(w.set("a").Annotations, annotations.Fallback)
			return w
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := arrange()
			has := w.launches()
			w.Now = w.Now.Add(time.Hour)
			w.pass()
			assert.Equal(t, has, w.launches(), "the pool does not override the platform")
			assert.Equal(t, "False/ProviderSpecDiffers", w.Condition(model.UpToDate))

			w.Pool.Annotations[annotations.Override] = "true"
			w.pass()
			assert.Equal(t, "small", w.launches())
		})
	}
}

func TestFallbackKeepsToTheArchitectureOfTheSet(t *testing.T) {
	w := newShortage(t)
	w.retypeByHand("arm")
	w.machines(isJoining)[0].ProviderSpec = w.set("a").ProviderSpec
	w.Apply(w.plan())
	assert.Equal(t, "arm", w.launches())
}
