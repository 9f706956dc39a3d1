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
    message: 'The pool has 2 outdated Machines. The rollout is halted until the pool
      is edited, because the autoscaler shrank the set during a step, as it does when
      a replacement fails: released-q4w8z-worker-us-west-2a went from 2 replicas to
      1. Remove the cause; to try again, set poolkeeper.io/max-surge to 0 and back.'
    reason: MachinesOutdated
    status: "False"
    type: UpToDate
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: The pool has the 2 ready Machines that it wants.
    reason: NodesReady
    status: "True"
    type: Ready
  - lastProbeTime: "${TIME}"
    lastTransitionTime: "${TIME}"
    message: '0 of 2 replaced. The rollout is halted until the pool is edited, because
      the autoscaler shrank the set during a step, as it does when a replacement fails:
      released-q4w8z-worker-us-west-2a went from 2 replicas to 1. Remove the cause;
      to try again, set poolkeeper.io/max-surge to 0 and back.'
    reason: RolloutHalted
    status: "False"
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
    message: "2"
    reason: Reconciled
    status: "True"
    type: ObservedGeneration
  controlledByReplica: 0
  machineSets:
  - maxReplicas: 4
    minReplicas: 1
    name: released-q4w8z-worker-us-west-2a
    readyReplicas: 2
    replicas: 2
  replicas: 2
