package machinepool

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"
)

func TestAShardOverlapsWithItselfAndWithAControllerOfAllClusters(t *testing.T) {
	all := leaseOf(labels.Everything())
	eu, us := leaseOf(labels.Set{"region": "eu"}.AsSelector()), leaseOf(labels.Set{"region": "us"}.AsSelector())
	for own, want := range map[string][]string{all: {all, eu, us}, eu: {all, eu}} {
		var found []string
		for _, lease := range []string{all, eu, us, "poolkeeper-gate", "other"} {
			if overlapping(own)(lease) {
				found = append(found, lease)
			}
		}
		assert.Equal(t, want, found, own)
	}
}
