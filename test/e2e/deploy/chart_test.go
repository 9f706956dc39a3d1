package deploy_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"
)

const twoShards = `--set-json=controller.shards=[{"name":"default","selector":"poolkeeper.io/shard!=b"},{"name":"b",` +
	`"selector":"poolkeeper.io/shard=b"}]`

func TestChartAndKustomizeGiveTheSameObjects(t *testing.T) {
	t.Parallel()
	const reporterOnly = "--set=controller.enabled=false,reporter.enabled=true"
	for name, tc := range map[string]struct{ kustomizations, values []string }{
		"with Hive":  {[]string{withHive}, nil},
		"standalone": {[]string{standalone}, []string{"--set=crds.hive=true"}},
		"shards":     {[]string{shards}, []string{twoShards}},
		"monitoring": {[]string{withHive, "config/monitoring"}, []string{"--set=monitoring.enabled=true"}},
		"gate": {
			[]string{"config/crd/readiness", "config/gate"},
			[]string{
				"--namespace=poolkeeper-gate", "--set=controller.enabled=false,gate.enabled=true,crds.readiness=true",
			},
		},
		"reporter": {[]string{"config/reporter"}, []string{reporterOnly}},
		"host network": {[]string{"config/examples/reporter-host-network"}, []string{
			reporterOnly, "--set=reporter.hostNetwork=true",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			want, got := kustomize(t, tc.kustomizations...), render(t, tc.values...)
			// Helm makes the release's namespace itself.
			delete(want, "Namespace/poolkeeper")
			delete(want, "Namespace/poolkeeper-gate")
			require.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
			for key := range want {
				assert.Equal(t, withoutKeepPolicy(t, want[key]), withoutKeepPolicy(t, got[key]), key)
			}
		})
	}
}

func withoutKeepPolicy(t *testing.T, object *unstructured.Unstructured) string {
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "helm.sh/resource-policy")
	text, err := yaml.Marshal(object.Object)
	require.NoError(t, err)
	return string(text)
}

func TestOthersCRDsComeOnlyWhenAskedForAndArgoCDDeletesNone(t *testing.T) {
	t.Parallel()
	const own = "CustomResourceDefinition/rolloutpolicies.poolkeeper.io"
	all := render(t, "--include-crds", openShiftValues, "--set=gate.enabled=true,reporter.enabled=true",
		"--set=rolloutPolicy.settle=1m")
	kept := render(t, "--set=controller.enabled=false,crds.hive=true,crds.readiness=true")
	assert.NotContains(t, kept, own, "a release without the controller leaves it to the one with")
	assert.NotContains(t, render(t, "--set=crds.policy=false"), own)
	assert.Contains(t, render(t, "--set=crds.policy=null"), own, "as with the values of an earlier release")
	for _, key := range []string{own, "RolloutPolicy/default"} {
		require.Contains(t, all, key)
		kept[key] = all[key]
		delete(all, key)
	}
	for key := range all {
		assert.NotRegexp(t, "CustomResourceDefinition|poolkeeper-machinepools", key)
	}
	require.Contains(t, kept, "ValidatingAdmissionPolicyBinding/poolkeeper-machinepools")
	for key, object := range kept {
		assert.Equal(t, "Prune=false,Delete=false", object.GetAnnotations()["argocd.argoproj.io/sync-options"], key)
		assert.Equal(t, "keep", object.GetAnnotations()["helm.sh/resource-policy"], key)
	}
}

func TestChartRefusesAMisspeltKeyAtAnyDepth(t *testing.T) {
	t.Parallel()
	misspelt := map[string]string{
		"image.tga": "tga",
		"controller.settings.protect-last-worker":              "protect-last-worker",
		"gate.settings.alongside-hive":                         "alongside-hive",
		"controller.resources.requests.memroy":                 "memroy",
		"controller.env[0].valueFrom.secretKeyRef.nam":         "nam",
		"controller.volumes[0].secret.secretname":              "secretname",
		"controller.volumeMounts[0].mountpath":                 "mountpath",
		"gate.tolerations[0].efect":                            "efect",
		"networkPolicy.metricsFrom[0].podSelector.matchLables": "matchLables",
		"networkPolicy.egress[0].ports[0].prot":                "prot",
		"rolloutPolicy.stages[0].approvel":                     "approvel",
	}
	var values []string
	for path := range misspelt {
		values = append(values, "--set="+path+"=x")
	}
	_, err := tryRender(t, values...)
	require.Error(t, err)
	// The first line repeats the command.
	_, said, _ := strings.Cut(err.Error(), "\n")
	for _, key := range misspelt {
		assert.Regexp(t, `\b`+key+`\b`, said)
	}
}

