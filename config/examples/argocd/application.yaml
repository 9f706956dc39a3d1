# poolkeeper on the hub, from your copy of this repository. Replace the values in capitals.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: poolkeeper
  namespace: openshift-gitops
spec:
  project: default
  source:
    repoURL: GIT-URL
    targetRevision: TAG
    path: config/chart
    helm:
      valueFiles: [values-openshift.yaml]
      valuesObject:
        image:
          repository: REGISTRY/poolkeeper
          tag: TAG
  destination:
    name: in-cluster
    namespace: poolkeeper
  # OpenShift fills this in.
  ignoreDifferences:
    - kind: ConfigMap
      name: poolkeeper-trusted-ca
      jsonPointers: [/data]
  syncPolicy:
    # OpenShift GitOps has no rights in a namespace without this label. Its value is Argo CD's own namespace.
    managedNamespaceMetadata:
      labels:
        argocd.argoproj.io/managed-by: openshift-gitops
    automated:
      prune: true
    syncOptions: [CreateNamespace=true, RespectIgnoreDifferences=true]
