apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata:
  annotations:
    hive.openshift.io/override-machinepool-platform: "true"
    poolkeeper.io/avoid-zones: us-west-2a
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
    aws:
      rootVolume:
        size: 120
        type: gp3
      type: m6i.xlarge
      zones:
      - us-west-2a
      - us-west-2b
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
    message: 'Waiting to shrink released-q4w8z-worker-us-west-2a (1 to 0), because
      the pool needs 2 ready Machines and has 2. Not yet ready: us-west-2b (1 of 2).
      If a quota keeps new Machines from starting, lower the pool''s size, then raise
      it again.'
    reason: Rebalancing
    status: "True"
    type: Progressing
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: The cluster's MachineSets are as the pool asks.
    reason: SyncSucceeded
    status: "True"
    type: Synced
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: It is known which MachineSets the pool needs.
    reason: MachineSetGenerationSucceeded
    status: "True"
    type: MachineSetsGenerated
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: Each zone has its subnet.
    reason: ValidSubnets
    status: "False"
    type: InvalidSubnets
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: Nothing is known of this condition, or it does not apply to the pool.
    reason: Initialized
    status: Unknown
    type: NoMachinePoolNameLeasesAvailable
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: "1"
    reason: Reconciled
    status: "True"
    type: ObservedGeneration
  controlledByReplica: 0
  machineSets:
  - maxReplicas: 1
    minReplicas: 1
    name: released-q4w8z-worker-us-west-2a
    readyReplicas: 1
    replicas: 1
  - maxReplicas: 2
    minReplicas: 2
    name: released-q4w8z-worker-us-west-2b
    readyReplicas: 1
    replicas: 2
  replicas: 3
