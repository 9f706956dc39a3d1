apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/labels: kubernetes.io/arch=amd64
    machine.openshift.io/GPU: "0"
    machine.openshift.io/memoryMb: "16384"
    machine.openshift.io/vCPU: "4"
    poolkeeper.io/owner: released/released-worker
    poolkeeper.io/rebalance: '{"total":2,"surplus":1}'
    poolkeeper.io/subnet-ref: 329c8a7916a01f81379ea4731869a5c8
  labels:
    hive.openshift.io/machine-pool: worker
    hive.openshift.io/managed: "true"
    hive.openshift.io/subnet-id: subnet-00000000000000002
    machine.openshift.io/cluster-api-cluster: released-q4w8z
  name: released-q4w8z-worker-us-west-2a
  namespace: openshift-machine-api
spec:
  replicas: 1
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: released-q4w8z
      machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-us-west-2a
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: released-q4w8z
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
        machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-us-west-2a
    spec:
      lifecycleHooks: {}
      metadata: {}
      providerSpec:
        value:
          ami:
            id: ami-0123456789abcdef0
          apiVersion: machine.openshift.io/v1beta1
          blockDevices:
          - ebs:
              encrypted: true
              iops: 0
              kmsKey:
                arn: ""
              volumeSize: 120
              volumeType: gp3
          capacityReservationId: ""
          credentialsSecret:
            name: aws-cloud-credentials
          deviceIndex: 0
          iamInstanceProfile:
            id: released-q4w8z-worker-profile
          instanceType: m6i.xlarge
          kind: AWSMachineProviderConfig
          metadata: {}
          metadataServiceOptions: {}
          placement:
            availabilityZone: us-west-2a
            region: us-west-2
          securityGroups:
          - filters:
            - name: tag:Name
              values:
              - released-q4w8z-node
          - filters:
            - name: tag:Name
              values:
              - released-q4w8z-lb
          - filters:
            - name: tag:Name
              values:
              - released-q4w8z-worker-sg
          subnet:
            id: subnet-00000000000000002
          tags:
          - name: kubernetes.io/cluster/released-q4w8z
            value: owned
          userDataSecret:
            name: worker-user-data
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/labels: kubernetes.io/arch=amd64
    machine.openshift.io/GPU: "0"
    machine.openshift.io/memoryMb: "16384"
    machine.openshift.io/vCPU: "4"
    poolkeeper.io/owner: released/released-worker
    poolkeeper.io/rebalance: '{"total":2}'
    poolkeeper.io/subnet-ref: e04ab8c165566be3a1a0e4a2bd021248
  labels:
    hive.openshift.io/machine-pool: worker
    hive.openshift.io/managed: "true"
    hive.openshift.io/subnet-id: subnet-00000000000000003
    machine.openshift.io/cluster-api-cluster: released-q4w8z
  name: released-q4w8z-worker-us-west-2b
  namespace: openshift-machine-api
spec:
  replicas: 2
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: released-q4w8z
      machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-us-west-2b
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: released-q4w8z
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
        machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-us-west-2b
    spec:
      lifecycleHooks: {}
      metadata: {}
      providerSpec:
        value:
          ami:
            id: ami-0123456789abcdef0
          apiVersion: machine.openshift.io/v1beta1
          blockDevices:
          - ebs:
              encrypted: true
              iops: 0
              kmsKey:
                arn: ""
              volumeSize: 120
              volumeType: gp3
          capacityReservationId: ""
          credentialsSecret:
            name: aws-cloud-credentials
          deviceIndex: 0
          iamInstanceProfile:
            id: released-q4w8z-worker-profile
          instanceType: m6i.xlarge
          kind: AWSMachineProviderConfig
          metadata: {}
          metadataServiceOptions: {}
          placement:
            availabilityZone: us-west-2b
            region: us-west-2
          securityGroups:
          - filters:
            - name: tag:Name
              values:
              - released-q4w8z-node
          - filters:
            - name: tag:Name
              values:
              - released-q4w8z-lb
          - filters:
            - name: tag:Name
              values:
              - released-q4w8z-worker-sg
          subnet:
            id: subnet-00000000000000003
          tags:
          - name: kubernetes.io/cluster/released-q4w8z
            value: owned
          userDataSecret:
            name: worker-user-data
