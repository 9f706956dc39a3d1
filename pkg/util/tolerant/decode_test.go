package tolerant_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

func TestOnlyWhatCannotBeHeldIsLeftOut(t *testing.T) {
	for _, c := range []struct{ name, stored, kept, status, rest string }{
		{name: "nothing", stored: `{"spec":{"podCIDR":"a","unknown":1}}`, kept: `{"spec":{"podCIDR":"a"}}`},
		{
			name: "a time in lower case",
			stored: `{"spec":{"taints":[{"key":"a"},{"timeAdded":"2026-01-01t00:00:00z","key":"b"}],` +
				`"unschedulable":true}}`,
			kept: `{"spec":{"taints":[{"key":"a"},{"key":"b"}],"unschedulable":true}}`,
			rest: `spec.taints[1].timeAdded ("2026-01-01t00:00:00z")`,
		},
		{
			name: "a number past int32, and wrong types",
			stored: `{"spec":{"podCIDRs":["a",1],"taints":{}},"status":{"phase":"Running",` +
				`"daemonEndpoints":{"kubeletEndpoint":{"Port":9999999999}}}}`,
			kept:   `{"spec":{"podCIDRs":["a"]},"status":{"phase":"Running"}}`,
			status: `status.daemonEndpoints.kubeletEndpoint.Port (9999999999)`,
			rest:   `spec.podCIDRs[1] (1), spec.taints ({})`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			var want corev1.Node
			_, err := tolerant.Decode([]byte(c.kept), &want)
			require.NoError(t, err)

			got := corev1.Node{Spec: corev1.NodeSpec{ProviderID: "of an earlier object"}}
			dropped, err := tolerant.Decode([]byte(c.stored), &got)
			require.NoError(t, err)
			status, rest := dropped.SplitStatus()
			assert.Equal(t, want, got)
			assert.Equal(t, []string{c.status, c.rest}, []string{status.String(), rest.String()})
		})
	}
}

func TestWhatIsNoObjectIsAnError(t *testing.T) {
	for _, data := range []string{``, `[]`, `1`, `{"spec":`} {
		_, err := tolerant.Decode([]byte(data), &corev1.Node{})
		assert.Error(t, err, data)
	}
}
