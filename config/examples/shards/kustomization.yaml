# Two shards. The selectors are each other's opposite, so every ClusterDeployment is in exactly one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../overlays/with-hive
  - shard-b
patches:
  - target:
      kind: Deployment
      labelSelector: app.kubernetes.io/instance=default
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --shard-selector=poolkeeper.io/shard!=b
