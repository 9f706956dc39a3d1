package operator

import (
	"errors"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"poolkeeper.io/poolkeeper/pkg/settings"
	"poolkeeper.io/poolkeeper/pkg/util/kubeclient"
)

const (
	probeAddressFlag   = "health-probe-bind-address"
	metricsAddressFlag = "metrics-bind-address"
	pprofAddressFlag   = "pprof-bind-address"
)

// commonFlags are the settings of every long-running command.
type commonFlags struct {
	kubeconfig     string
	probeAddress   string
	metricsAddress string
	metricsSecure  bool
	metricsCertDir string
	pprofAddress   string
	pollInterval   time.Duration
	loader         *settings.Loader

	// These are final only once the loader awaits nothing.
	log      logFlags
	election electionFlags
}

func addFlags(flags *pflag.FlagSet) *commonFlags {
	f := &commonFlags{loader: settings.NewLoader(flags)}

	flags.StringVar(&f.kubeconfig, "kubeconfig", "", kubeclient.Usage)
	flags.StringVar(&f.probeAddress, probeAddressFlag, ":8081", "`address` of /healthz and /readyz; 0 is off")
	flags.StringVar(&f.metricsAddress, metricsAddressFlag, ":8080", "`address` of /metrics; 0 is off")
	flags.BoolVar(&f.metricsSecure, "metrics-secure", false,
		"serve /metrics over TLS, and only to Kubernetes identities that may get it")
	flags.StringVar(&f.metricsCertDir, "metrics-cert-dir", "",
		"`folder` with tls.crt and tls.key for --metrics-secure, which may be rotated; "+
			"else the certificate is self-signed")
	flags.StringVar(&f.pprofAddress, pprofAddressFlag, "", "`address` of /debug/pprof/; off unless set")
	flags.Var(settings.PositiveDuration(&f.pollInterval, 5*time.Second), "config-poll-interval",
		"how often to look for what start-up awaits")
	settings.CommandLineOnly(flags, "kubeconfig", probeAddressFlag, metricsAddressFlag,
		pprofAddressFlag, "config-poll-interval",
		"metrics-secure", "metrics-cert-dir")

	flags.Var(settings.OneOf(&f.log.level, "info", "debug", "info", "warn", "error"), "log-level",
		"debug, info, warn or error")
	flags.Var(settings.OneOf(&f.log.format, "text", "text", "json"), "log-format", "text or json")

	e := &f.election
	flags.BoolVar(&e.enabled, "leader-elect", false,
		"work only while holding a Lease, so that several replicas can run")
	flags.Var(settings.Parsed(&e.namespace, "", "string", parseNamespace), "leader-election-namespace",
		"`namespace` of the Lease; else that of the pod or the kubeconfig's context. "+
			"Without it, a process outside a pod looks for another's Lease in all namespaces")
	flags.Var(settings.PositiveDuration(&e.leaseDuration, 15*time.Second), "leader-elect-lease-duration",
		"how long a standby waits for a silent leader, in whole seconds")
	flags.Var(settings.PositiveDuration(&e.renewDeadline, 10*time.Second), "leader-elect-renew-deadline",
		"how long the leader tries to renew the Lease before it stops work")
	flags.Var(settings.PositiveDuration(&e.retryPeriod, 2*time.Second), "leader-elect-retry-period",
		"the pause between attempts to take or renew the Lease")
	return f
}

func parseNamespace(text string) (string, error) {
	if text != "" && len(validation.IsDNS1123Label(text)) > 0 {
		return "", errors.New("must be the name of a namespace: up to 63 lower-case letters, digits and dashes")
	}
	return text, nil
}
