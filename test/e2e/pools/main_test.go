// Package pools_test runs `poolkeeper run` on the lab, as the shipped ServiceAccount, and looks only at what
// a user could see. Names, labels and reasons are spelled out, so that a slip in the product's spelling fails a test.
package pools_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/day0"
)

const (
	poolLabel      = "hive.openshift.io/machine-pool"
	managedLabel   = "hive.openshift.io/managed"
	subnetLabel    = "hive.openshift.io/subnet-id"
	setLabel       = "machine.openshift.io/cluster-api-machineset"
	subnetRef      = "poolkeeper.io/subnet-ref"
	override       = "hive.openshift.io/override-machinepool-platform"
	reconcilePause = "hive.openshift.io/reconcile-pause"
	finalizer      = "hive.openshift.io/remotemachineset"

	synced     = "Synced=True SyncSucceeded"
	nodesReady = "Ready=True NodesReady"
	upToDate   = "UpToDate=True UpToDate"

	// secretPrefix starts every secret value that the lab and these tests make up.
	secretPrefix   = "secret-of-"
	providerSecret = "service-provider"

	// patience bounds each wait. It is generous, because a busy machine is no failure.
	patience = 2 * time.Minute
)

var labs = lab.Labs{Options: lab.Options{NoCRDs: true}, AtOnce: 3, Prepare: deploy}

func TestMain(m *testing.M) { os.Exit(labs.RunTests(m)) }

// deploy applies the shipped manifests.
func deploy(ctx context.Context, l *lab.Lab) error {
	hub := l.Hub
	if _, err := hub.Kubectl(ctx, "apply", "--kustomize=config/overlays/standalone"); err != nil {
		return err
	}
	probe := (&lab.Cluster{Name: "default"}).PoolOn(day0.Platform("ibmcloud", hivev1.IBMCloudFields{}), "probe", 0)
	probe.Spec.Labels = map[string]string{"not a key": ""}
	return lab.Await(ctx, func(ctx context.Context) error {
		if err := hub.Client.Create(ctx, probe.DeepCopy(), client.DryRunAll); !containsAll(fmt.Sprint(err),
			"ValidatingAdmissionPolicy") {
			return errors.Join(errors.New("the admission policy is not in force"), err)
		}
		return nil
	})
}

// world is one test's use of a lab. Its methods fail the test rather than return errors.
type world struct {
	t          *testing.T
	ctx        context.Context
	lab        *lab.Lab
	hub, spoke client.WithWatch
	account    string
	// controllers holds every run of the controller, the latest last.
	controllers []*lab.Process
}

// newWorld makes the test parallel. A test whose subtests call it should call t.Parallel itself.
func newWorld(t *testing.T) *world {
	t.Helper()
	l := labs.Use(t)
	account, err := l.Hub.ServiceAccountKubeconfig(t.Context(), "poolkeeper", "poolkeeper")
	require.NoError(t, err)
	w := &world{
		t: t, ctx: context.WithoutCancel(t.Context()),
		lab: l, hub: l.Hub.Client, spoke: l.Spoke.Client, account: account,
	}
	t.Cleanup(func() {
		w.checkRightsSufficed()
		w.checkNothingLeaked()
	})
	return w
}

// onAWS starts the controller and installs a cluster.
func onAWS(t *testing.T, options lab.AWSOptions) (*world, *lab.AWSCluster) {
	t.Helper()
	w := newWorld(t)
	w.start()
	return w, w.installAWS(options)
}

func inOneZone() lab.AWSOptions { return lab.AWSOptions{Zones: []string{lab.ZoneA}} }

func (w *world) installAWS(options lab.AWSOptions) *lab.AWSCluster {
	w.t.Helper()
	cluster, err := w.lab.InstallAWS(w.ctx, options)
	require.NoError(w.t, err)
	return cluster
}

func (w *world) start(flags ...string) {
	w.t.Helper()
	controller, err := w.lab.Launch(w.ctx, lab.Command{
		Args:       append([]string{"run"}, flags...),
		Kubeconfig: w.account,
		Env:        []string{"HIVE_NS=hive", "HIVE_AWS_SERVICE_PROVIDER_CREDENTIALS_SECRET=" + providerSecret},
	})
	require.NoError(w.t, err)
	w.controllers = append(w.controllers, controller)
}

