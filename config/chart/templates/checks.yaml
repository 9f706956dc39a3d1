{{- /* Mistakes that the schema cannot name clearly. This renders nothing. */}}
{{- if and .Values.crds.hive (.Capabilities.APIVersions.Has "hive.openshift.io/v1/HiveConfig") }}
{{- fail "crds.hive is for a hub without Hive: it would replace Hive's CRDs with smaller ones" }}
{{- end }}

{{- /* Helm cannot make a CRD and an object of it in one step. Argo CD can, and has no lookup. */}}
{{- if and .Values.controller.enabled .Values.rolloutPolicy (not (.Capabilities.APIVersions.Has "poolkeeper.io/v1alpha1/RolloutPolicy")) }}
{{- if lookup "v1" "Namespace" "" "kube-system" }}
{{- fail "rolloutPolicy needs its CRD on the hub: install or upgrade once without rolloutPolicy, then set it" }}
{{- end }}
{{- end }}

{{- if and (include "poolkeeper.hasCert" .) (not .Values.metrics.secure) }}
{{- fail "metrics.openshiftServingCert and metrics.certSecret need metrics.secure" }}
{{- end }}
{{- if and .Values.metrics.openshiftServingCert .Values.metrics.certSecret }}
{{- fail "set metrics.openshiftServingCert or metrics.certSecret, not both" }}
{{- end }}
{{- if and .Values.trustedCA.openshift .Values.trustedCA.configMap }}
{{- fail "set trustedCA.openshift or trustedCA.configMap, not both" }}
{{- end }}

{{- $own := dict "shard-selector" "controller.shards" "pool-metrics" "controller.poolMetrics"
  "metrics-secure" "metrics.secure" "metrics-cert-dir" "metrics.certSecret" }}
{{- range keys (.Values.controller.settings | default dict) (.Values.gate.settings | default dict) }}
{{- if hasKey $own . }}
{{- fail (printf "%s does not go in settings: set %s" . (get $own .)) }}
{{- else if has . (list "leader-elect" "metrics-bind-address" "health-probe-bind-address") }}
{{- fail (printf "%s does not go in settings: the chart relies on its own value" .) }}
{{- end }}
{{- end }}

{{- $names := list }}
{{- $selectors := list }}
{{- range .Values.controller.shards }}
{{- $selector := .selector | default "" }}
{{- if or (has .name $names) (has $selector $selectors) }}
{{- fail (printf "controller.shards: %s has the name or the selector of another shard" .name) }}
{{- else if and (not $selector) (gt (len $.Values.controller.shards) 1) }}
{{- fail (printf "controller.shards: %s needs a selector, or it would manage the other shards' clusters too" .name) }}
{{- else if eq .name "gate" }}
{{- fail "controller.shards: the name gate is taken by the gate's Deployment" }}
{{- end }}
{{- $names = append $names .name }}
{{- $selectors = append $selectors $selector }}
{{- end }}

{{- /* Each selector has its own Lease, so old and new pods would both write. `helm template` and Argo CD cannot look this up. */}}
{{- if and .Values.controller.enabled .Values.controller.replicas }}
{{- range (lookup "apps/v1" "Deployment" .Release.Namespace "").items }}
{{- $labels := .spec.selector.matchLabels | default dict }}
{{- $isController := and (eq (get $labels "app.kubernetes.io/name") "poolkeeper") (eq (get $labels "app.kubernetes.io/component") "controller") }}
{{- if and $isController .spec.replicas }}
{{- $running := "" }}
{{- range (first .spec.template.spec.containers).args }}
{{- if hasPrefix "--shard-selector=" . }}{{ $running = trimPrefix "--shard-selector=" . }}{{ end }}
{{- end }}
{{- if not (has $running $selectors) }}
{{- fail (printf "Deployment %s runs with the selector %q, so a cluster could get two writers: upgrade with controller.replicas=0 first" .metadata.name $running) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
