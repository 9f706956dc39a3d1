# For hubs without Hive, whose webhook enforces the same rules.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - machinepool-fields.yaml
  - machinepools.yaml
# The rules stay for as long as the CRDs do.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
