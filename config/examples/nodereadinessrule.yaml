# Keeps Pods off a new worker until its storage agent is up. config/reporter writes the condition.
apiVersion: readiness.node.x-k8s.io/v1alpha1
kind: NodeReadinessRule
metadata:
  name: storage
spec:
  nodeSelector:
    matchLabels:
      node-role.kubernetes.io/worker: ""
  conditions:
    - type: example.com/StorageReady
      requiredStatus: "True"
  taint:
    key: readiness.k8s.io/storage-unavailable
    effect: NoSchedule
  enforcementMode: bootstrap-only
  # A running Node that lacks the condition would be tainted too. Read status.dryRunResults, then set this to false.
  dryRun: true
