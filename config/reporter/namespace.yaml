apiVersion: v1
kind: Namespace
metadata:
  name: poolkeeper-reporter
  labels:
    # A reporter that needs hostNetwork needs "privileged" here.
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
