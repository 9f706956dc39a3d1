apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: poolkeeper-reporter
spec:
  template:
    spec:
      serviceAccountName: poolkeeper-reporter
      priorityClassName: system-node-critical
      nodeSelector:
        node-role.kubernetes.io/worker: ""
      # Its work is on Nodes that are still gated.
      tolerations:
        - operator: Exists
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: reporter
          image: poolkeeper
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
              value: example.com/StorageReady
            # On IPv6, put brackets around the address.
            - name: CHECK_ENDPOINT
              value: http://$(HOST_IP):9808/healthz
            - name: CHECK_INTERVAL
              value: 10s
          ports:
            - name: metrics
              containerPort: 9479
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests:
              cpu: 1m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # An exit for a wrong setting then shows in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
