# Adds the health checks for MachinePool and RolloutPolicy to an Argo CD that is installed with kustomize.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# This only carries the scripts, and is not output. Merging it into argocd-cm would need that one's namespace.
configMapGenerator:
  - name: poolkeeper-health
    files: [pool=health.lua, policy=policy-health.lua]
    options:
      annotations:
        config.kubernetes.io/local-config: "true"
replacements:
  - source: {kind: ConfigMap, name: poolkeeper-health, fieldPath: data.pool}
    targets:
      - select: {kind: ConfigMap, name: argocd-cm}
        fieldPaths: ["data.[resource.customizations.health.hive.openshift.io_MachinePool]"]
        options: {create: true}
  - source: {kind: ConfigMap, name: poolkeeper-health, fieldPath: data.policy}
    targets:
      - select: {kind: ConfigMap, name: argocd-cm}
        fieldPaths: ["data.[resource.customizations.health.poolkeeper.io_RolloutPolicy]"]
        options: {create: true}