func TestFreeFormValuesStayFree(t *testing.T) {
	t.Parallel()
	pod := controllerPod(t, "--set=global.any.thing=1,controller.nodeSelector.any=a,controller.podAnnotations.any=a",
		`--set=controller.resources.limits.example\.com/device=1`,
		`--set-json=controller.volumes=[{"name":"a","csi":{"driver":"b","volumeAttributes":{"any":"c"}}}]`,
		`--set-json=controller.env=[{"name":"A","valueFrom":{"secretKeyRef":{"name":"b","key":"c"}}}]`)
	assert.Equal(t, "a", pod.NodeSelector["any"])
	assert.Equal(t, "c", pod.Volumes[0].CSI.VolumeAttributes["any"])
}

func TestOnlyTheUserTurnsOffTheLastWorkersGuard(t *testing.T) {
	t.Parallel()
	assert.NotContains(t, strings.Join(controllerPod(t, openShiftValues).Containers[0].Args, " "),
		"protect-last-workers")
	pod := controllerPod(t, "--set=controller.settings.protect-last-workers=false")
	assert.Contains(t, pod.Containers[0].Args, "--protect-last-workers=false")
}

func TestOpenShiftGitOpsGetsRightsInEachNamespace(t *testing.T) {
	t.Parallel()
	const label = "argocd.argoproj.io/managed-by"
	text, err := os.ReadFile(filepath.Join(root, "config/examples/argocd/application.yaml"))
	require.NoError(t, err)
	application := parse(t, string(text))["Application/poolkeeper"]
	manager, _, err := unstructured.NestedString(application.Object,
		"spec", "syncPolicy", "managedNamespaceMetadata", "labels", label)
	require.NoError(t, err)
	assert.Equal(t, application.GetNamespace(), manager)

	all := render(t, "--set=reporter.enabled=true", `--set-json=reporter.namespaceLabels={"`+label+`":"gitops"}`)
	assert.Equal(t, "gitops", all["Namespace/poolkeeper-reporter"].GetLabels()[label])
}

func TestChartNamesAMistakeInItsValues(t *testing.T) {
	t.Parallel()
	for values, refusal := range map[string]string{
		"--set=controler.replicas=1":                               "controler",
		"--set=controller.clusters=many":                           "clusters",
		"--set=image.repository=mirror:5000/poolkeeper:v1":         "repository",
		"--set=controller.resources.limits.memory=2G":              "memory",
		"--set=controller.settings.shard-selector=a":               "set controller.shards",
		"--set=gate.settings.leader-elect=false":                   "leader-elect does not go in settings",
		"--set=metrics.openshiftServingCert=true":                  "need metrics.secure",
		"--set=trustedCA.openshift=true,trustedCA.configMap=ca":    "not both",
		`--set-json=controller.shards=[{"name":"a"},{"name":"b"}]`: "a needs a selector",
		strings.Replace(twoShards, "!=", "=",
			1): "b has the name or the selector of another",
		"--set=crds.hive=true --api-versions=hive.openshift.io/v1/HiveConfig": "for a hub without Hive",
	} {
		_, err := tryRender(t, strings.Fields(values)...)
		require.Error(t, err, values)
		// The first line repeats the command.
		_, said, _ := strings.Cut(err.Error(), "\n")
		assert.Contains(t, said, refusal, values)
	}
}

func controllerPod(t *testing.T, values ...string) corev1.PodSpec {
	t.Helper()
	return typed[appsv1.Deployment](t, render(t, values...), "Deployment/poolkeeper").Spec.Template.Spec
}

func environmentOf(container corev1.Container) map[string]string {
	variables := map[string]string{}
	for _, variable := range container.Env {
		variables[variable.Name] = variable.Value
	}
	return variables
}

// volumeAt returns the volume that the pod's container has at a path.
func volumeAt(t *testing.T, pod corev1.PodSpec, path string) corev1.Volume {
	t.Helper()
	for _, mount := range pod.Containers[0].VolumeMounts {
		for _, volume := range pod.Volumes {
			if mount.MountPath == path && mount.Name == volume.Name {
				return volume
			}
		}
	}
	require.FailNow(t, "nothing is mounted at "+path)
	return corev1.Volume{}
}

