# Only the lab's administrator may write a Node or rule that is labelled refuse=writes.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: refuse-writes
spec:
  matchConstraints:
    objectSelector:
      matchLabels: {refuse: writes}
    resourceRules:
      - apiGroups: ["", readiness.node.x-k8s.io]
        apiVersions: ["*"]
        resources: [nodes, nodereadinessrules, nodereadinessrules/status]
        operations: [UPDATE]
  validations:
    - expression: request.userInfo.username == 'admin'
      message: refused for the test
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: refuse-writes
spec:
  policyName: refuse-writes
  validationActions: [Deny]
