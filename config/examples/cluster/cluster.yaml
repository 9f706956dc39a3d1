# An installed OpenShift cluster on AWS, for a hub without Hive. Replace the values in capitals.
apiVersion: v1
kind: Namespace
metadata:
  name: prod
---
apiVersion: v1
kind: Secret
metadata:
  name: prod-kubeconfig
  namespace: prod
stringData:
  # Inline data only, as `kubectl config view --minify --flatten` prints it.
  kubeconfig: KUBECONFIG OF THE CLUSTER
---
apiVersion: v1
kind: Secret
metadata:
  name: prod-aws
  namespace: prod
stringData:
  aws_access_key_id: ACCESS KEY ID
  aws_secret_access_key: SECRET ACCESS KEY
---
apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata:
  name: prod
  namespace: prod
spec:
  installed: true
  clusterMetadata:
    # On the cluster: kubectl get infrastructure cluster -o jsonpath='{.status.infrastructureName}'
    infraID: INFRASTRUCTURE-NAME
    adminKubeconfigSecretRef:
      name: prod-kubeconfig
  platform:
    aws:
      region: us-west-2
      credentialsSecretRef:
        name: prod-aws
