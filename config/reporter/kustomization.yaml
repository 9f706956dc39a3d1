# One reporter on each worker. Patch CONDITION_TYPE and CHECK_ENDPOINT to suit the agent that it checks.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: poolkeeper-reporter
resources:
  - namespace.yaml
  - rbac.yaml
  - daemonset.yaml
labels:
  - includeSelectors: true
    pairs:
      app.kubernetes.io/name: poolkeeper-reporter
images:
  - name: poolkeeper
    newTag: latest
