apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  annotations:
    poolkeeper.io/owner: released/released-worker
    poolkeeper.io/pool-sets: '{"released-q4w8z-worker-0":"az-a","released-q4w8z-worker-1":"az-b"}'
  labels:
    hive.openshift.io/machine-pool: worker
    hive.openshift.io/managed: "true"
    machine.openshift.io/cluster-api-cluster: released-q4w8z
  name: released-q4w8z-worker-0
  namespace: openshift-machine-api
spec:
  replicas: 1
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: released-q4w8z
      machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-0
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: released-q4w8z
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
        machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-0
    spec:
      lifecycleHooks: {}
      metadata: {}
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1alpha1
          availabilityZone: az-a
          cloudName: openstack
          cloudsSecret:
            name: openstack-cloud-credentials
            namespace: openshift-machine-api
          flavor: cores-4
          image: released-q4w8z-rhcos
          kind: OpenstackProviderSpec
          networks:
          - subnets:
            - filter:
                tags: openshiftClusterID=released-q4w8z
          securityGroups:
          - name: released-q4w8z-worker
          serverGroupName: released-q4w8z-worker-az-a
          serverMetadata:
            Name: released-q4w8z-worker
            openshiftClusterID: released-q4w8z
          tags:
          - openshiftClusterID=released-q4w8z
          userDataSecret:
            name: worker-user-data
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  annotations:
    poolkeeper.io/owner: released/released-worker
    poolkeeper.io/pool-sets: '{"released-q4w8z-worker-0":"az-a","released-q4w8z-worker-1":"az-b"}'
  labels:
    hive.openshift.io/machine-pool: worker
    hive.openshift.io/managed: "true"
    machine.openshift.io/cluster-api-cluster: released-q4w8z
  name: released-q4w8z-worker-1
  namespace: openshift-machine-api
spec:
  replicas: 1
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: released-q4w8z
      machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-1
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: released-q4w8z
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
        machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-1
    spec:
      lifecycleHooks: {}
      metadata: {}
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1alpha1
          availabilityZone: az-b
          cloudName: openstack
          cloudsSecret:
            name: openstack-cloud-credentials
            namespace: openshift-machine-api
          flavor: cores-4
          image: released-q4w8z-rhcos
          kind: OpenstackProviderSpec
          networks:
          - subnets:
            - filter:
                tags: openshiftClusterID=released-q4w8z
          securityGroups:
          - name: released-q4w8z-worker
          serverGroupName: released-q4w8z-worker-az-b
          serverMetadata:
            Name: released-q4w8z-worker
            openshiftClusterID: released-q4w8z
          tags:
          - openshiftClusterID=released-q4w8z
          userDataSecret:
            name: worker-user-data
