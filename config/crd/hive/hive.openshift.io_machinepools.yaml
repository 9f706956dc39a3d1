---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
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
                x-kubernetes-preserve-unknown-fields: true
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
                x-kubernetes-preserve-unknown-fields: true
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
                        description: Security groups to attach beside those that a
                          set has or inherits.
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
                            description: Required (IMDSv2 only) or Optional. The default
                              is that of the pool's own sets, at first that of the
                              workers.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      rootVolume:
                        description: AWSRootVolume describes an instance's root EBS
                          volume, which is always encrypted.
                        properties:
                          iops:
                            description: For gp3, io1 and io2. Without it, the pool's
                              sets keep theirs.
                            format: int64
                            minimum: 0
                            type: integer
                          kmsKeyARN:
                            description: The default is the key of the pool's own
                              sets, at first that of the workers, else the account's.
                            type: string
                          size:
                            description: In GiB.
                            format: int64
                            minimum: 0
                            type: integer
                          type:
                            description: One of gp3, gp2, io1, io2 and standard.
                            minLength: 1
                            type: string
                        required:
                        - size
                        - type
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      spotMarketOptions:
                        description: Asks for spot instances, even when empty.
                        properties:
                          maxPrice:
                            description: The hourly limit. The default is the on-demand
                              price.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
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
                        description: Instance tags. They win over the ClusterDeployment's,
                          and a set's other tags stay.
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
                    x-kubernetes-preserve-unknown-fields: true
                  azure:
                    description: AzureFields describes Azure virtual machines.
                    properties:
                      computeSubnet:
                        description: The default is the subnet of the workers in each
                          zone.
                        type: string
                      networkResourceGroupName:
                        description: The resource group of virtualNetwork. It counts
                          only together with that.
                        type: string
                      osDisk:
                        description: AzureOSDisk describes a virtual machine's boot
                          disk.
                        properties:
                          diskEncryptionSet:
                            description: The default is that of the pool's own sets,
                              at first that of the workers.
                            properties:
                              name:
                                type: string
                              resourceGroup:
                                type: string
                              subscriptionId:
                                description: The default is the subscription of the
                                  cluster's Machines.
                                type: string
                            required:
                            - name
                            - resourceGroup
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          diskSizeGB:
                            format: int32
                            minimum: 1
                            type: integer
                          diskType:
                            description: The default is what the pool's sets have,
                              at first Premium_LRS.
                            enum:
                            - Standard_LRS
                            - Premium_LRS
                            - StandardSSD_LRS
                            type: string
                        required:
                        - diskSizeGB
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      osImage:
                        description: Pins a marketplace image. The default is the
                          image of the cluster's workers.
                        properties:
                          offer:
                            type: string
                          plan:
                            description: The default is WithPurchasePlan.
                            enum:
                            - WithPurchasePlan
                            - NoPurchasePlan
                            type: string
                          publisher:
                            type: string
                          sku:
                            type: string
                          version:
                            type: string
                        required:
                        - offer
                        - publisher
                        - sku
                        - version
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      osImageID:
                        description: 'Pins the boot image: a resource ID, or publisher:offer:sku:version.
                          It wins over osImage.'
                        type: string
                      outboundType:
                        description: UserDefinedRouting keeps the machines out of
                          the public load balancer. The default is to do as the workers
                          do.
                        type: string
                      type:
                        description: The VM size, such as Standard_D4s_v5.
                        minLength: 1
                        type: string
                      virtualNetwork:
                        description: The default is that of the cluster's workers.
                        type: string
                      vmNetworkingType:
                        description: The default is Accelerated only if a worker of
                          the same size has that.
                        enum:
                        - Accelerated
                        - Basic
                        type: string
                      zones:
                        description: Availability zones, such as "1". The default
                          is the pool's own, at first those of the workers.
                        items:
                          minLength: 1
                          type: string
                        type: array
                    required:
                    - osDisk
                    - type
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  gcp:
                    description: GCPFields describes Compute Engine instances.
                    properties:
                      networkProjectID:
                        description: The host project of a shared VPC. The default
                          is that of the cluster's workers.
                        type: string
                      onHostMaintenance:
                        enum:
                        - Migrate
                        - Terminate
                        type: string
                      osDisk:
                        description: GCPOSDisk describes an instance's boot disk.
                        properties:
                          diskSizeGB:
                            description: The default is what the pool's sets have,
                              at first 128.
                            format: int64
                            maximum: 65536
                            minimum: 16
                            type: integer
                          diskType:
                            description: |-
                              The default is what the pool's sets have, if the machine type can boot from it. Else it is pd-ssd,
                              or hyperdisk-balanced for the families that need it, such as C4 and N4.
                            type: string
                          encryptionKey:
                            description: The default is the key of the pool's own
                              sets, at first that of the workers.
                            properties:
                              kmsKey:
                                description: GCPKMSKey names a key in Cloud KMS.
                                properties:
                                  keyRing:
                                    type: string
                                  location:
                                    type: string
                                  name:
                                    type: string
                                  projectID:
                                    description: The default is the cluster's project.
                                    type: string
                                required:
                                - keyRing
                                - location
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              kmsKeyServiceAccount:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      secureBoot:
                        enum:
                        - Enabled
                        - Disabled
                        type: string
                      serviceAccount:
                        description: The e-mail address of the instances' account.
                          The default is that of the cluster's workers.
                        type: string
                      tags:
                        description: Network tags to attach beside those that a set
                          has or inherits.
                        items:
                          type: string
                        type: array
                      type:
                        description: The machine type, such as n2-standard-4.
                        minLength: 1
                        type: string
                      userTags:
                        description: Resource Manager tags.
                        items:
                          description: GCPUserTag is a Resource Manager tag.
                          properties:
                            key:
                              type: string
                            parentID:
                              description: The organization or project in which the
                                tag is defined.
                              type: string
                            value:
                              type: string
                          required:
                          - key
                          - parentID
                          - value
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      zones:
                        description: Zones in full, such as us-east1-b. The default
                          is the pool's own, at first those of the workers.
                        items:
                          minLength: 1
                          type: string
                        type: array
                    required:
                    - type
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ibmcloud:
                    description: IBMCloudFields describes virtual servers in an IBM
                      Cloud VPC.
                    properties:
                      bootVolume:
                        description: IBMCloudBootVolume describes a server's boot
                          volume.
                        properties:
                          encryptionKey:
                            description: |-
                              The CRN of a root key. The default is that of the pool's own sets, at first that of the workers,
                              else a key that IBM manages.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      dedicatedHosts:
                        description: One host for each of zones, in the same order.
                        items:
                          description: IBMCloudDedicatedHost is a host that already
                            exists.
                          properties:
                            name:
                              description: The default is the host that the installer
                                made for the zone's workers.
                              type: string
                            profile:
                              description: Only the installer reads this.
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      type:
                        description: The instance profile, such as bx2-4x16. The default
                          is that of the cluster's workers.
                        type: string
                      zones:
                        description: Zones in full, such as us-south-1. The default
                          is the pool's own, at first those of the workers.
                        items:
                          type: string
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  nutanix:
                    description: NutanixFields describes Nutanix virtual machines.
                    properties:
                      bootType:
                        description: The default is what the pool's sets have, at
                          first Legacy.
                        enum:
                        - ""
                        - Legacy
                        - UEFI
                        - SecureBoot
                        type: string
                      categories:
                        items:
                          description: NutanixCategory is a Prism category.
                          properties:
                            key:
                              maxLength: 64
                              minLength: 1
                              type: string
                            value:
                              maxLength: 64
                              minLength: 1
                              type: string
                          required:
                          - key
                          - value
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                        x-kubernetes-list-map-keys:
                        - key
                        x-kubernetes-list-type: map
                      coresPerSocket:
                        format: int32
                        minimum: 1
                        type: integer
                      cpus:
                        description: The number of sockets.
                        format: int32
                        minimum: 1
                        type: integer
                      dataDisks:
                        items:
                          description: NutanixDataDisk describes one more disk.
                          properties:
                            dataSource:
                              description: An image to fill the disk from. The default
                                is a blank disk.
                              properties:
                                name:
                                  type: string
                                type:
                                  description: Which of the two other fields counts.
                                  enum:
                                  - uuid
                                  - name
                                  type: string
                                uuid:
                                  type: string
                              required:
                              - type
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            deviceProperties:
                              description: NutanixDeviceProperties says how a disk
                                is attached.
                              properties:
                                adapterType:
                                  enum:
                                  - SCSI
                                  - IDE
                                  - PCI
                                  - SATA
                                  - SPAPR
                                  type: string
                                deviceIndex:
                                  format: int32
                                  minimum: 0
                                  type: integer
                                deviceType:
                                  description: The default is Disk.
                                  enum:
                                  - Disk
                                  - CDRom
                                  type: string
                              required:
                              - adapterType
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            diskSize:
                              anyOf:
                              - type: integer
                              - type: string
                              description: At least 1Gi.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            storageConfig:
                              description: NutanixStorageConfig says where a disk
                                is kept.
                              properties:
                                diskMode:
                                  description: The default is Standard.
                                  enum:
                                  - Standard
                                  - Flash
                                  type: string
                                storageContainer:
                                  description: NutanixStorageContainer refers to a
                                    storage container.
                                  properties:
                                    type:
                                      enum:
                                      - uuid
                                      type: string
                                    uuid:
                                      type: string
                                  required:
                                  - type
                                  - uuid
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - diskSize
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      failureDomains:
                        description: Names from the cluster's Infrastructure object.
                          The default is the pool's own, at first those of the workers.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: set
                      gpus:
                        items:
                          description: NutanixGPU is a GPU to attach.
                          properties:
                            deviceID:
                              format: int32
                              type: integer
                            name:
                              type: string
                            type:
                              enum:
                              - Name
                              - DeviceID
                              type: string
                          required:
                          - type
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: set name for the type Name, or deviceID for the
                              type DeviceID
                            rule: (self.type == 'Name') == has(self.name) && (self.type
                              == 'DeviceID') == has(self.deviceID)
                        type: array
                      memoryMiB:
                        format: int32
                        minimum: 1
                        type: integer
                      osDisk:
                        description: NutanixOSDisk describes a virtual machine's boot
                          disk.
                        properties:
                          diskSizeGiB:
                            description: The default is what the pool's sets have,
                              at first 120.
                            format: int32
                            type: integer
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      project:
                        description: NutanixIdentifier refers to something in Prism.
                        properties:
                          name:
                            type: string
                          type:
                            description: Which of the two other fields counts.
                            enum:
                            - uuid
                            - name
                            type: string
                          uuid:
                            type: string
                        required:
                        - type
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - coresPerSocket
                    - cpus
                    - memoryMiB
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  openstack:
                    description: OpenStackFields describes Nova servers.
                    properties:
                      additionalSecurityGroupIDs:
                        description: Security groups to attach beside those that a
                          set has or inherits.
                        items:
                          type: string
                        type: array
                      flavor:
                        minLength: 1
                        type: string
                      rootVolume:
                        description: Boots from a Cinder volume. The default is what
                          the pool's sets have, at first the flavor's own disk.
                        properties:
                          size:
                            description: In GiB.
                            type: integer
                          type:
                            type: string
                        required:
                        - size
                        - type
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - flavor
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
                          x-kubernetes-preserve-unknown-fields: true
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
                        x-kubernetes-preserve-unknown-fields: true
                      resourcePool:
                        description: For every failure domain. The default is that
                          of the domain's sets, else of the domain.
                        type: string
                      tagIDs:
                        description: Tags to attach beside those that a set has or
                          inherits.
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
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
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
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            required:
            - clusterDeploymentRef
            - name
            - platform
            type: object
            x-kubernetes-preserve-unknown-fields: true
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
                  x-kubernetes-preserve-unknown-fields: true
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
                  x-kubernetes-preserve-unknown-fields: true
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
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              replicas:
                description: The sum of the replicas that the pool's MachineSets ask
                  for.
                format: int32
                type: integer
            type: object
            x-kubernetes-preserve-unknown-fields: true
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
