apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/cpu: "4"
    capacity.cluster-autoscaler.kubernetes.io/labels: kubernetes.io/arch=amd64
    capacity.cluster-autoscaler.kubernetes.io/memory: "17179869184"
    machine.openshift.io/GPU: "0"
    machine.openshift.io/cluster-api-autoscaler-node-group-max-size: "4"
    machine.openshift.io/cluster-api-autoscaler-node-group-min-size: "1"
    machine.openshift.io/memoryMb: "16384"
    machine.openshift.io/vCPU: "4"
    poolkeeper.io/owner: released/released-worker
    poolkeeper.io/rollout: '{"edit":"0ec856a79758e874","since":"${MACHINES_MADE}","halt":"ReplacementRemoved","detail":"released-q4w8z-worker-us-west-2a
      went from 2 replicas to 1","raised":"${TIME}"}'
    poolkeeper.io/subnet-ref: 329c8a7916a01f81379ea4731869a5c8
  labels:
    hive.openshift.io/machine-pool: worker
    hive.openshift.io/managed: "true"
    hive.openshift.io/subnet-id: subnet-00000000000000002
    machine.openshift.io/cluster-api-cluster: released-q4w8z
  name: released-q4w8z-worker-us-west-2a
  namespace: openshift-machine-api
spec:
  replicas: 2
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
          instanceType: m7i.xlarge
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
apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata:
  labels:
    hive.openshift.io/machine-pool: worker
  name: released-q4w8z-worker-us-west-2a
  namespace: openshift-machine-api
spec:
  maxReplicas: 4
  minReplicas: 1
  scaleTargetRef:
    apiVersion: machine.openshift.io/v1beta1
    kind: MachineSet
    name: released-q4w8z-worker-us-west-2a
---
apiVersion: autoscaling.openshift.io/v1
kind: ClusterAutoscaler
metadata:
  name: default
spec:
  balanceSimilarNodeGroups: true
  enforceNodeGroupMinSize: Disabled
  scaleDown:
    enabled: true
