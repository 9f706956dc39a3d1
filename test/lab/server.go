package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	readinessv1alpha1 "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab/internal/reaper"
)

// Server is one cluster's etcd and kube-apiserver, with RBAC on and none of Kubernetes' controllers.
type Server struct {
	// Client, Config and the file Kubeconfig act as the administrator, whose requests are not recorded.
	// Client has no cache.
	Client     client.WithWatch
	Config     *rest.Config
	Kubeconfig string
	// OperatorKubeconfig is a file for poolkeeper, with the same rights. Requests shows what is done with it.
	OperatorKubeconfig string

	checkout  checkout
	dir       string
	token     string
	apiServer *envtest.APIServer
	process   reaper.Program
	stopped   bool
	audit     auditLog
}

func (l *Lab) startServer(ctx context.Context, name string) (*Server, error) {
	dir, err := os.MkdirTemp(l.reaper.Dir, name+"-")
	if err != nil {
		return nil, err
	}
	s := &Server{
		checkout: l.checkout, dir: dir, token: rand.Text(), audit: auditLog{path: filepath.Join(dir, "audit.log")},
	}
	env, err := s.environment(l.reaper, l.options)
	if err != nil {
		return nil, err
	}
	// envtest's start takes no context. If it is abandoned, the reaper ends what it started.
	started := make(chan error, 1)
	go func() {
		_, err := env.Start()
		// envtest also makes webhook certificates, outside the reaper's directory. The lab has its own.
		started <- errors.Join(err, env.WebhookInstallOptions.Cleanup())
	}()
	select {
	case err = <-started:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the %s: %w\n%s", name, err, s.logTail())
	}
	return s, s.connect(env)
}

func (s *Server) environment(r *reaper.Reaper, options Options) (*envtest.Environment, error) {
	// The servers' heaps are small, and collecting them at the default pace takes much of their CPU time.
	tuning := []string{"GOGC=400", "GOMAXPROCS=1"}
	if options.AllCores {
		tuning = nil
	}
	etcd, etcdErr := r.Guard(filepath.Join(s.checkout.serverBinaries, "etcd"), tuning...)
	apiServer, apiServerErr := r.Guard(filepath.Join(s.checkout.serverBinaries, "kube-apiserver"), tuning...)
	tokens, tokensErr := s.writeFile("tokens-*.csv", []byte(s.token+",admin,admin,system:masters\n"))
	policy, policyErr := s.writeFile("audit-policy-*.yaml", []byte(auditPolicy))
	// The file stays open for as long as the API server may be started again.
	log, logErr := os.Create(filepath.Join(s.dir, "servers.log"))
	if err := errors.Join(etcdErr, apiServerErr, tokensErr, policyErr, logErr); err != nil {
		return nil, err
	}
	s.process = apiServer
	s.apiServer = &envtest.APIServer{Path: string(apiServer), CertDir: s.dir, Out: log, Err: log}
	s.apiServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("enable-priority-and-fairness", "false").
		Set("token-auth-file", tokens).
		// No controller would lift the not-ready taint that this plugin puts on every new Node.
		Append("disable-admission-plugins", "TaintNodesByCondition").
		Set("audit-policy-file", policy).
		Set("audit-log-path", s.audit.path).
		Set("audit-log-maxsize", "100000")
	store := &envtest.Etcd{Path: string(etcd), DataDir: filepath.Join(s.dir, "etcd"), Out: log, Err: log}
	// etcd is never started again, so its file need not keep up.
	store.Configure().Set("backend-batch-interval", "10s")
	return &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: s.apiServer, Etcd: store},
		Scheme:                   runtime.NewScheme(),
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience,
	}, nil
}

func (s *Server) connect(env *envtest.Environment) error {
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, hivev1.AddToScheme, readinessv1alpha1.AddToScheme,
		machinev1.Install, configv1.Install, autoscalingv1.SchemeBuilder.AddToScheme,
		autoscalingv1beta1.SchemeBuilder.AddToScheme, policyv1.AddToScheme,
	)
	err := types.AddToScheme(scheme)
	if err != nil {
		return err
	}
	// The API server would verify a client certificate anew for each request.
	s.Config = rest.AnonymousClientConfig(env.Config)
	s.Config.BearerToken = s.token
	if s.Client, err = client.NewWithWatch(s.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	if s.Kubeconfig, err = s.writeFile("admin-*.kubeconfig", env.KubeConfig); err != nil {
		return err
	}
	operator, err := env.AddUser(envtest.User{Name: "poolkeeper", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		return err
	}
	kubeconfig, err := operator.KubeConfig()
	if err != nil {
		return err
	}
	s.OperatorKubeconfig, err = s.writeFile("operator-*.kubeconfig", kubeconfig)
	return err
}

// InstallCRDs installs the CRDs in files or directories, relative to the checkout's root,
// and waits until they are served.
func (s *Server) InstallCRDs(paths ...string) error {
	options := envtest.CRDInstallOptions{Scheme: s.Client.Scheme(), ErrorIfPathMissing: true, MaxTime: patience}
	for _, path := range paths {
		options.Paths = append(options.Paths, s.checkout.path(path))
	}
	_, err := envtest.InstallCRDs(s.Config, options)
	return err
}

// EnsureNamespace creates the namespace unless it is there. The lab never deletes one.
func (s *Server) EnsureNamespace(ctx context.Context, name string) error {
	return client.IgnoreAlreadyExists(
		s.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

// Stop kills the API server, so that connections to it are refused. Its data stays.
func (s *Server) Stop() error {
	if s.stopped {
		return nil
	}
	// A graceful stop would wait a minute for open watches.
	if err := s.process.Signal(syscall.SIGKILL); err != nil {
		return err
	}
	s.stopped = true
	s.process.Forget()
	// envtest waits for the exit. It also signals the process, which may be gone by now.
	if err := s.apiServer.Stop(); err != nil && !errors.Is(err, os.ErrProcessDone) && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// Hang suspends the API server, so that connections stay open and get no answer.
func (s *Server) Hang() error {
	return s.process.Signal(syscall.SIGSTOP)
}

func (s *Server) wake() error {
	return s.process.Signal(syscall.SIGCONT)
}

// Resume undoes Stop or Hang, and waits until the API server is ready at the same address.
func (s *Server) Resume(ctx context.Context) error {
	if err := s.wake(); err != nil {
		return err
	}
	if s.stopped {
		if err := s.apiServer.Start(); err != nil {
			return fmt.Errorf("starting the API server again: %w\n%s", err, s.logTail())
		}
		s.stopped = false
	}
	api, err := discovery.NewDiscoveryClientForConfig(s.Config)
	if err != nil {
		return err
	}
	return Await(ctx, func(ctx context.Context) error {
		return api.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

func (s *Server) reset(ctx context.Context) error {
	if err := s.Resume(ctx); err != nil {
		return err
	}
	return errors.Join(s.wipe(ctx), s.ForgetRequests())
}

// writeFile returns the path of a new private file, named by an os.CreateTemp pattern.
func (s *Server) writeFile(pattern string, content []byte) (string, error) {
	file, err := os.CreateTemp(s.dir, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}

func (s *Server) logTail() string {
	const length = 2000
	log := readLog(filepath.Join(s.dir, "servers.log"))
	return log[max(0, len(log)-length):]
}

// readLog never fails, as logs are read in order to explain another failure.
func readLog(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
