{{- if .Values.controller.enabled }}
{{- $controller := .Values.controller }}
{{- $volumes := $controller.volumes | default list }}
{{- $mounts := $controller.volumeMounts | default list }}
{{- if include "poolkeeper.hasCert" . }}
{{- $volumes = append $volumes (include "poolkeeper.certVolume" (dict "root" . "app" "poolkeeper") | fromYaml) }}
{{- $mounts = append $mounts (include "poolkeeper.certMount" . | fromYaml) }}
{{- end }}
{{- $trustedCA := .Values.trustedCA.openshift | ternary "poolkeeper-trusted-ca" .Values.trustedCA.configMap }}
{{- if $trustedCA }}
{{- $source := dict "name" $trustedCA }}
{{- if .Values.trustedCA.openshift }}
{{- /* Naming the key holds the pod until OpenShift has filled it in. Certificates are read only once. */}}
{{- $_ := set $source "items" (list (dict "key" "ca-bundle.crt" "path" "ca-bundle.crt")) }}
{{- end }}
{{- $volumes = append $volumes (dict "name" "trusted-ca" "configMap" $source) }}
{{- $mounts = append $mounts (dict "name" "trusted-ca" "mountPath" "/etc/poolkeeper-trusted-ca" "readOnly" true) }}
{{- end }}

{{- range $controller.shards }}
{{- $name := eq .name "default" | ternary "poolkeeper" (print "poolkeeper-" .name) }}
{{- $labels := dict "app.kubernetes.io/name" "poolkeeper" "app.kubernetes.io/component" "controller" "app.kubernetes.io/instance" .name }}
{{- $resources := include "poolkeeper.sizing" (dict "clusters" (.clusters | default $controller.clusters) "given" ($controller.resources | default dict)) | fromYaml }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  replicas: {{ $controller.replicas }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels: {{- toYaml $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- toYaml $labels | nindent 8 }}
      {{- with $controller.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: poolkeeper
      terminationGracePeriodSeconds: 30
      {{- include "poolkeeper.pod" $ | nindent 6 }}
      {{- include "poolkeeper.spread" $labels | nindent 6 }}
      {{- range $field, $value := pick $controller "priorityClassName" "nodeSelector" "tolerations" }}
      {{- if $value }}
      {{ $field }}: {{- toYaml $value | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: poolkeeper
          args:
            - run
            {{- include "poolkeeper.args" (dict "root" $ "settings" $controller.settings) | nindent 12 }}
            {{- if $controller.poolMetrics }}
            - --pool-metrics
            {{- end }}
            {{- with .selector }}
            - {{ print "--shard-selector=" . | quote }}
            {{- end }}
          {{- if or $.Values.proxy.httpProxy $.Values.proxy.httpsProxy $trustedCA $controller.env }}
          env:
          {{- end }}
            {{- with $.Values.proxy.httpProxy }}
            - name: HTTP_PROXY
              value: {{ quote . }}
            {{- end }}
            {{- with $.Values.proxy.httpsProxy }}
            - name: HTTPS_PROXY
              value: {{ quote . }}
            {{- end }}
            {{- if or $.Values.proxy.httpProxy $.Values.proxy.httpsProxy }}
            - name: NO_PROXY
              value: {{ list "$(KUBERNETES_SERVICE_HOST)" $.Values.proxy.noProxy | compact | join "," | quote }}
            {{- end }}
            {{- if $trustedCA }}
            # Go reads this as well as the image's bundle.
            - name: SSL_CERT_DIR
              value: /etc/poolkeeper-trusted-ca
            {{- end }}
            {{- with $controller.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- include "poolkeeper.ports" . | nindent 10 }}
          {{- include "poolkeeper.container" (dict "root" $ "probes" "probes") | nindent 10 }}
          resources: {{- toYaml $resources | nindent 12 }}
          {{- with $mounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $volumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
---
{{ include "poolkeeper.disruptionBudget" (dict "root" $ "name" $name "labels" $labels) }}
{{- end }}
{{- end }}
