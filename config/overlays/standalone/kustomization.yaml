# For a hub without Hive. Where Hive is installed, it would replace Hive's CRDs, with their checks and defaults.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../crd/hive
  - ../../crd/policy
  - ../../admission
  - ../../base
