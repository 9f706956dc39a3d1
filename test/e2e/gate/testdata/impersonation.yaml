# The reporter may act as one Node, which may update its status but not patch it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: impersonation
rules:
  - {apiGroups: [""], resources: [users], resourceNames: ["system:node:worker"], verbs: [impersonate]}
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: impersonation
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: impersonation}
subjects:
  - {kind: ServiceAccount, namespace: poolkeeper-reporter, name: poolkeeper-reporter}
  - {kind: User, name: "system:node:worker"}
