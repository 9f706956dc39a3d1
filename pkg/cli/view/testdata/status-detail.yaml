formatVersion: 1
pools:
  - namespace: prod
    name: prod-worker
    cluster: prod
    state: NotReady
    reason: MachineFailed
    message: "What\e[2J happened."
    since: "2026-08-01T11:55:00Z"
    replicas: 3
    readyReplicas: 1
    conditions:
      - type: Ready
        status: "False"
        reason: MachineFailed
        message: "What\e[2J happened."
        since: "2026-08-01T11:55:00Z"
      - type: Synced
        status: "True"
        reason: SyncSucceeded
        message: "What\e[2J happened."
        since: "2026-08-01T11:55:00Z"
      - type: Custom
        status: "True"
        reason: Added
        message: "What\e[2J happened."
        since: "2026-08-01T11:55:00Z"
    sets:
      - name: worker-a
        zone: us-west-2a
        subnet: subnet-0a
        foundBy: subnet.id
        role: Paired
        replicas: 2
        readyReplicas: 1
        autoscaling:
          min: 1
          max: 2
        errorReason: InsufficientResources
        errorMessage: no capacity
        machines:
          ready: 1
          wanted: 2
      - name: worker-b
        subnet: subnet-0b
        foundBy: label
        role: Paired
        replicas: 1
        readyReplicas: 0
        autoscaling:
          min: 1
          max: 2
        machines:
          ready: 0
          wanted: 1
    machines:
      ready: 1
      wanted: 3
    spoke:
      ready:
        type: Ready
        status: "False"
        reason: MachineFailed
        message: 'Failed: a-2 (InsufficientResources: no  capacity). Remove the cause and delete each failed Machine, which its set does not replace: `oc -n openshift-machine-api delete machines.machine.openshift.io NAME` on the cluster.'
      machinesNotReady:
        - name: a-2
          set: worker-a
          created: "2026-08-01T10:00:00Z"
          why: "InsufficientResources: no\r\ncapacity"
        - name: b-1
          set: worker-b
          created: "2026-08-01T10:00:00Z"
          why: Node down is not Ready
summary:
  pools: 1
  clusters: 1
  replicas: 3
  readyReplicas: 1
  states:
    Deleting: 0
    Halted: 0
    Healthy: 0
    NotReady: 1
    NotSynced: 0
    Outdated: 0
    Progressing: 0
    Unknown: 0
    Unreachable: 0
