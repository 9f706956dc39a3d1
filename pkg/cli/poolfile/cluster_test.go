package poolfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
)

func TestAClusterInAFileChangesNeitherItsInstallNorItsAddress(t *testing.T) {
	const head = "apiVersion: hive.openshift.io/v1\nkind: ClusterDeployment\nmetadata: {name: prod, namespace: prod}\n"
	stored := []byte(asJSON(t, head+"spec: {installed: true, clusterMetadata: {infraID: a}}"))
	for spec, unchanged := range map[string]bool{
		"{installed: false}":                              true,
		"{clusterMetadata: {infraID: b}}":                 true,
		"{controlPlaneConfig: {apiURLOverride: other}}":   true,
		"{platform: {aws: {userTags: {owner: someone}}}}": false,
	} {
		input, err := poolfile.Read([]string{poolfile.Stdin}, false, strings.NewReader(head+"spec: "+spec))
		require.NoError(t, err)
		applied, err := poolfile.ApplyCluster(input.Clusters[0], stored)
		require.NoError(t, err)
		assert.Equal(t, unchanged, applied.Unchanged, spec)
		assert.True(t, applied.Spec.Installed, spec)
		assert.Equal(t, "a", applied.Spec.ClusterMetadata.InfraID, spec)
		assert.Zero(t, applied.Spec.ControlPlaneConfig, spec)
	}
}

func TestAnEditIsToldFromTheStoredPoolAndWarnsIfItCannotBeReverted(t *testing.T) {
	allowed := edited("  namespace:",
		"  annotations: {hive.openshift.io/override-machinepool-platform: \"true\"}\n  namespace:")
	lastApplied := func(pool, last string) string {
		return strings.Replace(pool, "  namespace:",
			"  annotations: {kubectl.kubernetes.io/last-applied-configuration: '"+
				asJSON(t, last)+"'}\n  namespace:", 1)
	}
	labelled := worker + "  labels: {a: b}\n"
	retyped := strings.Replace(allowed, "m6i", "m7i", 1)
	for name, c := range map[string]struct {
		text, stored     string
		unchanged, warns bool
	}{
		"the same":                {text: worker, stored: worker, unchanged: true},
		"another's annotation":    {text: worker, stored: allowed, unchanged: true},
		"another's label":         {text: worker, stored: lastApplied(labelled, worker), unchanged: true},
		"a label dropped":         {text: worker, stored: lastApplied(labelled, labelled)},
		"a label set to null":     {text: worker + "  labels:\n", stored: labelled},
		"new":                     {text: worker},
		"a size":                  {text: edited("replicas: 3", "replicas: 4"), stored: worker},
		"the annotation alone":    {text: allowed, stored: worker},
		"a type after it":         {text: retyped, stored: allowed},
		"a type together with it": {text: retyped, stored: worker, warns: true},
	} {
		applied := mustApply(t, c.text, c.stored)
		assert.Equal(t, c.unchanged, applied.Unchanged, name)
		assert.Equal(t, c.warns, applied.Warning != nil, name)
		assert.Nil(t, applied.Refusal, name)
	}
}
