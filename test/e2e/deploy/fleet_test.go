package deploy_test

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	readinessv1alpha1 "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

//go:generate sh -c "cd ../../.. && hack/syncset.sh config/crd/readiness config/gate config/examples/nodereadinessrule.yaml >config/examples/fleet-gates/selectorsyncset.yaml"

func readYAML[T any](t *testing.T, name string) (value T) {
	t.Helper()
	text, err := fs.ReadFile(checkout(), name)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &value))
	return value
}

func TestSelectorSyncSetDeliversAGateThatReleasesANodeRegisteredWithTheTaint(t *testing.T) {
	w := newWorld(t)
	syncSet := readYAML[struct {
		Spec struct{ Resources []*unstructured.Unstructured }
	}](t, "config/examples/fleet-gates/selectorsyncset.yaml")
	kubelet := readYAML[struct {
		Spec struct {
			KubeletConfig struct{ RegisterWithTaints []corev1.Taint }
		}
	}](t, "config/examples/fleet-gates/kubeletconfig.yaml")
	taints := kubelet.Spec.KubeletConfig.RegisterWithTaints
	require.NotEmpty(t, taints)

	// Like Hive, apply them in order, and try again while a CRD is not served.
	delivered := objects{}
	for _, object := range syncSet.Spec.Resources {
		delivered[object.GetKind()+"/"+object.GetName()] = object
		lab.Eventually(t, func(t *assert.CollectT) {
			assert.NoError(t, client.IgnoreAlreadyExists(w.Spoke.Client.Create(w.ctx, object.DeepCopy())))
		})
	}
	require.Contains(t, delivered, "CustomResourceDefinition/nodereadinessrules.readiness.node.x-k8s.io")
	gate := typed[appsv1.Deployment](t, delivered, "Deployment/poolkeeper-gate")
	kubeconfig, err := w.Spoke.ServiceAccountKubeconfig(w.ctx, gate.Namespace,
		gate.Spec.Template.Spec.ServiceAccountName)
	require.NoError(t, err)
	_, err = w.Launch(w.ctx, lab.Command{Args: gate.Spec.Template.Spec.Containers[0].Args, Kubeconfig: kubeconfig})
	require.NoError(t, err)

	rule := typed[readinessv1alpha1.NodeReadinessRule](t, delivered, "NodeReadinessRule/storage")
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: "new", Labels: rule.Spec.NodeSelector.MatchLabels,
	}, Spec: corev1.NodeSpec{Taints: taints}}
	require.NoError(t, w.Spoke.Client.Create(w.ctx, node))
	_, err = w.Spoke.Kubectl(w.ctx, "patch", "nodereadinessrule", rule.Name, "--type=merge",
		`-p={"spec":{"dryRun":false}}`)
	require.NoError(t, err)
	require.NoError(t, w.Spoke.SetNodeCondition(w.ctx, node.Name, rule.Spec.Conditions[0].Type, corev1.ConditionTrue))
	lab.Eventually(t, func(t *assert.CollectT) {
		var stored corev1.Node
		require.NoError(t, w.Spoke.Client.Get(w.ctx, client.ObjectKeyFromObject(node), &stored))
		assert.Empty(t, stored.Spec.Taints)
	})
}
