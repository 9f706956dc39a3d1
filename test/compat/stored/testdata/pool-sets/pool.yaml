apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata:
  annotations:
    hive.openshift.io/override-machinepool-platform: "true"
    poolkeeper.io/max-surge: "1"
  finalizers:
  - hive.openshift.io/remotemachineset
  name: released-worker
  namespace: released
spec:
  clusterDeploymentRef:
    name: released
  name: worker
  platform:
    openstack:
      flavor: cores-4
  replicas: 2
status:
  conditions:
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: The cluster's API server answers, and is being watched.
    reason: Connected
    status: "True"
    type: ClusterReachable
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: The configuration is supported.
    reason: ConfigurationSupported
    status: "False"
    type: UnsupportedConfiguration
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: Nothing is known of this condition, or it does not apply to the pool.
    reason: Initialized
    status: Unknown
    type: NotEnoughReplicas
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: It is known which MachineSets the pool needs.
    reason: MachineSetGenerationSucceeded
    status: "True"
    type: MachineSetsGenerated
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: The cluster's MachineSets are as the pool asks.
    reason: SyncSucceeded
    status: "True"
    type: Synced
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: The pool's sets and Machines are of the kind that it describes.
    reason: UpToDate
    status: "True"
    type: UpToDate
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: The pool has the 2 ready Machines that it wants.
    reason: NodesReady
    status: "True"
    type: Ready
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: No Machine is awaited.
    reason: Steady
    status: "False"
    type: Progressing
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: "1"
    reason: Reconciled
    status: "True"
    type: ObservedGeneration
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: Nothing is known of this condition, or it does not apply to the pool.
    reason: Initialized
    status: Unknown
    type: InvalidSubnets
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: Nothing is known of this condition, or it does not apply to the pool.
    reason: Initialized
    status: Unknown
    type: NoMachinePoolNameLeasesAvailable
  controlledByReplica: 0
  machineSets:
  - maxReplicas: 1
    minReplicas: 1
    name: released-q4w8z-worker-0
    readyReplicas: 1
    replicas: 1
  - maxReplicas: 1
    minReplicas: 1
    name: released-q4w8z-worker-1
    readyReplicas: 1
    replicas: 1
  replicas: 2
