package health_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func TestTheRemedyForAFullZoneNamesTheWaysRoundIt(t *testing.T) {
	for fault, helps := range map[model.LaunchFault]bool{model.NoCapacity: true, model.OtherLaunchFault: false} {
		w := newWorld(t, 2)
		stuck := *w.Spoke.MachinesOf("set")[0]
		stuck.Node, stuck.LaunchFault, stuck.Created = "", fault, w.Now
		w.Put(&stuck)
		for _, want := range []string{joining, "False/MachineStuck"} {
			assert.Equal(t, want, w.pass())
			for _, remedy := range []string{annotations.FallbackTypes, annotations.AvoidZones} {
				assert.Equal(t, helps, strings.Contains(w.Message(model.Ready), remedy), w.Message(model.Ready))
			}
			w.Now = w.Now.Add(grace)
		}
	}
}
