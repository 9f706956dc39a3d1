apiVersion: apps/v1
kind: Deployment
metadata:
  name: poolkeeper-gate
spec:
  replicas: 2
  template:
    spec:
      serviceAccountName: poolkeeper-gate
      priorityClassName: system-cluster-critical
      # It must be able to run on a gated Node, or nothing would open the gate. A toleration cannot name a prefix.
      tolerations:
        - operator: Exists
          effect: NoSchedule
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: poolkeeper-gate
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: gate
          image: poolkeeper
          args:
            - gate
            - --leader-elect
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests:
              cpu: 10m
              memory: 96Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # An exit for a wrong setting then shows in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
