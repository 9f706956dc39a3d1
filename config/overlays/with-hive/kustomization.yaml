# For a hub that runs Hive, which owns the CRDs of pools and clusters, and their admission rules.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../crd/policy
  - ../../base
