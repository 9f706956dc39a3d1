{{- if and .Values.reporter.enabled (ne .Values.reporter.namespace .Release.Namespace) }}
{{- $level := .Values.reporter.hostNetwork | ternary "privileged" "restricted" }}
apiVersion: v1
kind: Namespace
{{ include "poolkeeper.metadata" (dict "app" "poolkeeper-reporter" "name" (quote .Values.reporter.namespace)) }}
    pod-security.kubernetes.io/enforce: {{ $level }}
    pod-security.kubernetes.io/warn: {{ $level }}
    {{- with .Values.reporter.namespaceLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  annotations:
    # Or OpenShift adds the cluster's default node selector, and the other Nodes get no reporter.
    openshift.io/node-selector: ""
    {{- if ne .Values.reporter.namespace "poolkeeper-reporter" }}
    # A namespace that you named may hold more than the reporter.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    {{- end }}
{{- end }}
