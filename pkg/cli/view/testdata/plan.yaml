formatVersion: 1
pools:
  - namespace: edge
    name: edge-worker
    cluster: edge
    new: false
    deleting: false
    sets:
      - name: worker-a
        zone: us-west-2a
        subnet: subnet-0a
        foundBy: subnet.id
        role: Held
    changes: []
    problems:
      - reason: SubnetMismatch
        message: MachineSet worker-a is in subnet-0a, but the pool lists subnet-0f.
        remedy: List subnet-0a.
    warnings: []
    differences: []
    outdatedMachines: 0
    machines:
      before: 0
      after: 0
      replaced: 0
  - namespace: prod
    name: prod-gpu
    cluster: prod
    source: gpu.yaml
    new: true
    deleting: false
    sets:
      - name: gpu-a
        zone: us-west-2a
        subnet: subnet-0a
        foundBy: the pool's list
        role: Paired
      - name: gpu-b
        zone: us-west-2b
        subnet: subnet-0b
        foundBy: the pool's list
        role: Paired
    changes:
      - action: Create
        kind: MachineSet
        name: gpu-a
        why: the pool has no set in us-west-2a
        edits:
          - field: labels[hive.openshift.io/machine-pool]
            after: worker
          - field: labels[hive.openshift.io/subnet-id]
            after: subnet-0a
          - field: replicas
            after: "1"
          - field: providerSpec.instanceType
            after: m6i.xlarge
        machinesDeleted: 0
      - action: Create
        kind: MachineSet
        name: gpu-b
        why: the pool has no set in us-west-2b
        edits:
          - field: labels[hive.openshift.io/machine-pool]
            after: worker
          - field: labels[hive.openshift.io/subnet-id]
            after: subnet-0b
          - field: replicas
            after: "1"
          - field: providerSpec.instanceType
            after: m6i.xlarge
        machinesDeleted: 0
    problems: []
    warnings: []
    differences: []
    outdatedMachines: 0
    machines:
      before: 0
      after: 0
      replaced: 0
  - namespace: prod
    name: prod-worker
    cluster: prod
    new: false
    deleting: false
    sets:
      - name: worker-a
        zone: us-west-2a
        subnet: subnet-0a
        foundBy: filter tag:Name=private-a
        role: Paired
        autoscaling:
          min: 3
          max: 6
      - name: worker-c
        zone: us-west-2c
        subnet: subnet-0c
        foundBy: label
        role: Retiring
    changes:
      - action: Update
        kind: MachineSet
        name: worker-a
        why: it is too small
        edits:
          - field: replicas
            before: "1"
            after: "3"
        machinesDeleted: 0
      - action: Delete
        kind: MachineSet
        name: worker-c
        why: the pool no longer lists us-west-2c
        edits: []
        machinesDeleted: 2
      - action: Delete
        kind: MachineAutoscaler
        name: worker-c
        why: the pool no longer lists us-west-2c
        edits: []
        machinesDeleted: 0
    problems: []
    warnings:
      - reason: SubnetARNIgnored
        message: "An ARN \e[2Jis ignored."
    differences:
      - 'MachineSet worker-a would need: another type.'
    outdatedMachines: 1
    rolloutStalled: The rollout is paused.
    machines:
      before: 4
      after: 3
      replaced: 2
    waits: Waiting to shrink worker-b (1 to 0).
  - namespace: test
    name: test-old
    cluster: test
    new: false
    deleting: true
    sets: []
    changes: []
    problems: []
    warnings: []
    differences: []
    outdatedMachines: 0
    machines:
      before: 0
      after: 0
      replaced: 0
summary:
  pools: 4
  changes: 5
  create: 2
  update: 1
  delete: 2
  machinesDeleted: 2
  problems: 1
  warnings: 1
  machines:
    before: 4
    after: 3
    replaced: 2
  machinesAdded: 0
  machinesRemoved: 1
