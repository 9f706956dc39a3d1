# A pool as Hive's controller leaves it. Hive gives the remainders to the first zone listed.
apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata:
  namespace: ${CLUSTER}
  name: ${CLUSTER}-batch
  finalizers: [hive.openshift.io/remotemachineset]
spec:
  name: batch
  clusterDeploymentRef: {name: "${CLUSTER}"}
  autoscaling: {minReplicas: 1, maxReplicas: 7}
  labels: {tier: batch}
  machineLabels: {budget: "12"}
  taints:
    - {key: batch, value: only, effect: NoSchedule}
    - {key: spot, effect: PreferNoSchedule}
  platform:
    aws:
      type: c6i.2xlarge
      zones: [us-west-2b, us-west-2a]
      rootVolume: {type: gp3, size: 200}
      spotMarketOptions: {}
status:
  controlledByReplica: 2
  replicas: 3
  machineSets:
    - {name: "${INFRA}-batch-us-west-2b", replicas: 1, readyReplicas: 1, minReplicas: 1, maxReplicas: 4}
    - {name: "${INFRA}-batch-us-west-2a", replicas: 2, readyReplicas: 2, minReplicas: 0, maxReplicas: 3}
  ownedLabels: [tier]
  ownedMachineLabels: [budget]
  ownedTaints:
    - {key: batch, effect: NoSchedule}
    - {key: spot, effect: PreferNoSchedule}
  conditions:
    - {type: NotEnoughReplicas, status: "False", reason: EnoughReplicas, lastTransitionTime: "2025-03-01T09:00:00Z"}
    - {type: NoMachinePoolNameLeasesAvailable, status: Unknown, reason: Initialized, lastTransitionTime: "2025-03-01T09:00:00Z"}
    - {type: InvalidSubnets, status: "False", reason: ValidSubnets, lastTransitionTime: "2025-03-01T09:00:00Z"}
    - {type: UnsupportedConfiguration, status: "False", reason: ConfigurationSupported, lastTransitionTime: "2025-03-01T09:00:00Z"}
    - {type: MachineSetsGenerated, status: "True", reason: MachineSetGenerationSucceeded, lastTransitionTime: "2025-03-01T09:00:00Z"}
    - {type: Synced, status: "True", reason: SyncSucceeded, lastTransitionTime: "2025-03-01T09:00:00Z"}
