---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.21.0
  name: rolloutpolicies.poolkeeper.io
spec:
  group: poolkeeper.io
  names:
    kind: RolloutPolicy
    listKind: RolloutPolicyList
    plural: rolloutpolicies
    singular: rolloutpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.paused
      name: Paused
      type: boolean
    - jsonPath: .status.conditions[?(@.type=="Valid")].status
      name: Valid
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].reason
      name: Progressing
      type: string
    - jsonPath: .status.conditions[?(@.type=="Halted")].status
      name: Halted
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RolloutPolicy stages the changes to all MachinePools of a hub.
          A pool's cluster has none of a change until its turn.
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
            description: PolicySpec says in which order, and how fast, changes reach
              the clusters.
            properties:
              maxSurge:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MaxSurge is for the pools without the annotation poolkeeper.io/max-surge, while they have their turn:
                  a number, a percentage or "never". The default is 1.
                pattern: ^([0-9]{1,5}%?|never)$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must not be negative
                  rule: type(self) == string || self >= 0
              paused:
                description: Paused lets no turn and no step begin, and no template
                  change. Steps under way finish, and scaling goes on.
                type: boolean
              settle:
                description: Settle is how long a change in a later stage waits for
                  the rest of its commit. The default is 3m.
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$
                type: string
              stages:
                description: Stages go in this order. A cluster is in the first that
                  selects it, or else in a last stage, "rest".
                items:
                  description: Stage is a group of clusters whose pools finish a change
                    before the next group's begin.
                  properties:
                    approval:
                      description: 'Approval is Automatic, the default, or Manual:
                        each change then waits for `poolkeeper rollout approve`.'
                      enum:
                      - Automatic
                      - Manual
                      type: string
                    clusterSelector:
                      description: ClusterSelector picks ClusterDeployments by their
                        labels. Without it, the stage has all that are left.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    maxConcurrency:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        MaxConcurrency is how many pools may have their turn at once: a number, or a percentage of the stage's pools,
                        rounded up. The default is 1.
                      pattern: ^[1-9][0-9]{0,5}%?$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be at least 1
                        rule: type(self) == string || self >= 1
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    soak:
                      description: Soak is how long a pool has to be up to date and
                        Ready before its turn ends. The default is 10m.
                      maxLength: 32
                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: each stage needs a name of its own
                  rule: self.all(a, self.exists_one(b, b.name == a.name))
            type: object
          status:
            description: PolicyStatus says where the changes have got to.
            properties:
              conditions:
                description: Conditions are Valid, Progressing and Halted.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                format: int64
                type: integer
              stages:
                items:
                  description: StageStatus counts a stage's pools. Each is in one
                    of the five counts that follow Pools.
                  properties:
                    done:
                      description: Done pools have no change.
                      format: int32
                      type: integer
                    failing:
                      description: Failing pools have begun, and are halted, not Ready
                        or unreachable, or their change is refused.
                      format: int32
                      type: integer
                    failingPools:
                      description: FailingPools names the first of the failing pools,
                        as namespace/name.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      type: string
                    passedOver:
                      description: 'PassedOver pools have a change that holds nobody
                        back: it is skipped, or the cluster is hibernating or paused.'
                      format: int32
                      type: integer
                    pools:
                      format: int32
                      type: integer
                    underWay:
                      description: UnderWay pools have their turn, and are rolling
                        or soaking.
                      format: int32
                      type: integer
                    waiting:
                      description: Waiting pools have a change that has not begun,
                        or have yet to say whether they have one.
                      format: int32
                      type: integer
                  required:
                  - done
                  - failing
                  - name
                  - passedOver
                  - pools
                  - underWay
                  - waiting
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-validations:
        - message: a hub has one RolloutPolicy, named default
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources:
      status: {}
