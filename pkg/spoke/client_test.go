package spoke

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

func TestASecondHandshakeHasTheClientCertificateToo(t *testing.T) {
	t.Parallel()
	server, err := fakespoke.Start(fakespoke.Options{InfraID: "prod"})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	c, fault := connect(t.Context(), Target{InfraID: "prod", Kubeconfig: server.Kubeconfig()}, wire.NewCodec())
	require.Nil(t, fault)
	defer c.close()

	require.NoError(t, server.Stop())
	require.Error(t, c.probe(t.Context()))
	require.NoError(t, server.Resume())
	assert.NoError(t, c.probe(t.Context()))
}
