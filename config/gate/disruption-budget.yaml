apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: poolkeeper-gate
spec:
  maxUnavailable: 1
  # Replicas that are still waiting to start must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: poolkeeper-gate
