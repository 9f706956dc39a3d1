# The rules that a CRD cannot hold: its CEL sees no annotations, and cannot bound the cost of checking map keys or quantities.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-machinepools
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [hive.openshift.io]
        apiVersions: [v1]
        resources: [machinepools]
        operations: [CREATE, UPDATE]
  variables:
    - name: override
      expression: >-
        object.metadata.?annotations[?'hive.openshift.io/override-machinepool-platform'].orValue('')
        in ['1', 't', 'T', 'true', 'TRUE', 'True']
    # A label's name or value. CEL's format library would do, but a policy that uses it is rejected before Kubernetes 1.32.
    - name: word
      expression: "'[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?'"
    # Labels that an update leaves alone pass, so that a pool stored before this policy can still be deleted.
    - name: badLabels
      expression: >-
        !has(object.spec.labels) || (oldObject != null && oldObject.spec.?labels == object.spec.?labels) ? [] :
        object.spec.labels.filter(key,
        !key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?' + variables.word + '$') ||
        key.indexOf('/') > 253 ||
        !object.spec.labels[key].matches('^(' + variables.word + ')?$'))
    # The API server drops a null before any rule sees it, but kubectl's record of the file still shows it.
    - name: applied
      expression: object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')
  validations:
    - expression: >-
        has(object.spec.replicas) || has(object.spec.autoscaling) ||
        !variables.applied.matches('"(replicas|autoscaling)":null') ||
        (oldObject != null && !has(oldObject.spec.replicas) && !has(oldObject.spec.autoscaling) && variables.applied ==
        oldObject.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue(''))
      message: spec.replicas or spec.autoscaling is empty; give the pool a size
    - expression: oldObject == null || variables.override || object.spec.platform == oldObject.spec.platform
      message: >-
        spec.platform is immutable without the annotation hive.openshift.io/override-machinepool-platform=true
    - expression: size(variables.badLabels) == 0
      messageExpression: "'spec.labels: ' + string(variables.badLabels[0]) + ' is not a valid label'"
    - expression: >-
        (oldObject != null && object.spec.platform == oldObject.spec.platform) ||
        !object.spec.platform.?nutanix.?dataDisks.orValue([]).exists(disk,
        string(disk.diskSize).matches('^[-+]?[0.]+([A-Za-z].*)?$'))
      message: spec.platform.nutanix.dataDisks[].diskSize must not be 0
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-machinepools
spec:
  policyName: poolkeeper-machinepools
  validationActions: [Deny]
