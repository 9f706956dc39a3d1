package plan_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
)

var update = flag.Bool("update", false, "write the golden files in testdata")

// trace plays a story, and writes down each step for a person to read. The controller restarts before every pass.
type trace struct {
	*world

	text strings.Builder
	// launch decides what becomes of a new Machine. By default it joins.
	launch   func(*model.Machine)
	progress string
}

func (tr *trace) say(format string, args ...any) {
	tr.text.WriteString(strings.ReplaceAll(fmt.Sprintf(format, args...), prefix, "") + "\n")
}

// play tells of an event, and runs the controller and the spoke until both are at rest.
func (tr *trace) play(event string, happen func()) {
	tr.say("\n== %s", event)
	happen()
	for round := 0; ; round++ {
		require.Less(tr.t, round, 40, "it never comes to rest:\n%s", &tr.text)
		before := tr.text.Len()
		tr.Now, tr.Memory = tr.Now.Add(5*time.Second), health.Memory{}
		for _, change := range tr.Apply(tr.plan()).Changes {
			tr.say("poolkeeper: %s", change)
		}
		if progress := tr.Condition(model.Progressing) + ": " + tr.Message(model.Progressing); progress != tr.progress {
			tr.progress = progress
			tr.say("  Progressing=%s", progress)
		}
		tr.spokeActs()
		if tr.text.Len() == before {
			return
		}
	}
}

func (tr *trace) spokeActs() {
	for _, m := range tr.machines(isDraining) {
		tr.Remove(m)
		tr.say("     spoke: %s is gone", m.Name)
	}
	for _, m := range tr.machines(func(m *model.Machine) bool { return isJoining(m) && m.LaunchError == "" }) {
		if tr.launch != nil {
			tr.launch(m)
		}
		switch {
		case tr.Machine(m.Name) == nil:
		case m.Failed() || m.LaunchError != "":
			tr.say("     spoke: %s (%s) cannot launch", m.Name, tr.decode(m.ProviderSpec).Type)
		default:
			tr.Join(m)
			tr.say("     spoke: %s (%s) is ready, which makes %d", m.Name, tr.decode(m.ProviderSpec).Type, tr.ready())
		}
	}
	known := len(tr.Spoke.Machines)
	tr.followReplicas()
	if launched := len(tr.Spoke.Machines) - known; launched > 0 {
		tr.say("     spoke: launches %d", launched)
	}
	for _, m := range tr.machines(isDraining) {
		tr.say("     spoke: %s drains, which leaves %d ready", m.Name, tr.ready())
	}
}

func fail(m *model.Machine) {
	m.Phase, m.ErrorReason, m.ErrorMessage = "Failed", "InvalidConfiguration", "no such type"
}

func (tr *trace) retype(to string) {
	tr.play("The pool's type becomes "+to, func() { tr.spec.InstanceType = to })
}

func (tr *trace) failing(types ...string) func(*model.Machine) {
	return func(m *model.Machine) {
		for _, name := range types {
			if tr.decode(m.ProviderSpec).Type == name {
				fail(m)
			}
		}
	}
}

func TestTraces(t *testing.T) {
	for name, story := range map[string]func(*trace){
		"surge": func(tr *trace) { tr.retype("large") },
		"surge-reverted": func(tr *trace) {
			tr.launch = tr.failing("lrage")
			tr.retype("lrage")
			tr.retype("small")
		},
		"webhook": func(tr *trace) {
			old := tr.set("a").ProviderSpec
			tr.launch = func(m *model.Machine) { m.ProviderSpec = old }
			tr.retype("large")
		},
		"autoscaled": func(tr *trace) {
			tr.play("The pool autoscales, and is at its maximum", func() { tr.Autoscale(1, 2) })
			tr.retype("large")
		},
		"autoscaled-failure": func(tr *trace) {
			tr.play("The pool autoscales", func() { tr.Autoscale(1, 4) })
			tr.launch = func(m *model.Machine) {
				tr.launch = tr.failing("large")
				fail(m)
				tr.Remove(m)
				tr.set("a").Replicas--
				tr.say("autoscaler: removes %s before poolkeeper sees it fail, and lowers the replicas", m.Name)
			}
			tr.retype("large")
			tr.launch = nil
			tr.retype("huge")
		},
		"fallback": func(tr *trace) {
			full := "small m5.other m5.third"
			tr.launch = func(m *model.Machine) {
				if strings.Contains(full, tr.decode(m.ProviderSpec).Type) {
					m.LaunchError, m.LaunchFault = "InsufficientInstanceCapacity", model.NoCapacity
				}
			}
			tr.Pool.Annotations = labels{annotations.FallbackTypes: "m5.other, m5.third"}
			tr.play("The pool grows while the zone has none of its types", func() { tr.Scale(3) })
			tr.play("Five minutes pass, and the zone has the second type", func() {
				tr.Now = tr.plan().Again
				full = "small"
			})
			assert.Equal(t, "True/UpToDate", tr.Condition(model.UpToDate))
			assert.Equal(t, "True/ZoneLacksCapacity", tr.Condition(model.FallbackInUse))
			tr.play("Half an hour passes", func() { tr.Now = tr.plan().Again })
			assert.Equal(t, "/", tr.Condition(model.FallbackInUse))
		},
	} {
		t.Run(name, func(t *testing.T) {
			tr := &trace{world: newRollout(t, 1, 2)}
			tr.spec.InstanceType = "small"
			tr.say("One zone, a, has 2 ready Machines of the type small.")
			story(tr)

			path := filepath.Join("testdata", name+".trace")
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(tr.text.String()), 0o644))
			}
			want, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, string(want), tr.text.String(), "if the change is meant, run the test with -update")
		})
	}
}
