# For hubs without Hive, whose webhook enforces the same rules.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - machinepools.yaml
