apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata:
  name: prod-worker # <ClusterDeployment>-<spec.name>
  namespace: prod
spec:
  clusterDeploymentRef:
    name: prod
  name: worker
  replicas: 3
  platform:
    aws:
      type: m6i.xlarge
      rootVolume:
        size: 120
        type: gp3
      zones: [us-west-2a, us-west-2b, us-west-2c]