func TestMemoryFollowsTheFleet(t *testing.T) {
	t.Parallel()
	for values, want := range map[string][]string{
		"controller.clusters=50":   {"120Mi", "512Mi"},
		"controller.clusters=2000": {"900Mi", "1224Mi"},
		"controller.shards[0].name=default,controller.shards[0].clusters=500": {"300Mi", "624Mi"},
		"controller.resources.limits.memory=2Gi":                              {"500Mi", "2Gi"},
		"controller.resources.limits.memory=256Mi":                            {"256Mi", "256Mi"},
	} {
		given := controllerPod(t, "--set="+values).Containers[0].Resources
		assert.Equal(t, want, []string{given.Requests.Memory().String(), given.Limits.Memory().String()}, values)
	}
}

func TestSettingsProxyAndTrustedCAReachThePod(t *testing.T) {
	t.Parallel()
	values := filepath.Join(t.TempDir(), "values.yaml")
	require.NoError(t, os.WriteFile(values, []byte(`
controller:
  settings: {max-spoke-memory: 268435456, alongside-hive: true, config: "/a: b #c"}
proxy: {httpsProxy: "http://proxy.test:3128", noProxy: ".svc,10.0.0.0/8"}
trustedCA: {configMap: corporate}
`), 0o600))
	pod := controllerPod(t, "--values="+values)
	assert.Equal(t, []string{
		"run", "--leader-elect", "--alongside-hive=true", "--config=/a: b #c", "--max-spoke-memory=268435456",
	}, pod.Containers[0].Args)
	environment := environmentOf(pod.Containers[0])
	assert.Equal(t, "http://proxy.test:3128", environment["HTTPS_PROXY"])
	assert.Equal(t, "$(KUBERNETES_SERVICE_HOST),.svc,10.0.0.0/8", environment["NO_PROXY"])
	assert.Equal(t, "corporate", volumeAt(t, pod, environment["SSL_CERT_DIR"]).ConfigMap.Name)

	all := render(t, openShiftValues)
	pod = typed[appsv1.Deployment](t, all, "Deployment/poolkeeper").Spec.Template.Spec
	name := volumeAt(t, pod, environmentOf(pod.Containers[0])["SSL_CERT_DIR"]).ConfigMap.Name
	assert.Equal(t, "true", typed[corev1.ConfigMap](t, all, "ConfigMap/"+name).
		Labels["config.openshift.io/inject-trusted-cabundle"])
}

func TestNetworkPolicyLetsInOnlyScrapes(t *testing.T) {
	t.Parallel()
	all := render(t, openShiftValues, twoShards, "--set=gate.enabled=true")
	for deployment, name := range map[string]string{
		"poolkeeper": "poolkeeper", "poolkeeper-b": "poolkeeper", "poolkeeper-gate": "poolkeeper-gate",
	} {
		pod := typed[appsv1.Deployment](t, all, "Deployment/"+deployment).Spec.Template
		policy := typed[networkingv1.NetworkPolicy](t, all, "NetworkPolicy/"+name).Spec
		assert.True(t, labels.SelectorFromSet(policy.PodSelector.MatchLabels).Matches(labels.Set(pod.Labels)),
			deployment)
		assert.Equal(t, []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}, policy.PolicyTypes)
		require.Len(t, policy.Ingress, 1)
		assert.NotEmpty(t, policy.Ingress[0].From)
		require.Len(t, policy.Ingress[0].Ports, 1)
		assert.Equal(t, pod.Spec.Containers[0].Ports[0].ContainerPort, policy.Ingress[0].Ports[0].Port.IntVal)
	}

	all = render(t, openShiftValues, `--set-json=networkPolicy.metricsFrom=[]`,
		`--set-json=networkPolicy.egress=[{"ports":[{"port":443}]}]`)
	policy := typed[networkingv1.NetworkPolicy](t, all, "NetworkPolicy/poolkeeper").Spec
	assert.Empty(t, policy.Ingress)
	assert.Contains(t, policy.PolicyTypes, networkingv1.PolicyTypeEgress)
}

func TestPackagedChartStandsAloneAndHasTheReleasesDefaults(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	_, err := tryRun(t, append(os.Environ(), "IMAGE_REPOSITORY=mirror/poolkeeper",
		"RUNBOOK_BASE=https://docs.test/v1.2.3/"), "hack/chart.sh", "v1.2.3", dist)
	require.NoError(t, err)
	out, err := tryHelm(t, os.DevNull, "template", filepath.Join(dist, "poolkeeper-1.2.3.tgz"),
		"--set=crds.hive=true,monitoring.enabled=true")
	require.NoError(t, err)
	for _, want := range []string{
		"mirror/poolkeeper:v1.2.3", "runbook_url: https://docs.test/v1.2.3/troubleshooting.md#",
		"name: machinepools.hive.openshift.io",
	} {
		assert.True(t, strings.Contains(out, want), want)
	}
}
