# Written by hack/crdkeep. The CRD keeps unknown fields, so this refuses a misspelt one.
# One that is stored already passes.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-machinepools-fields
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [hive.openshift.io]
        apiVersions: [v1]
        resources: [machinepools]
        operations: [CREATE, UPDATE]
  variables:
    - name: unknown
      expression: |-
        [dyn(object), dyn(oldObject)].map(o, o == null || !has(o.spec) ? [] :
          o.spec.filter(key, !(key in ['autoscaling', 'clusterDeploymentRef', 'labels', 'machineLabels', 'name', 'platform', 'replicas', 'taints']))
            .map(key, 'spec.' + string(key)) +
          (!has(o.spec.autoscaling) ? [] :
            o.spec.autoscaling.filter(key, !(key in ['maxReplicas', 'minReplicas']))
              .map(key, 'spec.autoscaling.' + string(key))) +
          (!has(o.spec.clusterDeploymentRef) ? [] :
            o.spec.clusterDeploymentRef.filter(key, !(key in ['name']))
              .map(key, 'spec.clusterDeploymentRef.' + string(key))) +
          (!has(o.spec.platform) ? [] :
            o.spec.platform.filter(key, !(key in ['aws', 'azure', 'gcp', 'ibmcloud', 'nutanix', 'openstack', 'vsphere']))
              .map(key, 'spec.platform.' + string(key)) +
            (!has(o.spec.platform.aws) ? [] :
              o.spec.platform.aws.filter(key, !(key in ['additionalSecurityGroupIDs', 'amiID', 'metadataService', 'rootVolume', 'spotMarketOptions', 'subnets', 'type', 'userTags', 'zones']))
                .map(key, 'spec.platform.aws.' + string(key)) +
              (!has(o.spec.platform.aws.metadataService) ? [] :
                o.spec.platform.aws.metadataService.filter(key, !(key in ['authentication']))
                  .map(key, 'spec.platform.aws.metadataService.' + string(key))) +
              (!has(o.spec.platform.aws.rootVolume) ? [] :
                o.spec.platform.aws.rootVolume.filter(key, !(key in ['iops', 'kmsKeyARN', 'size', 'type']))
                  .map(key, 'spec.platform.aws.rootVolume.' + string(key))) +
              (!has(o.spec.platform.aws.spotMarketOptions) ? [] :
                o.spec.platform.aws.spotMarketOptions.filter(key, !(key in ['maxPrice']))
                  .map(key, 'spec.platform.aws.spotMarketOptions.' + string(key)))) +
            (!has(o.spec.platform.vsphere) ? [] :
              o.spec.platform.vsphere.filter(key, !(key in ['coresPerSocket', 'cpus', 'dataDisks', 'memoryMB', 'osDisk', 'resourcePool', 'tagIDs', 'zones']))
                .map(key, 'spec.platform.vsphere.' + string(key)) +
              (!has(o.spec.platform.vsphere.dataDisks) ? [] :
                o.spec.platform.vsphere.dataDisks.map(item,
                item.filter(key, !(key in ['name', 'provisioningMode', 'sizeGiB']))
                  .map(key, 'spec.platform.vsphere.dataDisks[].' + string(key))).filter(found, size(found) > 0).map(found, found[0])) +
              (!has(o.spec.platform.vsphere.osDisk) ? [] :
                o.spec.platform.vsphere.osDisk.filter(key, !(key in ['diskSizeGB']))
                  .map(key, 'spec.platform.vsphere.osDisk.' + string(key))))) +
          (!has(o.spec.taints) ? [] :
            o.spec.taints.map(item,
            item.filter(key, !(key in ['effect', 'key', 'timeAdded', 'value']))
              .map(key, 'spec.taints[].' + string(key))).filter(found, size(found) > 0).map(found, found[0])))
    - name: added
      expression: variables.unknown[0].filter(field, !(field in variables.unknown[1]))
  validations:
    - expression: size(variables.added) == 0
      messageExpression: "'unknown field ' + string(variables.added[0])"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-machinepools-fields
spec:
  policyName: poolkeeper-machinepools-fields
  validationActions: [Deny]
