# Apart from config/gate, so that installing the gate never replaces node-readiness-controller's CRD.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - readiness.node.x-k8s.io_nodereadinessrules.yaml