func (w *world) controller() *lab.Process { return w.controllers[len(w.controllers)-1] }

func (w *world) restart(flags ...string) {
	w.t.Helper()
	w.controller().Kill()
	w.start(flags...)
}

func (w *world) create(on client.Client, objects ...client.Object) {
	w.t.Helper()
	for _, object := range objects {
		require.NoError(w.t, on.Create(w.ctx, object))
	}
}

// tryEdit patches the stored object of that name with what change does to it.
func tryEdit[T client.Object](ctx context.Context, on client.Client, object T, change func(T)) error {
	if err := on.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	patch := client.MergeFrom(object.DeepCopyObject().(T))
	change(object)
	return on.Patch(ctx, object, patch)
}

func deploymentOf(c *lab.Cluster) *hivev1.ClusterDeployment {
	return &hivev1.ClusterDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: c.Name}}
}

func (w *world) editCluster(c *lab.Cluster, change func(*hivev1.ClusterDeployment)) {
	w.t.Helper()
	require.NoError(w.t, tryEdit(w.ctx, w.hub, deploymentOf(c), change))
}

// putSecret creates a Secret on the hub, or replaces its data.
func (w *world) putSecret(namespace, name string, data map[string]string) {
	w.t.Helper()
	require.NoError(w.t, w.lab.Hub.EnsureNamespace(w.ctx, namespace))
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, StringData: data}
	require.NoError(w.t, client.IgnoreAlreadyExists(w.hub.Create(w.ctx, secret.DeepCopy())))
	require.NoError(w.t, w.hub.Update(w.ctx, secret))
}

// putKubeconfig gives a cluster the kubeconfig in a file, with changes to its one cluster and user.
func (w *world) putKubeconfig(
	c *lab.Cluster, path string, changes ...func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo),
) {
	w.t.Helper()
	config, err := clientcmd.LoadFromFile(path)
	require.NoError(w.t, err)
	current := config.Contexts[config.CurrentContext]
	for _, change := range changes {
		change(config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo])
	}
	text, err := clientcmd.Write(*config)
	require.NoError(w.t, err)
	w.putSecret(c.Name, lab.KubeconfigSecret, map[string]string{"kubeconfig": string(text)})
}

func accessKeys(id string) map[string]string {
	return map[string]string{"aws_access_key_id": id, "aws_secret_access_key": secretPrefix + id}
}

// neighbour registers the same spoke again, for a tenant with Secrets of its own. That spares a second API server.
func (w *world) neighbour(of *lab.AWSCluster) *lab.AWSCluster {
	w.t.Helper()
	c, cluster := *of, *of.Cluster
	cluster.Name += "-neighbour"
	c.Cluster, c.AccessKey = &cluster, of.AccessKey+"-NEIGHBOUR"
	w.putSecret(c.Name, lab.AWSSecret, accessKeys(c.AccessKey))
	w.putKubeconfig(c.Cluster, w.lab.Spoke.OperatorKubeconfig)

	original, deployment := deploymentOf(of.Cluster), deploymentOf(c.Cluster)
	require.NoError(w.t, w.hub.Get(w.ctx, client.ObjectKeyFromObject(original), original))
	deployment.Spec = original.Spec
	w.create(w.hub, deployment)
	return &c
}

func (w *world) checkRightsSufficed() {
	requests, err := w.lab.Hub.Requests()
	require.NoError(w.t, err)
	for _, request := range requests {
		assert.NotEqual(w.t, http.StatusForbidden, request.Code, "the shipped RBAC refused %s", request)
	}
}

func (w *world) checkNothingLeaked() {
	var shown []string
	for _, controller := range w.controllers {
		shown = append(shown, controller.Log())
	}
	for _, list := range []client.ObjectList{&hivev1.MachinePoolList{}, &eventsv1.EventList{}} {
		require.NoError(w.t, w.hub.List(w.ctx, list))
		text, err := yaml.Marshal(list)
		require.NoError(w.t, err)
		shown = append(shown, string(text))
	}
	spoke, err := clientcmd.BuildConfigFromFlags("", w.lab.Spoke.OperatorKubeconfig)
	require.NoError(w.t, err)
	for _, secret := range []string{secretPrefix, "PRIVATE KEY", base64.StdEncoding.EncodeToString(spoke.KeyData)} {
		for _, text := range shown {
			assert.NotContains(w.t, text, secret)
		}
	}
}
