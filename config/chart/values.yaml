# The defaults give what config/overlays/with-hive does. values-openshift.yaml adds monitoring and a NetworkPolicy.

image:
  repository: poolkeeper
  # By default the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  # Names of Secrets, in each namespace that has pods.
  pullSecrets: []

# CRDs and their admission rules stay when the release is uninstalled, or when their value is turned off again.
crds:
  # MachinePool and ClusterDeployment, with their admission rules. Only for a hub without Hive.
  hive: false
  # NodeReadinessRule, for the gate. Leave it off to keep node-readiness-controller's.
  readiness: false
  # RolloutPolicy, with the controller. Turn it off only if you install config/crd/policy in another way.
  policy: true

# The spec of the hub's RolloutPolicy (docs/reference.md#rolloutpolicy). Like a CRD, it stays until you delete it yourself.
# Leave `paused` to `poolkeeper rollout pause`, which the next upgrade or sync would otherwise undo.
#   stages:
#     - {name: canary, clusterSelector: {matchLabels: {env: dev}}, soak: 1h}
#     - {name: production, maxConcurrency: 10%, approval: Manual}
rolloutPolicy: {}

# On a hub with Hive, from Kubernetes 1.30: an admission policy that refuses to replace Hive's CRDs with poolkeeper's.
protectHiveCRDs: false

# `poolkeeper run`, on the hub.
controller:
  enabled: true
  # For each shard.
  replicas: 2
  # How many clusters of about 30 Nodes a shard has. Its memory request and limit follow from this.
  clusters: 1000
  # Laid over the computed resources.
  resources: {}
  # A Deployment for each. Every cluster must match exactly one selector. A shard may have its own `clusters`.
  #   - {name: default, selector: "poolkeeper.io/shard!=b"}
  #   - {name: b, selector: "poolkeeper.io/shard=b", clusters: 200}
  shards:
    - name: default
  # Series for each pool, so that alerts name it.
  poolMetrics: false
  # Flags by name, such as {registration-grace: 20m, alongside-hive: true}. `poolkeeper help run` lists them.
  settings: {}
  env: []
  # Such as the role for the pod's own AWS identity.
  serviceAccountAnnotations: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  volumes: []
  volumeMounts: []

# How the controller reaches spokes and AWS. The hub's own API server is added to noProxy.
proxy:
  httpProxy: ""
  httpsProxy: ""
  noProxy: ""

# Certificate authorities that the controller trusts besides the public ones. Choose one source.
trustedCA:
  # Have OpenShift fill a ConfigMap with the cluster's trusted bundle.
  openshift: false
  # A ConfigMap of your own. Each of its keys holds certificates in PEM.
  configMap: ""

# For the controller and the gate.
metrics:
  # TLS, with Kubernetes authentication and authorization. The certificate is self-signed unless one of the next two is set.
  secure: false
  # Have OpenShift's service CA issue the certificate.
  openshiftServingCert: false
  # A Secret of your own with tls.crt, tls.key and ca.crt, valid for poolkeeper-metrics.NAMESPACE.svc
  # or, for the gate, poolkeeper-gate-metrics.NAMESPACE.svc.
  certSecret: ""

# ServiceMonitors and alerts. They need the Prometheus Operator's CRDs, and on OpenShift user workload monitoring.
monitoring:
  enabled: false
  # What your Prometheus selects them by.
  labels: {}
  # Where the docs directory can be read, for the alerts' runbook_url. Until it is a URL, that is a path in the source tree.
  runbookBase: docs
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: true

# For the controller and the gate. It lets in nothing but scrapes; the kubelet's probes always pass.
networkPolicy:
  enabled: false
  metricsFrom:
    - namespaceSelector:
        matchExpressions:
          - key: kubernetes.io/metadata.name
            operator: In
            values: [openshift-user-workload-monitoring, monitoring]
  # Empty allows all. Rules must cover DNS and the API server, and for the controller every spoke and AWS, or the proxy.
  egress: []

# `poolkeeper gate`, in a cluster whose Nodes are gated.
gate:
  enabled: false
  replicas: 2
  settings: {}
  resources:
    requests:
      cpu: 10m
      memory: 96Mi
  nodeSelector: {}
  # It must be able to run on a gated Node, or nothing would open the gate. A toleration cannot name a prefix.
  tolerations:
    - operator: Exists
      effect: NoSchedule

# `poolkeeper report`, on each Node that is gated.
reporter:
  enabled: false
  # It has a namespace of its own, which the chart creates and annotates unless it is the release's.
  namespace: poolkeeper-reporter
  # For that namespace. OpenShift GitOps needs {argocd.argoproj.io/managed-by: openshift-gitops}.
  namespaceLabels: {}
  conditionType: example.com/StorageReady
  # On IPv6, put brackets around the address.
  checkEndpoint: http://$(HOST_IP):9808/healthz
  checkInterval: 10s
  env: []
  # For a network agent, or one on the host's loopback. It makes the namespace privileged, and grants the SCC hostnetwork-v2.
  hostNetwork: false
  # Empty means every worker.
  nodeSelector: {}
  resources:
    requests:
      cpu: 1m
      memory: 32Mi
