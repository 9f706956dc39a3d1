apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../base/controller
nameSuffix: -b
labels:
  - includeSelectors: true
    pairs:
      app.kubernetes.io/instance: b
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --shard-selector=poolkeeper.io/shard=b
