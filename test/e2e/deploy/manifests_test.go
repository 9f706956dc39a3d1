package deploy_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

func checkout() fs.FS { return os.DirFS(root) }

// manifestsIn returns the kustomizations under a directory, and the YAML files that belong to none.
func manifestsIn(t *testing.T, directory string) (kustomizations, files []string) {
	require.NoError(t, fs.WalkDir(checkout(), directory, func(name string, _ fs.DirEntry, err error) error {
		_, notKustomized := fs.Stat(checkout(), path.Join(path.Dir(name), "kustomization.yaml"))
		switch {
		case name == argoCD: // A component, which is applied with Argo CD's own manifests.
			return fs.SkipDir
		case path.Base(name) == "kustomization.yaml":
			kustomizations = append(kustomizations, path.Dir(name))
		case path.Ext(name) == ".yaml" && notKustomized != nil:
			files = append(files, name)
		}
		return err
	}))
	return kustomizations, files
}

func TestEveryKustomizationAndExampleApplies(t *testing.T) { checkEveryManifestApplies(t, newWorld(t)) }

func checkEveryManifestApplies(t *testing.T, w *world) {
	require.NoError(t, w.Hub.InstallCRDs(lab.ReadinessCRDs, standInCRDs))

	kustomizations, _ := manifestsIn(t, "config")
	require.Subset(t, kustomizations, []string{standalone, withHive})
	for _, kustomization := range kustomizations {
		assert.NotEmpty(t, w.kubectl("apply", "--warnings-as-errors", "-k", kustomization), kustomization)
	}
	require.NoError(t, w.Hub.EnsureNamespace(w.ctx, "openshift-gitops"))
	w.kubectl("wait", "--for=condition=Established", "crd/rolloutpolicies.poolkeeper.io")
	_, examples := manifestsIn(t, "config/examples")
	require.NotEmpty(t, examples)
	for _, example := range examples {
		assert.NotEmpty(t, w.kubectl("apply", "--warnings-as-errors", "-f", example), example)
	}
}

func TestOnlyTheStandaloneOverlayReplacesHivesCRDs(t *testing.T) {
	w := newWorld(t)
	const crd = "group: hive.openshift.io"
	assert.Contains(t, w.kubectl("kustomize", standalone), crd)
	assert.NotContains(t, w.kubectl("kustomize", withHive), crd)
	assert.NotContains(t, w.kubectl("kustomize", shards), crd)
}

func TestPodPassesTheRestrictedLevel(t *testing.T) { checkPodSecurity(t, newWorld(t)) }

func checkPodSecurity(t *testing.T, w *world) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: w.deployment.Namespace, Name: "probe",
	}, Spec: w.deployment.Spec.Template.Spec}
	require.NoError(t, w.Hub.Client.Create(w.ctx, pod.DeepCopy(), client.DryRunAll))

	pod.Spec.SecurityContext = nil
	assert.ErrorContains(t, w.Hub.Client.Create(w.ctx, pod, client.DryRunAll), `violates PodSecurity "restricted`)
}

// The lab chooses the addresses of the replicas that it runs, so no other test meets the defaults.
func TestContainerPortsAreTheDefaultAddresses(t *testing.T) {
	w := newWorld(t)
	help, err := w.Exec(w.ctx, lab.Command{Args: []string{"help", "run"}})
	require.NoError(t, err)
	container := w.deployment.Spec.Template.Spec.Containers[0]
	ports := map[string]string{}
	for _, port := range container.Ports {
		ports[port.Name] = strconv.Itoa(int(port.ContainerPort))
	}
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		assert.Regexp(t, `--health-probe-bind-address .*default ":`+ports[probe.HTTPGet.Port.String()]+`"`, help.Stdout)
	}
	assert.Regexp(t, `--metrics-bind-address .*default ":`+ports["metrics"]+`"`, help.Stdout)
}

func TestTheReportersPortIsItsDefaultAndUnassignedOnOpenShiftsHosts(t *testing.T) {
	help, err := labs.Use(t).Exec(t.Context(), lab.Command{Args: []string{"help", "report"}})
	require.NoError(t, err)
	all := kustomize(t, "config/examples/reporter-host-network")
	ports := typed[appsv1.DaemonSet](t, all, "DaemonSet/poolkeeper-reporter").Spec.Template.Spec.Containers[0].Ports
	require.Len(t, ports, 1)
	port := int(ports[0].ContainerPort)
	assert.Regexp(t, `--metrics-bind-address .*default ":`+strconv.Itoa(port)+`"`, help.Stdout)
	// See dev-guide/host-port-registry.md in openshift/enhancements.
	assert.True(t, port >= 9450 && port <= 9536, port)
}

func TestExampleClusterWorksOnceItsCapitalsAreReplaced(t *testing.T) {
	w := newWorld(t)
	cluster, err := w.InstallAWS(w.ctx, lab.AWSOptions{Unlabelled: true})
	require.NoError(t, err)
	kubeconfig, err := os.ReadFile(w.Spoke.OperatorKubeconfig)
	require.NoError(t, err)
	example, err := fs.ReadFile(checkout(), "config/examples/cluster/cluster.yaml")
	require.NoError(t, err)
	filled := filepath.Join(t.TempDir(), "cluster.yaml")
	require.NoError(t, os.WriteFile(filled, []byte(strings.NewReplacer(
		"KUBECONFIG OF THE CLUSTER", strconv.Quote(string(kubeconfig)), "INFRASTRUCTURE-NAME", cluster.InfraID,
		"ACCESS KEY ID", cluster.AccessKey, "SECRET ACCESS KEY", "secret",
	).Replace(string(example))), 0o600))

	w.kubectl("apply", "-f", filled, "-f", "config/examples/cluster/pool.yaml")
	w.launch(w.deployment)

	pool := &hivev1.MachinePool{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: "prod-worker"}}
	(&workers{AWSCluster: cluster, world: w, pool: pool}).await(3)
	adopted, err := w.Spoke.MachineSets(w.ctx, client.MatchingLabels{"hive.openshift.io/machine-pool": "worker"})
	require.NoError(t, err)
	assert.Len(t, adopted, 3)
}
