formatVersion: 1
to: poolkeeper
verdict: Problems
summary:
  clusters: 6
  pools: 8
  labelsOnly: 2
  withChanges: 1
  withProblems: 2
  unchecked: 3
pools:
  - namespace: calm
    name: calm-infra
    cluster: calm
    changes: []
    problems: []
    warnings:
      - reason: SubnetARNIgnored
        message: An ARN is ignored.
  - namespace: edge
    name: edge-worker
    cluster: edge
    changes: []
    problems:
      - reason: SubnetMismatch
        message: "MachineSet worker-a is in \e[2Jsubnet-0a."
        remedy: List that subnet.
    warnings: []
  - namespace: far
    name: far-worker
    cluster: far
    changes: []
    problems:
      - reason: SubnetMismatch
        message: "MachineSet worker-a is in \e[2Jsubnet-0a."
        remedy: List that subnet.
    warnings: []
  - namespace: grow
    name: grow-worker
    cluster: grow
    changes:
      - action: Update
        kind: MachineSet
        name: worker-a
        why: it is too small
        edits:
          - field: replicas
            before: "1"
            after: "2"
        machinesDeleted: 0
    problems: []
    warnings: []
unchecked:
  - namespace: night
    name: night
    pools: 2
    inactive: true
    reason: ClusterHibernating
    message: It is hibernating.
    remedy: Wake it.
  - namespace: old
    name: old
    pools: 1
    inactive: false
    reason: InvalidKubeconfig
    message: It names a file.
    remedy: Put the data inline.
hive:
  state: NotStopped
  message: 'Hive''s controller is not at zero replicas: set them in HiveConfig'
nextStep: Settle the problems above, and run this again.
