# What Hive's controller makes on the spoke for one zone of the pool in left-by-hive-pool.yaml.
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  namespace: openshift-machine-api
  name: ${INFRA}-batch-${ZONE}
  labels:
    hive.openshift.io/machine-pool: batch
    hive.openshift.io/managed: "true"
    machine.openshift.io/cluster-api-cluster: ${INFRA}
  annotations:
    machine.openshift.io/vCPU: "8"
spec:
  replicas: ${REPLICAS}
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: ${INFRA}
      machine.openshift.io/cluster-api-machineset: ${INFRA}-batch-${ZONE}
  template:
    metadata:
      labels:
        budget: "12"
        machine.openshift.io/cluster-api-cluster: ${INFRA}
        machine.openshift.io/cluster-api-machine-role: batch
        machine.openshift.io/cluster-api-machine-type: batch
        machine.openshift.io/cluster-api-machineset: ${INFRA}-batch-${ZONE}
    spec:
      metadata:
        labels: {tier: batch}
      # Hive does not keep the pool's order.
      taints:
        - {key: spot, effect: PreferNoSchedule}
        - {key: batch, value: only, effect: NoSchedule}
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1beta1
          kind: AWSMachineProviderConfig
          metadata: {}
          ami: {id: ami-0123456789abcdef0}
          instanceType: c6i.2xlarge
          placement: {region: us-west-2, availabilityZone: "${ZONE}"}
          blockDevices:
            - ebs: {encrypted: true, iops: 0, kmsKey: {arn: ""}, volumeSize: 200, volumeType: gp3}
          capacityReservationId: ""
          deviceIndex: 0
          metadataServiceOptions: {}
          spotMarketOptions: {}
          iamInstanceProfile: {id: "${INFRA}-worker-profile"}
          credentialsSecret: {name: aws-cloud-credentials}
          userDataSecret: {name: worker-user-data}
          subnet:
            filters: [{name: "tag:Name", values: ["${INFRA}-private-${ZONE}", "${INFRA}-subnet-private-${ZONE}"]}]
          securityGroups:
            - filters: [{name: "tag:Name", values: ["${INFRA}-node"]}]
            - filters: [{name: "tag:Name", values: ["${INFRA}-lb"]}]
            - filters: [{name: "tag:Name", values: ["${INFRA}-worker-sg"]}]
          tags:
            - {name: "kubernetes.io/cluster/${INFRA}", value: owned}
---
apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata:
  namespace: openshift-machine-api
  name: ${INFRA}-batch-${ZONE}
  labels:
    hive.openshift.io/machine-pool: batch
spec:
  minReplicas: ${MIN}
  maxReplicas: ${MAX}
  scaleTargetRef:
    apiVersion: machine.openshift.io/v1beta1
    kind: MachineSet
    name: ${INFRA}-batch-${ZONE}
