# For hubs without Hive only. These CRDs hold fewer fields than Hive's, so applying them over Hive's would lose data.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - hive.openshift.io_clusterdeployments.yaml
  - hive.openshift.io_machinepools.yaml
