# What each shard has a copy of.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - disruption-budget.yaml
labels:
  - includeSelectors: true
    pairs:
      app.kubernetes.io/name: poolkeeper
      app.kubernetes.io/component: controller
      app.kubernetes.io/instance: default
