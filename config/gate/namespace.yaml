apiVersion: v1
kind: Namespace
metadata:
  name: poolkeeper-gate
  labels:
    pod-security.kubernetes.io/enforce: restricted
