---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.21.0
  name: clusterdeployments.hive.openshift.io
spec:
  group: hive.openshift.io
  names:
    kind: ClusterDeployment
    listKind: ClusterDeploymentList
    plural: clusterdeployments
    shortNames:
    - cd
    singular: clusterdeployment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterMetadata.infraID
      name: InfraID
      type: string
    - jsonPath: .spec.platform.aws.region
      name: Region
      type: string
    - jsonPath: .spec.installed
      name: Installed
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: ClusterDeployment is one spoke cluster. Poolkeeper only reads
          it.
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
            description: ClusterDeploymentSpec says where a cluster is and how to
              reach it. Hive's other fields are stored but not read.
            properties:
              clusterMetadata:
                description: ClusterMetadata identifies an installed cluster.
                properties:
                  adminKubeconfigSecretRef:
                    description: A Secret whose key "kubeconfig" reaches the cluster.
                    properties:
                      name:
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  infraID:
                    description: The status.infrastructureName of the cluster's Infrastructure
                      object.
                    type: string
                  platform:
                    description: PlatformMetadata is what the installer recorded of
                      a cluster's cloud.
                    properties:
                      azure:
                        description: AzureMetadata names a cluster's resource group.
                        properties:
                          resourceGroupName:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      gcp:
                        description: GCPMetadata names the host project of a cluster's
                          shared VPC.
                        properties:
                          networkProjectID:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - adminKubeconfigSecretRef
                - infraID
                type: object
                x-kubernetes-preserve-unknown-fields: true
              controlPlaneConfig:
                description: ControlPlaneConfig changes how the cluster's API server
                  is reached.
                properties:
                  apiServerIPOverride:
                    description: An address to dial in place of the URL's host.
                    type: string
                  apiURLOverride:
                    description: Replaces the kubeconfig's URL while the condition
                      ActiveAPIURLOverride is True.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              installed:
                description: Pools wait until this is true.
                type: boolean
              platform:
                description: ClusterPlatform is where a cluster runs. Other platforms
                  are stored but not read.
                properties:
                  aws:
                    description: AWSCluster is a cluster's AWS account and region.
                    properties:
                      credentialsAssumeRole:
                        description: AWSAssumeRole is a role that the service provider's
                          credentials may assume.
                        properties:
                          externalID:
                            type: string
                          roleARN:
                            type: string
                        required:
                        - roleARN
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      credentialsSecretRef:
                        description: A Secret with AWS credentials. It wins over credentialsAssumeRole.
                        properties:
                          name:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      region:
                        type: string
                      userTags:
                        additionalProperties:
                          type: string
                        description: Tags for the instances of every pool.
                        type: object
                    required:
                    - region
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  azure:
                    description: RegionalCluster is a cluster on Azure, GCP or IBM
                      Cloud.
                    properties:
                      region:
                        description: The default is the region of the cluster's Machines.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  gcp:
                    description: RegionalCluster is a cluster on Azure, GCP or IBM
                      Cloud.
                    properties:
                      region:
                        description: The default is the region of the cluster's Machines.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ibmcloud:
                    description: RegionalCluster is a cluster on Azure, GCP or IBM
                      Cloud.
                    properties:
                      region:
                        description: The default is the region of the cluster's Machines.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  nutanix:
                    description: PrivateCloudCluster is a cluster on OpenStack or
                      Nutanix. Its fields are stored but not read.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  openstack:
                    description: PrivateCloudCluster is a cluster on OpenStack or
                      Nutanix. Its fields are stored but not read.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  vsphere:
                    description: 'VSphereCluster is a cluster''s place in vSphere:
                      infrastructure, or else the older flat fields.'
                    properties:
                      cluster:
                        type: string
                      datacenter:
                        type: string
                      defaultDatastore:
                        type: string
                      folder:
                        type: string
                      infrastructure:
                        description: VSphereInfrastructure lists a cluster's vCenters
                          and failure domains.
                        properties:
                          failureDomains:
                            items:
                              description: VSphereFailureDomain is a part of vSphere
                                that fails as one.
                              properties:
                                name:
                                  type: string
                                server:
                                  type: string
                                topology:
                                  description: VSphereTopology is where a failure
                                    domain's virtual machines go.
                                  properties:
                                    computeCluster:
                                      type: string
                                    datacenter:
                                      type: string
                                    datastore:
                                      type: string
                                    folder:
                                      type: string
                                    networks:
                                      items:
                                        type: string
                                      type: array
                                    resourcePool:
                                      type: string
                                    tagIDs:
                                      items:
                                        type: string
                                      type: array
                                    template:
                                      type: string
                                  required:
                                  - computeCluster
                                  - datacenter
                                  - datastore
                                  - networks
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                zoneType:
                                  type: string
                              required:
                              - name
                              - server
                              - topology
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          hosts:
                            description: Present when the cluster uses static IP addresses.
                            items:
                              description: VSphereHost is a machine with a static
                                address.
                              properties:
                                networkDevice:
                                  description: VSphereNetworkDevice is a host's network
                                    interface.
                                  properties:
                                    nameservers:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                role:
                                  type: string
                              required:
                              - networkDevice
                              - role
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          vcenters:
                            items:
                              description: VSphereVCenter is one vCenter.
                              properties:
                                server:
                                  type: string
                              required:
                              - server
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      network:
                        type: string
                      vCenter:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              powerState:
                description: While this is Hibernating, the cluster is left alone.
                type: string
            required:
            - platform
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: ClusterDeploymentStatus is what Hive last saw of a cluster.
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
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
