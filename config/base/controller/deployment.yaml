apiVersion: apps/v1
kind: Deployment
metadata:
  name: poolkeeper
  namespace: poolkeeper
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    spec:
      serviceAccountName: poolkeeper
      terminationGracePeriodSeconds: 30
      securityContext:
        # No runAsUser: OpenShift assigns one, and elsewhere the image's own applies.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: poolkeeper
      containers:
        - name: poolkeeper
          image: poolkeeper:latest
          args:
            - run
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
          # For up to 1,000 clusters: see docs/performance.md#sizing.
          resources:
            requests:
              cpu: 100m
              memory: 500Mi
            limits:
              memory: 824Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # An exit for a wrong setting then shows in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
