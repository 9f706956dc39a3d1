# For every hub. It is no part of config/base, so that deleting that leaves the policy.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - poolkeeper.io_rolloutpolicies.yaml
