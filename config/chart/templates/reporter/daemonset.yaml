{{- if .Values.reporter.enabled }}
{{- $reporter := .Values.reporter }}
apiVersion: apps/v1
kind: DaemonSet
{{ include "poolkeeper.metadata" (dict "app" "poolkeeper-reporter" "name" "poolkeeper-reporter" "namespace" $reporter.namespace) }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: poolkeeper-reporter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: poolkeeper-reporter
    spec:
      serviceAccountName: poolkeeper-reporter
      priorityClassName: system-node-critical
      {{- if $reporter.hostNetwork }}
      hostNetwork: true
      {{- end }}
      nodeSelector: {{- $reporter.nodeSelector | default (dict "node-role.kubernetes.io/worker" "") | toYaml | nindent 8 }}
      # Its work is on Nodes that are still gated.
      tolerations:
        - operator: Exists
      {{- include "poolkeeper.pod" . | nindent 6 }}
      containers:
        - name: reporter
          args:
            - report
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: HOST_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
            - name: CONDITION_TYPE
              value: {{ quote $reporter.conditionType }}
            - name: CHECK_ENDPOINT
              value: {{ quote $reporter.checkEndpoint }}
            - name: CHECK_INTERVAL
              value: {{ quote $reporter.checkInterval }}
            {{- with $reporter.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: 9479
          {{- include "poolkeeper.container" (dict "root" . "probes" "metrics") | nindent 10 }}
          resources: {{- toYaml $reporter.resources | nindent 12 }}
{{- end }}
