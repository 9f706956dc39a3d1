apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: poolkeeper
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: poolkeeper
      app.kubernetes.io/component: controller
  endpoints:
    - port: metrics
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_instance]
          targetLabel: shard
