{{- /* These are templates, because Helm never upgrades what is in crds/, and Argo CD would always install it. */}}
{{- $patterns := list }}
{{- /* The default is here too, since `helm upgrade --reuse-values` takes no new ones from values.yaml. */}}
{{- $policy := and .Values.controller.enabled (dig "policy" true .Values.crds) }}
{{- range $group, $wanted := set (deepCopy .Values.crds) "policy" $policy }}
{{- if $wanted }}
{{- $patterns = append $patterns (printf "files/crd/%s/*_*.yaml" $group) }}
{{- end }}
{{- end }}
{{- if .Values.crds.hive }}
{{- $patterns = append $patterns "files/admission/machinepool*.yaml" }}
{{- end }}

{{- /* Deleting a CRD deletes every object of its kind. Its admission rules stay with it. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- range $pattern := $patterns }}
{{- range $path, $_ := $.Files.Glob $pattern }}
{{- range $.Files.Get $path | splitList "\n---\n" }}
---
{{ merge (fromYaml .) (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- /* The policy stays too: its finalizer would outlive the controller, and the next would let every change go. */}}
{{- with and .Values.controller.enabled .Values.rolloutPolicy }}
---
apiVersion: poolkeeper.io/v1alpha1
kind: RolloutPolicy
metadata:
  name: default
  annotations: {{- toYaml $keep | nindent 4 }}
spec: {{- toYaml . | nindent 2 }}
{{- end }}

{{- $guard := and .Values.controller.enabled .Values.protectHiveCRDs (not .Values.crds.hive) }}
{{- if and $guard (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
---
{{ .Files.Get "files/crd/guard/keep-hive-crds.yaml" }}
{{- end }}
