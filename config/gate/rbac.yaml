apiVersion: v1
kind: ServiceAccount
metadata:
  name: poolkeeper-gate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper-gate
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [readiness.node.x-k8s.io]
    resources: [nodereadinessrules]
    verbs: [list, watch, patch]
  - apiGroups: [readiness.node.x-k8s.io]
    resources: [nodereadinessrules/status]
    verbs: [update]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # To see whether node-readiness-controller or another gate runs, in whichever namespace.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ba65f13e.readiness.node.x-k8s.io, poolkeeper-gate]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolkeeper-gate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: poolkeeper-gate
subjects:
  - kind: ServiceAccount
    name: poolkeeper-gate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: poolkeeper-gate-leader-election
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: poolkeeper-gate-leader-election
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: poolkeeper-gate-leader-election
subjects:
  - kind: ServiceAccount
    name: poolkeeper-gate
