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
  autoscaling:
    maxReplicas: 4
    minReplicas: 1
  clusterDeploymentRef:
    name: released
  name: worker
  platform:
    aws:
      rootVolume:
        size: 120
        type: gp3
      type: m7i.xlarge
      zones:
      - us-west-2a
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
    message: The autoscaling range suits the pool's sets.
    reason: EnoughReplicas
    status: "False"
    type: NotEnoughReplicas
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: Each zone has its subnet.
    reason: ValidSubnets
    status: "False"
    type: InvalidSubnets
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
    message: The pool has 1 outdated Machine. They are being replaced.
    reason: MachinesOutdated
    status: "False"
    type: UpToDate
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: The pool has the 1 ready Machine that it wants.
    reason: NodesReady
    status: "True"
    type: Ready
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: Outdated Machines are being replaced. 0 of 1 replaced.
    reason: RollingOut
    status: "True"
    type: Progressing
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: "2"
    reason: Reconciled
    status: "True"
    type: ObservedGeneration
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: Nothing is known of this condition, or it does not apply to the pool.
    reason: Initialized
    status: Unknown
    type: NoMachinePoolNameLeasesAvailable
  controlledByReplica: 0
  machineSets:
  - maxReplicas: 4
    minReplicas: 1
    name: released-q4w8z-worker-us-west-2a
    replicas: 1
  replicas: 1
