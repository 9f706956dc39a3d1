package aws_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func TestAPoolWithABadFallbackTypeOnlyGrows(t *testing.T) {
	for _, bad := range []string{"m6g.xlarge", "M5.xlarge", "xlarge"} {
		t.Run(bad, func(t *testing.T) {
			w := newInstalled(t)
			w.override()
			w.pass()
			w.Populate()
			template := w.set(a).ProviderSpec
			w.Pool.Annotations[annotations.FallbackTypes] = "m5.xlarge," + bad
			w.spec.InstanceType = "m6i.2xlarge"

			for _, replicas := range []int64{9, 3} {
				w.Scale(replicas)
				w.pass()

				assert.Equal(t, sizes{a: 3, b: 3, c: 3}, w.Sizes())
				assert.Equal(t, template, w.set(a).ProviderSpec)
				assert.Equal(t, "True/InvalidPool", w.Condition(model.UnsupportedConfiguration))
				assert.Contains(t, w.Message(model.UnsupportedConfiguration), bad)
			}
		})
	}
}
