package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab"
)

// poolNames runs a command, and returns the names of the pools in its JSON.
func (w world) poolNames(code int, args ...string) (names []string) {
	w.t.Helper()
	type document struct{ Pools []struct{ Name string } }
	for _, each := range decode[document](w.t, w.exec(code, append(args, "-o", "json")...)).Pools {
		names = append(names, each.Name)
	}
	return names
}

func TestSelectorChoosesPoolsByTheirCluster(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	spoke, err := w.SecondSpoke(t.Context())
	require.NoError(t, err)
	other, err := w.InstallAWS(t.Context(), lab.AWSOptions{Name: "other", Spoke: spoke, NoWorkers: true})
	require.NoError(t, err)
	w.kubectl("-n", w.cluster.Name, "label", "clusterdeployment", w.cluster.Name, "tier=canary")
	canary, rest := w.cluster.Pool("infra", 1), other.Pool("infra", 1)
	rest.Labels = map[string]string{"tier": "canary"}
	file := w.file(w.manifest(canary) + "---\n" + w.manifest(rest))
	assert.Equal(t, []string{canary.Name}, w.poolNames(1, "plan", "-f", file, "-l", "tier=canary"))

	w.create(canary)
	w.create(rest)
	assert.Equal(t, []string{canary.Name}, w.poolNames(1, "plan", "-A", "-l", "tier=canary"))
	assert.Equal(t, []string{rest.Name}, w.poolNames(0, "status", "-A", "-l", "!tier"))
	assert.Contains(t, w.exec(2, "status", "-A", rest.Name, "-l", "tier").
		Stderr, `whose ClusterDeployment matches "tier"`)
	assert.Contains(t, w.exec(2, "plan", "-A", "-l", "tier in").Stderr, "--selector")

	watch := w.launch("status", "-A", "--watch", "-l", "tier")
	w.awaitText(watch.Stdout, canary.Name)
	assert.NotContains(t, watch.Stdout(), rest.Name)
}
