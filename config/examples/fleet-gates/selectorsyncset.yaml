# Written by hack/syncset.sh. Hive delivers this to each cluster whose ClusterDeployment has the label below.
apiVersion: hive.openshift.io/v1
kind: SelectorSyncSet
metadata:
  name: poolkeeper-gate
spec:
  clusterDeploymentSelector:
    matchLabels:
      poolkeeper.io/gate: "true"
  # Sync could delete the gate before its rules, whose taints would then stay.
  resourceApplyMode: Upsert
  resources:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          controller-gen.kubebuilder.io/version: v0.21.0
        name: nodereadinessrules.readiness.node.x-k8s.io
      spec:
        group: readiness.node.x-k8s.io
        names:
          kind: NodeReadinessRule
          listKind: NodeReadinessRuleList
          plural: nodereadinessrules
          shortNames:
          - nrr
          singular: nodereadinessrule
        scope: Cluster
        versions:
        - additionalPrinterColumns:
          - jsonPath: .spec.enforcementMode
            name: Mode
            type: string
          - jsonPath: .spec.taint.key
            name: Taint
            type: string
          - jsonPath: .spec.taint.effect
            name: Effect
            type: string
          - jsonPath: .spec.dryRun
            name: DryRun
            type: boolean
          - jsonPath: .metadata.creationTimestamp
            name: Age
            type: date
          name: v1alpha1
          schema:
            openAPIV3Schema:
              description: NodeReadinessRule keeps a taint on the Nodes that it selects
                until they report the conditions that it names.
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
                  description: RuleSpec says which Nodes are gated, by which taint, and
                    until when.
                  properties:
                    conditionPolicy:
                      description: ConditionPolicy says whether all conditions must be met,
                        which is the default, or any one.
                      enum:
                      - allOf
                      - anyOf
                      type: string
                    conditions:
                      description: Conditions are what a Node must report to be let go.
                      items:
                        description: Requirement is the status that one Node condition must
                          have.
                        properties:
                          defaultStatus:
                            description: DefaultStatus stands in when the Node lacks the
                              condition. Absent, it is Unknown.
                            enum:
                            - "True"
                            - "False"
                            - Unknown
                            type: string
                          requiredStatus:
                            description: RequiredStatus is the status that meets the requirement.
                            enum:
                            - "True"
                            - "False"
                            - Unknown
                            type: string
                          type:
                            description: Type is the Node condition's type.
                            maxLength: 316
                            minLength: 1
                            type: string
                        required:
                        - requiredStatus
                        - type
                        type: object
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - type
                      x-kubernetes-list-type: map
                      x-kubernetes-validations:
                      - message: conditions cannot be changed
                        rule: self == oldSelf
                    dryRun:
                      description: DryRun counts in status what the rule would do, and writes
                        no Node.
                      type: boolean
                    enforcementMode:
                      description: EnforcementMode says whether a Node is gated only until
                        it first meets the conditions, or whenever it does not.
                      enum:
                      - bootstrap-only
                      - continuous
                      type: string
                      x-kubernetes-validations:
                      - message: enforcementMode cannot be changed
                        rule: self == oldSelf
                    nodeSelector:
                      description: NodeSelector picks the Nodes to gate. It may not be empty.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector requirements.
                            The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector applies
                                  to.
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
                      x-kubernetes-validations:
                      - message: nodeSelector cannot be changed
                        rule: self == oldSelf
                      - message: 'an empty nodeSelector would taint every Node: name at
                          least one label'
                        rule: has(self.matchLabels) && size(self.matchLabels) > 0 || has(self.matchExpressions)
                          && size(self.matchExpressions) > 0
                      - message: an operator must be In or NotIn with values, or Exists
                          or DoesNotExist without
                        rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                          has(e.values) && size(e.values) > 0 ? e.operator == ''In'' ||
                          e.operator == ''NotIn'' : e.operator == ''Exists'' || e.operator
                          == ''DoesNotExist'')'
                    taint:
                      description: Taint is what a gated Node carries.
                      properties:
                        effect:
                          description: Effect is what the taint does to Pods that do not
                            tolerate it. NoExecute evicts running ones.
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                          x-kubernetes-validations:
                          - message: effect cannot be changed
                            rule: self == oldSelf
                        key:
                          description: Key has the form readiness.k8s.io/NAME.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: key cannot be changed
                            rule: self == oldSelf
                          - message: must be readiness.k8s.io/NAME with no second slash,
                              such as readiness.k8s.io/network-unavailable; NAME is up to
                              63 letters, digits, '-', '_' or '.', and begins and ends with
                              a letter or digit
                            rule: self.matches('^readiness[.]k8s[.]io/[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                        timeAdded:
                          description: TimeAdded is copied to the Node as it is.
                          format: date-time
                          type: string
                        value:
                          description: Value is a label value. It goes on the taints that
                            the rule adds.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: must be letters, digits, '-', '_' or '.', and begin
                              and end with a letter or digit
                            rule: self.matches('^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$')
                      required:
                      - effect
                      - key
                      type: object
                      x-kubernetes-validations:
                      - message: value cannot be changed once it is set
                        rule: '!has(oldSelf.value) || has(self.value) && self.value == oldSelf.value'
                  required:
                  - conditions
                  - enforcementMode
                  - nodeSelector
                  - taint
                  type: object
                  x-kubernetes-validations:
                  - message: conditionPolicy cannot be changed
                    rule: (has(self.conditionPolicy) && self.conditionPolicy == 'anyOf')
                      == (has(oldSelf.conditionPolicy) && oldSelf.conditionPolicy == 'anyOf')
                  - message: conditionPolicy anyOf needs enforcementMode continuous
                    optionalOldSelf: true
                    rule: oldSelf.hasValue() || self.enforcementMode != 'bootstrap-only'
                      || !has(self.conditionPolicy) || self.conditionPolicy == 'allOf'
                  - message: 'defaultStatus needs enforcementMode continuous: a default
                      could complete a Node before its agent has reported'
                    optionalOldSelf: true
                    rule: oldSelf.hasValue() || self.enforcementMode != 'bootstrap-only'
                      || self.conditions.all(c, !has(c.defaultStatus))
                status:
                  description: RuleStatus shows how the selected Nodes stand. In a large
                    cluster its lists are cut short, held Nodes first.
                  minProperties: 1
                  properties:
                    appliedNodes:
                      description: AppliedNodes are the selected Nodes that have not failed,
                        tainted or not.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 5000
                      type: array
                      x-kubernetes-list-type: set
                    dryRunResults:
                      description: DryRunResults is present while spec.dryRun is true.
                      properties:
                        affectedNodes:
                          description: AffectedNodes counts the selected Nodes.
                          format: int32
                          minimum: 0
                          type: integer
                        riskyOperations:
                          description: RiskyOperations counts the Nodes that do not report
                            one of the conditions at all.
                          format: int32
                          minimum: 0
                          type: integer
                        summary:
                          description: Summary is the counts as a sentence.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        taintsToAdd:
                          description: TaintsToAdd counts the Nodes that miss the conditions
                            and lack the taint.
                          format: int32
                          minimum: 0
                          type: integer
                        taintsToRemove:
                          description: TaintsToRemove counts the Nodes that meet the conditions
                            and have the taint.
                          format: int32
                          minimum: 0
                          type: integer
                      required:
                      - summary
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    failedNodes:
                      description: FailedNodes are the Nodes that could not be written.
                        An unmet condition is no failure.
                      items:
                        description: NodeFailure is a write to a Node that was refused,
                          and is being retried.
                        properties:
                          lastEvaluationTime:
                            description: LastEvaluationTime is when this entry last changed.
                            format: date-time
                            type: string
                          message:
                            maxLength: 10240
                            minLength: 1
                            type: string
                          nodeName:
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          reason:
                            maxLength: 256
                            minLength: 1
                            type: string
                        required:
                        - lastEvaluationTime
                        - nodeName
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      maxItems: 5000
                      type: array
                      x-kubernetes-list-map-keys:
                      - nodeName
                      x-kubernetes-list-type: map
                    nodeEvaluations:
                      description: NodeEvaluations give the conditions and the taint of
                        the applied Nodes.
                      items:
                        description: NodeEvaluation is how one Node stands with the rule.
                        properties:
                          conditionResults:
                            items:
                              description: ConditionResult sets what a Node reports beside
                                what the rule requires.
                              properties:
                                currentStatus:
                                  description: CurrentStatus is the Node's status for the
                                    condition, or Unknown if it has none.
                                  enum:
                                  - "True"
                                  - "False"
                                  - Unknown
                                  type: string
                                defaultStatus:
                                  description: DefaultStatus stands in when the Node lacks
                                    the condition. Absent, it is Unknown.
                                  enum:
                                  - "True"
                                  - "False"
                                  - Unknown
                                  type: string
                                requiredStatus:
                                  description: RequiredStatus is the status that meets the
                                    requirement.
                                  enum:
                                  - "True"
                                  - "False"
                                  - Unknown
                                  type: string
                                type:
                                  description: Type is the Node condition's type.
                                  maxLength: 316
                                  minLength: 1
                                  type: string
                              required:
                              - currentStatus
                              - requiredStatus
                              - type
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 5000
                            type: array
                            x-kubernetes-list-map-keys:
                            - type
                            x-kubernetes-list-type: map
                          lastEvaluationTime:
                            description: LastEvaluationTime is when this entry last changed.
                            format: date-time
                            type: string
                          nodeName:
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          taintStatus:
                            description: TaintStatus says whether a Node carries the rule's
                              taint.
                            enum:
                            - Present
                            - Absent
                            type: string
                        required:
                        - conditionResults
                        - lastEvaluationTime
                        - nodeName
                        - taintStatus
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      maxItems: 5000
                      type: array
                      x-kubernetes-list-map-keys:
                      - nodeName
                      x-kubernetes-list-type: map
                    observedGeneration:
                      description: ObservedGeneration is the generation of the spec that
                        this status describes.
                      format: int64
                      minimum: 1
                      type: integer
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              required:
              - spec
              type: object
          selectableFields:
          - jsonPath: .spec.enforcementMode
          - jsonPath: .spec.taint.key
          - jsonPath: .spec.dryRun
          served: true
          storage: true
          subresources:
            status: {}
    - apiVersion: v1
      kind: Namespace
      metadata:
        labels:
          app.kubernetes.io/name: poolkeeper-gate
          pod-security.kubernetes.io/enforce: restricted
          pod-security.kubernetes.io/warn: restricted
        name: poolkeeper-gate
    - apiVersion: v1
      kind: ServiceAccount
      metadata:
        labels:
          app.kubernetes.io/name: poolkeeper-gate
        name: poolkeeper-gate
        namespace: poolkeeper-gate
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata:
        labels:
          app.kubernetes.io/name: poolkeeper-gate
        name: poolkeeper-gate-leader-election
        namespace: poolkeeper-gate
      rules:
      - apiGroups:
        - coordination.k8s.io
        resources:
        - leases
        verbs:
        - get
        - create
        - update
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata:
        labels:
          app.kubernetes.io/name: poolkeeper-gate
        name: poolkeeper-gate
      rules:
      - apiGroups:
        - ""
        resources:
        - nodes
        verbs:
        - get
        - list
        - watch
        - patch
      - apiGroups:
        - readiness.node.x-k8s.io
        resources:
        - nodereadinessrules
        verbs:
        - list
        - watch
        - patch
      - apiGroups:
        - readiness.node.x-k8s.io
        resources:
        - nodereadinessrules/status
        verbs:
        - update
      - apiGroups:
        - events.k8s.io
        resources:
        - events
        verbs:
        - create
      - apiGroups:
        - coordination.k8s.io
        resourceNames:
        - ba65f13e.readiness.node.x-k8s.io
        - poolkeeper-gate
        resources:
        - leases
        verbs:
        - list
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata:
        labels:
          app.kubernetes.io/name: poolkeeper-gate
        name: poolkeeper-gate-leader-election
        namespace: poolkeeper-gate
      roleRef:
        apiGroup: rbac.authorization.k8s.io
        kind: Role
        name: poolkeeper-gate-leader-election
      subjects:
      - kind: ServiceAccount
        name: poolkeeper-gate
        namespace: poolkeeper-gate
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata:
        labels:
          app.kubernetes.io/name: poolkeeper-gate
        name: poolkeeper-gate
      roleRef:
        apiGroup: rbac.authorization.k8s.io
        kind: ClusterRole
        name: poolkeeper-gate
      subjects:
      - kind: ServiceAccount
        name: poolkeeper-gate
        namespace: poolkeeper-gate
    - apiVersion: apps/v1
      kind: Deployment
      metadata:
        labels:
          app.kubernetes.io/name: poolkeeper-gate
        name: poolkeeper-gate
        namespace: poolkeeper-gate
      spec:
        replicas: 2
        selector:
          matchLabels:
            app.kubernetes.io/name: poolkeeper-gate
        template:
          metadata:
            labels:
              app.kubernetes.io/name: poolkeeper-gate
          spec:
            containers:
            - args:
              - gate
              - --leader-elect
              image: poolkeeper:latest
              livenessProbe:
                httpGet:
                  path: /healthz
                  port: probes
                periodSeconds: 20
                timeoutSeconds: 5
              name: gate
              ports:
              - containerPort: 8080
                name: metrics
              - containerPort: 8081
                name: probes
              readinessProbe:
                httpGet:
                  path: /readyz
                  port: probes
                periodSeconds: 5
                timeoutSeconds: 3
              resources:
                requests:
                  cpu: 10m
                  memory: 96Mi
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop:
                  - ALL
                readOnlyRootFilesystem: true
              terminationMessagePolicy: FallbackToLogsOnError
            priorityClassName: system-cluster-critical
            securityContext:
              runAsNonRoot: true
              seccompProfile:
                type: RuntimeDefault
            serviceAccountName: poolkeeper-gate
            tolerations:
            - effect: NoSchedule
              operator: Exists
            topologySpreadConstraints:
            - labelSelector:
                matchLabels:
                  app.kubernetes.io/name: poolkeeper-gate
              maxSkew: 1
              topologyKey: kubernetes.io/hostname
              whenUnsatisfiable: ScheduleAnyway
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata:
        labels:
          app.kubernetes.io/name: poolkeeper-gate
        name: poolkeeper-gate
        namespace: poolkeeper-gate
      spec:
        maxUnavailable: 1
        selector:
          matchLabels:
            app.kubernetes.io/name: poolkeeper-gate
        unhealthyPodEvictionPolicy: AlwaysAllow
    - apiVersion: readiness.node.x-k8s.io/v1alpha1
      kind: NodeReadinessRule
      metadata:
        name: storage
      spec:
        conditions:
        - requiredStatus: "True"
          type: example.com/StorageReady
        dryRun: true
        enforcementMode: bootstrap-only
        nodeSelector:
          matchLabels:
            node-role.kubernetes.io/worker: ""
        taint:
          effect: NoSchedule
          key: readiness.k8s.io/storage-unavailable
