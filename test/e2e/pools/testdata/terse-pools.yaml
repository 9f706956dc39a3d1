# Neither pool lists zones or subnets, and both give iops for a volume type that has none.
# The workers that the installer made are of another type and disk than this pool says.
apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata: {namespace: shop, name: shop-worker}
spec:
  name: worker
  clusterDeploymentRef: {name: shop}
  autoscaling: {minReplicas: 3, maxReplicas: 8}
  platform:
    aws:
      type: m5a.2xlarge
      rootVolume: {type: gp2, size: 80, iops: 240}
---
# Fewer replicas than zones, a label with an empty value, and a taint with none.
apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata: {namespace: shop, name: shop-ingress}
spec:
  name: ingress
  clusterDeploymentRef: {name: shop}
  replicas: 2
  labels: {node-role.kubernetes.io/ingress: ""}
  taints:
    - {key: node-role.kubernetes.io/ingress, effect: NoSchedule}
  platform:
    aws:
      type: c5.large
      rootVolume: {type: gp2, size: 80, iops: 240}
