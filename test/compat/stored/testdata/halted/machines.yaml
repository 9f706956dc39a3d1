apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  annotations:
    machine.openshift.io/instance-state: running
  generateName: released-q4w8z-worker-us-west-2a-
  labels:
    machine.openshift.io/cluster-api-cluster: released-q4w8z
    machine.openshift.io/cluster-api-machine-role: worker
    machine.openshift.io/cluster-api-machine-type: worker
    machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-us-west-2a
  name: released-q4w8z-worker-us-west-2a-6bz8h
  namespace: openshift-machine-api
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
kind: Machine
metadata:
  annotations:
    machine.openshift.io/instance-state: running
  generateName: released-q4w8z-worker-us-west-2a-
  labels:
    machine.openshift.io/cluster-api-cluster: released-q4w8z
    machine.openshift.io/cluster-api-machine-role: worker
    machine.openshift.io/cluster-api-machine-type: worker
    machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-us-west-2a
  name: released-q4w8z-worker-us-west-2a-qk2fb
  namespace: openshift-machine-api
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
