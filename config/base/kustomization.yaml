apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - service.yaml
  - controller
labels:
  - pairs:
      app.kubernetes.io/name: poolkeeper
