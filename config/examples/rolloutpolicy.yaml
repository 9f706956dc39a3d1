# A change goes to the clusters labelled env=dev first, and to the others once you have approved it.
# Label at least one ClusterDeployment first: while a stage selects none, every change waits.
apiVersion: poolkeeper.io/v1alpha1
kind: RolloutPolicy
metadata:
  name: default # A hub has one.
spec:
  # `paused` is left out, so that applying this again does not undo `poolkeeper rollout pause`.
  stages:
    - name: canary
      clusterSelector:
        matchLabels:
          env: dev
      soak: 1h
    - name: production # All that are left.
      maxConcurrency: 10%
      approval: Manual
