package reconcile_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestWhichClustersAreLookedAt(t *testing.T) {
	const pause, takeOver = "hive.openshift.io/syncset-pause", "poolkeeper.io/take-over"
	const powerPause = "hive.openshift.io/powerstate-pause"
	type annotations = map[string]string
	for name, c := range map[string]struct {
		annotations annotations
		power       string
		condition   hivev1.Condition
		// stoppedBy is empty if the pass gets as far as the kubeconfig.
		stoppedBy problem.Reason
	}{
		"paused":     {annotations: annotations{pause: "true"}, stoppedBy: problem.ClusterPaused},
		"taken over": {annotations: annotations{pause: "true", takeOver: "true"}},
		"take-over is misspelled": {
			annotations: annotations{pause: "true", takeOver: "yes"}, stoppedBy: problem.ClusterPaused,
		},
		"taken over, all paused": {annotations: annotations{
			pause: "true", takeOver: "true", "hive.openshift.io/reconcile-pause": "true",
		}, stoppedBy: problem.ClusterPaused},
		"taken over, relocating": {annotations: annotations{
			pause: "true", takeOver: "true", "hive.openshift.io/relocate": "",
		}, stoppedBy: problem.ClusterPaused},
		"going to sleep": {power: "Hibernating", condition: hivev1.Condition{
			Type: "Hibernating", Status: "False", Reason: "Stopping",
		}, stoppedBy: problem.ClusterHibernating},
		"cannot sleep": {power: "Hibernating", condition: hivev1.Condition{
			Type: "Hibernating", Status: "False", Reason: "Unsupported",
		}},
		"kept awake": {
			power: "Hibernating", annotations: annotations{powerPause: "true"},
			condition: hivev1.Condition{Type: "Hibernating", Status: "Unknown", Reason: "PowerStatePaused"},
		},
		"kept asleep": {
			power: "Hibernating", annotations: annotations{powerPause: "true"},
			condition: hivev1.Condition{Type: "Hibernating", Status: "True"}, stoppedBy: problem.ClusterHibernating,
		},
		"kept asleep for long": {
			power: "Hibernating", annotations: annotations{powerPause: "true"},
			condition: hivev1.Condition{Type: "Unreachable", Status: "True"}, stoppedBy: problem.ClusterHibernating,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := pooltest.New(hivev1.MachinePoolPlatform{}, hivev1.ClusterPlatform{})
			w.Cluster.Annotations = c.annotations
			w.Cluster.Spec.PowerState = c.power
			w.Cluster.Status.Conditions = []hivev1.Condition{c.condition}
			lookedAt := false
			planner := reconcile.Previewer{Read: spoke.Read, Planner: reconcile.Planner{
				Secrets: func(context.Context, types.NamespacedName) (map[string]string, error) {
					lookedAt = true
					return nil, errors.New("there is none")
				},
			}}
			_, fault := planner.Observe(t.Context(), w.Pool, w.Cluster)
			require.Equal(t, c.stoppedBy == "", lookedAt)
			if !lookedAt {
				assert.Equal(t, c.stoppedBy, fault.Reason)
			}
		})
	}
}
