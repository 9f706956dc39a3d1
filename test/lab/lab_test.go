package lab_test

import (
	"context"
	"debug/buildinfo"
	"errors"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

var shared *lab.Lab

func TestMain(m *testing.M) {
	os.Exit(lab.RunTests(m, lab.Options{}, &shared))
}

func install(t *testing.T, options lab.AWSOptions) *lab.AWSCluster {
	t.Helper()
	cluster, err := shared.Use(t).InstallAWS(t.Context(), options)
	require.NoError(t, err)
	return cluster
}

func clientFor(t *testing.T, kubeconfig []byte) client.Client {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	require.NoError(t, err)
	c, err := client.New(config, client.Options{Scheme: shared.Hub.Client.Scheme()})
	require.NoError(t, err)
	return c
}

func TestResetLetsTheSameClusterBeInstalledAgain(t *testing.T) {
	ctx := t.Context()
	cluster := install(t, lab.AWSOptions{Name: "again"})
	pool := cluster.Pool("worker", 3)
	pool.Finalizers = []string{"example.com/held"}
	require.NoError(t, shared.Hub.Client.Create(ctx, pool))
	_, err := shared.InstallAWS(ctx, lab.AWSOptions{})
	require.ErrorContains(t, err, "a spoke of its own")

	require.NoError(t, shared.Reset(ctx))

	assert.True(t,
		apierrors.IsNotFound(shared.Hub.Client.Get(ctx, client.ObjectKeyFromObject(pool), &hivev1.MachinePool{})))
	assert.Empty(t, nodes(ctx, t, shared.Spoke))
	install(t,
		lab.AWSOptions{Name: "again", Naming: lab.TerraformNames, Spelling: lab.ByARN, Zones: []string{lab.ZoneD}})
	assert.Len(t, nodes(ctx, t, shared.Spoke), 2)
}

func TestOnlyTheOperatorsWritesAreRecorded(t *testing.T) {
	ctx := t.Context()
	cluster := install(t, lab.AWSOptions{})
	var secret corev1.Secret
	require.NoError(t,
		shared.Hub.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Name, Name: lab.KubeconfigSecret}, &secret))
	operator := clientFor(t, secret.Data["kubeconfig"])
	name := cluster.SetName("worker", lab.ZoneA)

	require.NoError(t, operator.List(ctx, &corev1.NodeList{}))
	scale(t, operator, name, 2)
	require.NoError(t, cluster.Spoke.AwaitWorkers(ctx, 4))

	lab.Eventually(t, func(t *assert.CollectT) {
		writes, err := cluster.Spoke.Writes()
		require.NoError(t, err)
		require.Len(t, writes, 1)
		assert.Equal(t, "patch machinesets "+name, writes[0].String())
	})
	require.NoError(t, cluster.Spoke.ForgetRequests())
	requests, err := cluster.Spoke.Requests()
	require.NoError(t, err)
	assert.Empty(t, requests)
}

func TestAServiceAccountHasOnlyItsRights(t *testing.T) {
	ctx, hub := t.Context(), shared.Use(t).Hub
	_, err := hub.Kubectl(ctx, "apply", "--filename=test/lab/testdata/node-reader.yaml")
	require.NoError(t, err)
	path, err := hub.ServiceAccountKubeconfig(ctx, "default", "node-reader")
	require.NoError(t, err)
	kubeconfig, err := os.ReadFile(path)
	require.NoError(t, err)
	account := clientFor(t, kubeconfig)

	lab.Eventually(t, func(t *assert.CollectT) { assert.NoError(t, account.List(ctx, &corev1.NodeList{})) })
	assert.True(t, apierrors.IsForbidden(account.List(ctx, &corev1.SecretList{})))
}

func TestPoolkeeperIsBuiltLikeTheTestsAndRun(t *testing.T) {
	t.Setenv("POOLKEEPER_BIN", "")
	result, err := shared.Use(t).Exec(t.Context(), lab.Command{Args: []string{"--no-such-flag"}})
	require.NoError(t, err)
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stderr, "no-such-flag")

	binary, err := shared.Binary(t.Context())
	require.NoError(t, err)
	built, err := buildinfo.ReadFile(binary)
	require.NoError(t, err)
	own, _ := debug.ReadBuildInfo()
	require.NotEmpty(t, own.Settings, "a test binary must know how it was built")
	race := debug.BuildSetting{Key: "-race", Value: "true"}
	assert.Equal(t, slices.Contains(own.Settings, race), slices.Contains(built.Settings, race))
}

func TestAProcessSeesOnlyTheLabsAWSAndCanBeEnded(t *testing.T) {
	t.Setenv("POOLKEEPER_BIN", "/bin/sh")
	t.Setenv("AWS_PROFILE", "production")
	t.Setenv("HIVE_NS", "production")
	script := `trap 'exit 7' TERM; echo "$AWS_PROFILE$HIVE_NS|$AWS_ENDPOINT_URL|$KUBECONFIG"; ` +
		`while sleep 0.1; do :; done`
	launch := func() *lab.Process {
		p, err := shared.Launch(t.Context(), lab.Command{Args: []string{"-c", script}})
		require.NoError(t, err)
		lab.Eventually(t, func(t *assert.CollectT) {
			assert.Equal(t, "|"+shared.AWS.URL+"|"+shared.Hub.OperatorKubeconfig+"\n", p.Stdout())
		})
		return p
	}
	shared.Use(t)

	code, err := launch().Terminate(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 7, code)

	left := launch()
	require.NoError(t, shared.Reset(t.Context()))
	assert.ErrorContains(t, left.AwaitReady(t.Context()), "signal: killed")
}

func TestAProcessListensOnLoopbackOnceLaunched(t *testing.T) {
	shared.Use(t)
	for _, command := range []lab.Command{
		{Args: []string{"run"}},
		{Args: []string{"gate", "--log-format=json"}},
		lab.Reporter("absent", "net", lab.StartAgent(t).URL),
	} {
		p, err := shared.Launch(t.Context(), command)
		require.NoError(t, err)
		for _, url := range []string{p.ProbeURL + "/healthz", p.MetricsURL} {
			require.Contains(t, url, "//127.0.0.1:")
			status, _, err := lab.Get(t.Context(), url)
			require.NoError(t, err)
			assert.Equal(t, http.StatusOK, status, url)
		}
	}
}

func TestMetricsAreSummedByWholeNamesAndLabels(t *testing.T) {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(`# TYPE calls counter
calls{verb="get",result="ok"} 1
calls{verb="get",result="error"} 2
calls{verb="put",result="ok"} 4
`))
	require.NoError(t, err)
	metrics := lab.Metrics(families)

	for want, labels := range map[float64][]string{
		7: nil, 5: {"result=ok"}, 2: {"verb=get", "result=error"}, 0: {"verb=ok"},
	} {
		sum, err := metrics.Sum("calls", labels...)
		require.NoError(t, err)
		assert.Equal(t, want, sum, labels)
	}
	_, err = metrics.Sum("call")
	assert.ErrorContains(t, err, "no metric call")
}

func TestAwaitGivesTheLastReason(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	reason := errors.New("not yet")
	err := lab.Await(ctx, func(context.Context) error {
		cancel()
		return reason
	})
	assert.ErrorIs(t, err, reason)
}
