apiVersion: v1
kind: ServiceAccount
metadata:
  name: poolkeeper
  namespace: poolkeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper
rules:
  # The patch is for the finalizer, and for the copy of the cluster's log-fields annotation.
  - apiGroups: [hive.openshift.io]
    resources: [machinepools]
    verbs: [get, list, watch, patch]
  - apiGroups: [hive.openshift.io]
    resources: [machinepools/status]
    verbs: [patch]
  - apiGroups: [hive.openshift.io]
    resources: [clusterdeployments]
    verbs: [get, list, watch]
  # The patch is for the finalizer, and for the annotation that records whose turn it is.
  - apiGroups: [poolkeeper.io]
    resources: [rolloutpolicies]
    verbs: [list, watch, patch]
  - apiGroups: [poolkeeper.io]
    resources: [rolloutpolicies/status]
    verbs: [patch]
  # Before a delete, to see whether the cluster's namespace or one of the CRDs is being deleted.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [machinepools.hive.openshift.io, clusterdeployments.hive.openshift.io]
    verbs: [get]
  # Kubeconfigs and AWS credentials, in each cluster's namespace.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # To see whether Hive's own controller has been stopped for good, and to find the service provider's Secret.
  - apiGroups: [hive.openshift.io]
    resources: [hiveconfigs]
    resourceNames: [hive]
    verbs: [get]
  # To see whether Hive's own controller runs.
  - apiGroups: [apps]
    resources: [statefulsets]
    resourceNames: [hive-machinepool]
    verbs: [list]
  # To see whether another poolkeeper has these clusters. Each shard's Lease has a name of its own.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolkeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: poolkeeper
subjects:
  - kind: ServiceAccount
    name: poolkeeper
    namespace: poolkeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: poolkeeper-leader-election
  namespace: poolkeeper
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: poolkeeper-leader-election
  namespace: poolkeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: poolkeeper-leader-election
subjects:
  - kind: ServiceAccount
    name: poolkeeper
    namespace: poolkeeper
