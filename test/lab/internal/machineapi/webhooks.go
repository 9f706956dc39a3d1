package machineapi

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"

	"github.com/openshift/machine-api-operator/pkg/webhooks"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Webhooks serves the defaulting and validating webhooks for Machines and MachineSets on loopback.
// It admits everything until Configure, because the real ones need to know the cluster's platform.
type Webhooks struct {
	server   *httptest.Server
	handlers atomic.Pointer[map[string]admission.Handler]
	called   sync.Map
}

// StartWebhooks serves until Close.
func StartWebhooks() *Webhooks {
	w := &Webhooks{}
	w.server = httptest.NewUnstartedServer(http.HandlerFunc(w.serve))
	// A killed API server breaks off its handshakes, which is no news.
	w.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	w.server.StartTLS()
	return w
}

// Close stops serving.
func (w *Webhooks) Close() {
	w.server.Close()
}

func (w *Webhooks) serve(reply http.ResponseWriter, request *http.Request) {
	w.called.Store(request.URL.Path, true)
	var handler admission.Handler = admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Allowed("")
	})
	if handlers := w.handlers.Load(); handlers != nil {
		handler = (*handlers)[request.URL.Path]
	}
	(&admission.Webhook{Handler: handler}).ServeHTTP(reply, request)
}

// Register has the API server call the webhooks. Their failure policy is Fail, where OpenShift's is Ignore,
// so that no test passes because they were out of reach.
func (w *Webhooks) Register(ctx context.Context, spoke client.Client) error {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: w.server.Certificate().Raw})
	local := func(service admissionv1.WebhookClientConfig) admissionv1.WebhookClientConfig {
		return admissionv1.WebhookClientConfig{URL: new(w.server.URL + *service.Service.Path), CABundle: ca}
	}
	mutating := webhooks.NewMachineMutatingWebhookConfiguration()
	for i, hook := range mutating.Webhooks {
		mutating.Webhooks[i].ClientConfig = local(hook.ClientConfig)
		mutating.Webhooks[i].FailurePolicy = new(admissionv1.Fail)
	}
	validating := webhooks.NewMachineValidatingWebhookConfiguration()
	for i, hook := range validating.Webhooks {
		validating.Webhooks[i].ClientConfig = local(hook.ClientConfig)
		validating.Webhooks[i].FailurePolicy = new(admissionv1.Fail)
	}
	return errors.Join(spoke.Create(ctx, mutating), spoke.Create(ctx, validating))
}

// Reached reports whether the API server has yet called both of the MachineSet webhooks.
func (w *Webhooks) Reached() bool {
	_, defaulted := w.called.Load(webhooks.DefaultMachineSetMutatingHookPath)
	_, validated := w.called.Load(webhooks.DefaultMachineSetValidatingHookPath)
	return defaulted && validated
}

// Configure turns the real webhooks on. The spoke must have its Infrastructure and DNS objects.
func (w *Webhooks) Configure(spoke client.Client, kubeconfigPath string) error {
	gates, err := featureGates()
	if err != nil {
		return err
	}
	return withKubeconfig(kubeconfigPath, func() error {
		handlers := map[string]admission.Handler{}
		var errs [4]error
		handlers[webhooks.DefaultMachineMutatingHookPath], errs[0] = webhooks.NewMachineDefaulter()
		handlers[webhooks.DefaultMachineValidatingHookPath], errs[1] = webhooks.NewMachineValidator(spoke, gates)
		handlers[webhooks.DefaultMachineSetMutatingHookPath], errs[2] = webhooks.NewMachineSetDefaulter()
		handlers[webhooks.DefaultMachineSetValidatingHookPath], errs[3] = webhooks.NewMachineSetValidator(spoke, gates)
		if err := errors.Join(errs[:]...); err != nil {
			return fmt.Errorf("building the Machine API webhooks: %w", err)
		}
		w.handlers.Store(&handlers)
		return nil
	})
}

// Suspend admits everything until resume is called, or until the next Configure.
func (w *Webhooks) Suspend() (resume func()) {
	handlers := w.handlers.Swap(nil)
	return func() { w.handlers.Store(handlers) }
}

// environmentLock is as global as the variable that it guards.
var environmentLock sync.Mutex

// withKubeconfig exists because the webhooks' constructors find their cluster only through the environment.
func withKubeconfig(path string, do func() error) error {
	const variable = clientcmd.RecommendedConfigPathEnvVar
	environmentLock.Lock()
	defer environmentLock.Unlock()
	previous, wasSet := os.LookupEnv(variable)
	if err := os.Setenv(variable, path); err != nil {
		return err
	}
	err := do()
	if wasSet {
		return errors.Join(err, os.Setenv(variable, previous))
	}
	return errors.Join(err, os.Unsetenv(variable))
}
