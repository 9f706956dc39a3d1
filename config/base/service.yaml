apiVersion: v1
kind: Service
metadata:
  name: poolkeeper-metrics
  namespace: poolkeeper
  labels:
    app.kubernetes.io/component: controller
spec:
  clusterIP: None
  # A replica that is not ready reports what it waits for.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: poolkeeper
    app.kubernetes.io/component: controller
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
