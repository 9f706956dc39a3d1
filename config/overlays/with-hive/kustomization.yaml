# For a hub that runs Hive, which owns the CRDs and the admission rules.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
