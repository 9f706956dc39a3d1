apiVersion: apps/v1
kind: Deployment
metadata:
  name: poolkeeper-gate
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: poolkeeper-gate
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: poolkeeper-gate
      priorityClassName: system-cluster-critical
      # It must be able to run on a gated Node, or nothing would open the gate. A toleration cannot name a prefix.
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gate
          image: poolkeeper
          args: [gate, --leader-elect]
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
          resources:
            requests: {cpu: 10m, memory: 96Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
