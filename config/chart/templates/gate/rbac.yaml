{{- if .Values.gate.enabled }}
{{- $role := dict "app" "poolkeeper-gate" "name" "poolkeeper-gate" "namespace" .Release.Namespace "kind" "ClusterRole" }}
apiVersion: v1
kind: ServiceAccount
{{ include "poolkeeper.metadata" $role }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "poolkeeper.metadata" (omit $role "namespace") }}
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
{{ include "poolkeeper.binding" $role }}
---
{{ include "poolkeeper.leaderElection" $role }}
{{- end }}
