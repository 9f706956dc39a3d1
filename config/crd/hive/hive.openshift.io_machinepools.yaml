---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: machinepools.hive.openshift.io
spec:
  group: hive.openshift.io
  names:
    kind: MachinePool
    listKind: MachinePoolList
    plural: machinepools
    singular: machinepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterDeploymentRef.name
      name: Cluster
      type: string
    - jsonPath: .spec.name
      name: Pool
      type: string
    - jsonPath: .status.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Synced")].status
      name: Synced
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: MachinePool is a group of like machines in one cluster, spread
          over its failure domains.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: MachinePoolSpec is what a pool asks for.
            properties:
              autoscaling:
                description: Bounds within which the cluster's autoscaler sizes the
                  pool.
                properties:
                  maxReplicas:
                    format: int32
                    minimum: 0
                    type: integer
                  minReplicas:
                    format: int32
                    minimum: 0
                    type: integer
                required:
                - maxReplicas
                - minReplicas
                type: object
                x-kubernetes-validations:
                - message: minReplicas must not exceed maxReplicas
                  rule: self.minReplicas <= self.maxReplicas
              clusterDeploymentRef:
                description: The pool's cluster, in the same namespace.
                properties:
                  name:
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: clusterDeploymentRef is immutable
                  rule: self == oldSelf
              labels:
                additionalProperties:
                  type: string
                description: Labels for the pool's Nodes.
                type: object
              machineLabels:
                additionalProperties:
                  type: string
                description: Labels for the pool's Machines.
                type: object
              name:
                description: The pool's name within its cluster, such as "worker".
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: name is immutable
                  rule: self == oldSelf
                - message: the names master and w are reserved
                  rule: self != 'master' && self != 'w'
              platform:
                description: MachinePoolPlatform describes a pool's machines on exactly
                  one platform.
                properties:
                  aws:
                    description: AWSPool describes EC2 instances.
                    properties:
                      additionalSecurityGroupIDs:
                        description: Security groups to attach beside the cluster's
                          own.
                        items:
                          type: string
                        type: array
                      amiID:
                        description: Pins the boot image. The default is that of the
                          cluster's workers.
                        type: string
                      metadataService:
                        description: AWSMetadataService configures the instance metadata
                          service.
                        properties:
                          authentication:
                            description: Required (IMDSv2 only) or Optional.
                            type: string
                        type: object
                      rootVolume:
                        description: AWSRootVolume describes an instance's root EBS
                          volume, which is always encrypted.
                        properties:
                          iops:
                            format: int64
                            minimum: 0
                            type: integer
                          kmsKeyARN:
                            description: The default is the account's key.
                            type: string
                          size:
                            description: In GiB.
                            format: int64
                            minimum: 0
                            type: integer
                          type:
                            minLength: 1
                            type: string
                        required:
                        - size
                        - type
                        type: object
                      spotMarketOptions:
                        description: Asks for spot instances, even when empty.
                        properties:
                          maxPrice:
                            description: The hourly limit. The default is the on-demand
                              price.
                            type: string
                        type: object
                      subnets:
                        description: 'Subnet IDs: one in each zone, or a private and
                          a public one.'
                        items:
                          type: string
                        type: array
                      type:
                        description: The instance type, such as m6i.xlarge.
                        minLength: 1
                        type: string
                      userTags:
                        additionalProperties:
                          type: string
                        description: Instance tags. They win over the ClusterDeployment's.
                        type: object
                      zones:
                        description: Availability or Local Zones. The default is the
                          zones of the subnets, else every zone where the cluster
                          has one.
                        items:
                          minLength: 1
                          type: string
                        type: array
                    required:
                    - rootVolume
                    - type
                    type: object
                  azure:
                    description: ZonalPool is a pool on Azure, GCP or IBM Cloud. Its
                      other fields are stored but not read.
                    properties:
                      zones:
                        items:
                          type: string
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  gcp:
                    description: ZonalPool is a pool on Azure, GCP or IBM Cloud. Its
                      other fields are stored but not read.
                    properties:
                      zones:
                        items:
                          type: string
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ibmcloud:
                    description: ZonalPool is a pool on Azure, GCP or IBM Cloud. Its
                      other fields are stored but not read.
                    properties:
                      zones:
                        items:
                          type: string
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  nutanix:
                    description: NutanixPool is a pool on Nutanix. Its other fields
                      are stored but not read.
                    properties:
                      failureDomains:
                        items:
                          type: string
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  openstack:
                    description: OpenStackPool is a pool on OpenStack. Its fields
                      are stored but not read.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  vsphere:
                    description: VSpherePool describes vSphere virtual machines.
                    properties:
                      coresPerSocket:
                        format: int32
                        minimum: 1
                        type: integer
                      cpus:
                        format: int32
                        minimum: 1
                        type: integer
                      dataDisks:
                        items:
                          description: VSphereDataDisk describes one more disk.
                          properties:
                            name:
                              type: string
                            provisioningMode:
                              enum:
                              - Thin
                              - Thick
                              - EagerlyZeroed
                              type: string
                            sizeGiB:
                              format: int32
                              type: integer
                          required:
                          - name
                          - sizeGiB
                          type: object
                        maxItems: 29
                        type: array
                      memoryMB:
                        format: int64
                        minimum: 1
                        type: integer
                      osDisk:
                        description: VSphereOSDisk describes a virtual machine's boot
                          disk.
                        properties:
                          diskSizeGB:
                            format: int32
                            minimum: 1
                            type: integer
                        required:
                        - diskSizeGB
                        type: object
                      resourcePool:
                        description: Replaces the failure domains' resource pools.
                        type: string
                      tagIDs:
                        description: Replaces the failure domains' tags.
                        items:
                          type: string
                        maxItems: 10
                        type: array
                      zones:
                        description: Names of failure domains. The default is all
                          of the cluster's.
                        items:
                          type: string
                        type: array
                    required:
                    - coresPerSocket
                    - cpus
                    - memoryMB
                    - osDisk
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set exactly one platform
                  rule: '[has(self.aws), has(self.vsphere), has(self.azure), has(self.gcp),
                    has(self.openstack), has(self.ibmcloud), has(self.nutanix)].filter(set,
                    set).size() == 1'
              replicas:
                description: A fixed number of machines. With neither this nor autoscaling,
                  MachineSets keep their size.
                format: int64
                minimum: 0
                type: integer
              taints:
                description: Taints for the pool's Nodes. Of two with the same key
                  and effect, the first counts.
                items:
                  description: |-
                    The node this Taint is attached to has the "effect" on
                    any pod that does not tolerate the Taint.
                  properties:
                    effect:
                      description: |-
                        Required. The effect of the taint on pods
                        that do not tolerate the taint.
                        Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: Required. The taint key to be applied to a node.
                      type: string
                    timeAdded:
                      description: TimeAdded represents the time at which the taint
                        was added.
                      format: date-time
                      type: string
                    value:
                      description: The taint value corresponding to the taint key.
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                type: array
            required:
            - clusterDeploymentRef
            - name
            - platform
            type: object
            x-kubernetes-validations:
            - message: set replicas or autoscaling, not both
              rule: '!(has(self.replicas) && has(self.autoscaling))'
            - message: autoscaling.minReplicas must be at least 1 on IBM Cloud and
                Nutanix
              rule: '!has(self.autoscaling) || self.autoscaling.minReplicas >= 1 ||
                !(has(self.platform.ibmcloud) || has(self.platform.nutanix))'
          status:
            description: MachinePoolStatus is what was last seen of a pool.
            properties:
              conditions:
                items:
                  description: Condition is Hive's form of a status condition, which
                    has no observedGeneration.
                  properties:
                    lastProbeTime:
                      description: When the status, reason or message last changed.
                      format: date-time
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              controlledByReplica:
                description: The ordinal of the Hive controller in charge. Poolkeeper
                  keeps what Hive wrote, and else writes 0.
                format: int64
                type: integer
              machineSets:
                description: The MachineSets that are paired with the pool.
                items:
                  description: MachineSetStatus is what was last seen of one MachineSet.
                  properties:
                    errorMessage:
                      type: string
                    errorReason:
                      type: string
                    maxReplicas:
                      format: int32
                      type: integer
                    minReplicas:
                      format: int32
                      type: integer
                    name:
                      type: string
                    readyReplicas:
                      format: int32
                      type: integer
                    replicas:
                      format: int32
                      type: integer
                  required:
                  - maxReplicas
                  - minReplicas
                  - name
                  - replicas
                  type: object
                type: array
              ownedLabels:
                description: The keys of the Node labels that the pool has set, and
                  so may remove.
                items:
                  type: string
                type: array
              ownedMachineLabels:
                description: The keys of the Machine labels that the pool has set,
                  and so may remove.
                items:
                  type: string
                type: array
              ownedTaints:
                description: The taints that the pool has set, and so may remove.
                items:
                  description: TaintIdentifier is what makes two taints the same.
                  properties:
                    effect:
                      type: string
                    key:
                      type: string
                  type: object
                type: array
              replicas:
                description: The sum of the replicas that the pool's MachineSets ask
                  for.
                format: int32
                type: integer
            type: object
        required:
        - metadata
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be <spec.clusterDeploymentRef.name>-<spec.name>
          rule: self.metadata.name == self.spec.clusterDeploymentRef.name + '-' +
            self.spec.name
    served: true
    storage: true
    subresources:
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
