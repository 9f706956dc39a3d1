# The CRD is not included: apply config/crd/readiness, or keep node-readiness-controller's.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: poolkeeper-gate
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - disruption-budget.yaml
labels:
  - includeSelectors: true
    pairs:
      app.kubernetes.io/name: poolkeeper-gate
images:
  - name: poolkeeper
    newTag: latest
