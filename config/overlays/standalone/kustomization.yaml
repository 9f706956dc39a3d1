# For a hub without Hive. Never apply this where Hive is installed: it would replace Hive's CRDs with smaller ones.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../crd/hive
  - ../../admission
  - ../../base
