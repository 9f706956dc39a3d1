apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  annotations:
    machine.openshift.io/instance-state: running
  generateName: released-q4w8z-worker-0-
  labels:
    machine.openshift.io/cluster-api-cluster: released-q4w8z
    machine.openshift.io/cluster-api-machine-role: worker
    machine.openshift.io/cluster-api-machine-type: worker
    machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-0
  name: released-q4w8z-worker-0-8fndl
  namespace: openshift-machine-api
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
kind: Machine
metadata:
  annotations:
    machine.openshift.io/instance-state: running
  generateName: released-q4w8z-worker-1-
  labels:
    machine.openshift.io/cluster-api-cluster: released-q4w8z
    machine.openshift.io/cluster-api-machine-role: worker
    machine.openshift.io/cluster-api-machine-type: worker
    machine.openshift.io/cluster-api-machineset: released-q4w8z-worker-1
  name: released-q4w8z-worker-1-9mtwd
  namespace: openshift-machine-api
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
