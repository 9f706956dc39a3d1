# For hubs without Hive only. Over Hive's CRDs they keep every stored field, but not Hive's checks and defaults.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - hive.openshift.io_clusterdeployments.yaml
  - hive.openshift.io_machinepools.yaml
