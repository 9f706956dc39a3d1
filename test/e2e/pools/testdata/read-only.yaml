# An account on the spoke that sees all that a pool needs, and may change nothing.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: default, name: read-only}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: read-only}
rules:
  - apiGroups: ["", machine.openshift.io, autoscaling.openshift.io, config.openshift.io]
    resources: [nodes, machines, machinesets, machineautoscalers, infrastructures]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: read-only}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: read-only}
subjects:
  - {kind: ServiceAccount, namespace: default, name: read-only}
