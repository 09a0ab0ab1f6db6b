---
# Generated from the models by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: accesses.aws.setpoint.dev
  labels:
    app.kubernetes.io/name: setpoint
spec:
  group: aws.setpoint.dev
  scope: Namespaced
  names:
    kind: Access
    listKind: AccessList
    plural: accesses
    singular: access
    shortNames:
    - spaccess
    categories:
    - setpoint
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Progress
      type: string
      jsonPath: .status.progress
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: ARN
      type: string
      jsonPath: .status.arn
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        title: Setpoint 0.2.0
        description: The IAM role of one ServiceAccount.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What the pods of one ServiceAccount may do. Any other trust, boundary or policy
              on their role is drift.
            properties:
              serviceAccount:
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: must be an object's metadata.name
                  rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                description: 'The ServiceAccount, in this namespace, whose pods get the role. Default:
                  `metadata.name`.'
              createServiceAccount:
                type: boolean
                description: Make the ServiceAccount, last of all, and delete it with this object. Kubernetes
                  admits no pod before that, so none starts without credentials.
              allow:
                items:
                  properties:
                    bucketRef:
                      properties:
                        name:
                          description: The target's `metadata.name`.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be an object's metadata.name
                            rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                        namespace:
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be an object's metadata.name
                            rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          description: The target's namespace, if it is not this one. Its `sharedWith`
                            must allow this entry.
                      required:
                      - name
                      type: object
                      description: A Bucket. Its verbs are `read` (which also lists the prefix), `write`,
                        `delete`, `list` (the whole bucket) and `deleteVersions` (which is permanent).
                      x-kubernetes-map-type: atomic
                    queueRef:
                      properties:
                        name:
                          description: The target's `metadata.name`.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be an object's metadata.name
                            rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                        namespace:
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be an object's metadata.name
                            rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          description: The target's namespace, if it is not this one. Its `sharedWith`
                            must allow this entry.
                      required:
                      - name
                      type: object
                      description: A Queue to `send` to, `consume`, `monitor` or `purge`, or a dead-letter
                        queue to `redrive`.
                      x-kubernetes-map-type: atomic
                    topicRef:
                      properties:
                        name:
                          description: The target's `metadata.name`.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be an object's metadata.name
                            rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                        namespace:
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be an object's metadata.name
                            rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          description: The target's namespace, if it is not this one. Its `sharedWith`
                            must allow this entry.
                      required:
                      - name
                      type: object
                      description: A Topic to `publish` to.
                      x-kubernetes-map-type: atomic
                    keyRef:
                      properties:
                        name:
                          description: The target's `metadata.name`.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be an object's metadata.name
                            rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                        namespace:
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be an object's metadata.name
                            rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          description: The target's namespace, if it is not this one. Its `sharedWith`
                            must allow this entry.
                      required:
                      - name
                      type: object
                      description: A Key to `encrypt` or `decrypt` with directly.
                      x-kubernetes-map-type: atomic
                    bucketARN:
                      maxLength: 400
                      type: string
                      x-kubernetes-validations:
                      - message: must be an ARN like arn:aws:s3:::NAME
                        rule: self.matches(r'^arn:[a-z-]+:s3:::[-_.a-zA-Z0-9]+$')
                      description: A bucket that Setpoint does not manage. The Account's `grantable` must
                        cover the entry.
                    queueARN:
                      maxLength: 400
                      type: string
                      x-kubernetes-validations:
                      - message: must be an ARN like arn:aws:sqs:REGION:ACCOUNT:NAME
                        rule: self.matches(r'^arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[-_.a-zA-Z0-9]+$')
                      description: A queue that Setpoint does not manage. The Account's `grantable` must
                        cover the entry.
                    topicARN:
                      maxLength: 400
                      type: string
                      x-kubernetes-validations:
                      - message: must be an ARN like arn:aws:sns:REGION:ACCOUNT:NAME
                        rule: self.matches(r'^arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:[-_.a-zA-Z0-9]+$')
                      description: A topic that Setpoint does not manage. The Account's `grantable` must
                        cover the entry.
                    keyARN:
                      maxLength: 400
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be an ARN like arn:aws:kms:REGION:ACCOUNT:key/ID: IAM takes no
                          alias'
                        rule: self.matches(r'^arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/[-a-z0-9]+$')
                      description: A key that Setpoint does not manage, such as that of another entry's
                        bucket. The Account's `grantable` must cover the entry.
                    prefix:
                      maxLength: 1024
                      type: string
                      description: Only the bucket's objects whose keys start with this. It is plain text,
                        with no wildcards.
                    to:
                      items:
                        enum:
                        - read
                        - write
                        - delete
                        - list
                        - deleteVersions
                        - send
                        - consume
                        - monitor
                        - purge
                        - redrive
                        - publish
                        - encrypt
                        - decrypt
                        type: string
                      maxItems: 10
                      minItems: 1
                      type: array
                      description: What the pods may do with the target.
                    as:
                      maxLength: 100
                      type: string
                      x-kubernetes-validations:
                      - message: must be capitals, digits and _, starting with a letter
                        rule: self.matches(r'^[A-Z][A-Z0-9_]*$')
                      description: 'The stem of a reference''s variables: `WORK` gives `WORK_QUEUE_URL`.
                        Default: from the target''s name, which a release name or a `namePrefix` changes.'
                    actions:
                      items:
                        maxLength: 128
                        type: string
                        x-kubernetes-validations:
                        - message: must be like dynamodb:GetItem, with * and ? allowed only after the
                            colon
                          rule: self.matches(r'^[-a-z0-9]+:[-a-zA-Z0-9*?]+$')
                      maxItems: 50
                      minItems: 1
                      type: array
                      description: Any service's IAM actions, such as `dynamodb:GetItem`, in the place
                        of a target. The Account's `grantable` must cover the entry.
                    resources:
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 20
                      minItems: 1
                      type: array
                      description: The ARNs for `actions`, with `*`, `?`, `$(region)` and `$(accountID)`.
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of bucketRef, queueRef, topicRef, keyRef, bucketARN, queueARN,
                      topicARN, keyARN, actions
                    rule: '((has(self.bucketRef) ? 1 : 0) + (has(self.queueRef) ? 1 : 0) + (has(self.topicRef)
                      ? 1 : 0) + (has(self.keyRef) ? 1 : 0) + (has(self.bucketARN) ? 1 : 0) + (has(self.queueARN)
                      ? 1 : 0) + (has(self.topicARN) ? 1 : 0) + (has(self.keyARN) ? 1 : 0) + (has(self.actions)
                      ? 1 : 0) == 1)'
                  - fieldPath: .to
                    message: 'is required: add it'
                    rule: ((has(self.actions)) || (has(self.to)))
                  - fieldPath: .to
                    message: actions take resources, and no verbs
                    rule: '!(((has(self.actions)) && (has(self.to))))'
                  - fieldPath: .resources
                    message: is required with actions
                    rule: (!((has(self.actions))) || (has(self.resources)))
                  - fieldPath: .resources
                    message: only actions take them
                    rule: (!((has(self.resources))) || (has(self.actions)))
                  - fieldPath: .prefix
                    message: only a bucketRef or a bucketARN takes a prefix
                    rule: (!((has(self.prefix))) || ((has(self.bucketRef)) || (has(self.bucketARN))))
                  - fieldPath: .to
                    message: 'list is for the whole bucket: give it an entry of its own, with no prefix'
                    rule: '!(((has(self.prefix)) && ((has(self.to)) && ''list'' in self.to)))'
                  - fieldPath: .to
                    message: 'with bucketRef, use only: read, write, delete, list, deleteVersions'
                    rule: (!((has(self.bucketRef))) || (!((has(self.to))) || self.to.all(v, v in ["read",
                      "write", "delete", "list", "deleteVersions"])))
                  - fieldPath: .to
                    message: 'with queueRef, use only: send, consume, monitor, purge, redrive'
                    rule: (!((has(self.queueRef))) || (!((has(self.to))) || self.to.all(v, v in ["send",
                      "consume", "monitor", "purge", "redrive"])))
                  - fieldPath: .to
                    message: 'with topicRef, use only: publish'
                    rule: (!((has(self.topicRef))) || (!((has(self.to))) || self.to.all(v, v in ["publish"])))
                  - fieldPath: .to
                    message: 'with keyRef, use only: encrypt, decrypt'
                    rule: (!((has(self.keyRef))) || (!((has(self.to))) || self.to.all(v, v in ["encrypt",
                      "decrypt"])))
                  - fieldPath: .to
                    message: 'with bucketARN, use only: read, write, delete, list, deleteVersions'
                    rule: (!((has(self.bucketARN))) || (!((has(self.to))) || self.to.all(v, v in ["read",
                      "write", "delete", "list", "deleteVersions"])))
                  - fieldPath: .to
                    message: 'with queueARN, use only: send, consume, monitor, purge, redrive'
                    rule: (!((has(self.queueARN))) || (!((has(self.to))) || self.to.all(v, v in ["send",
                      "consume", "monitor", "purge", "redrive"])))
                  - fieldPath: .to
                    message: 'with topicARN, use only: publish'
                    rule: (!((has(self.topicARN))) || (!((has(self.to))) || self.to.all(v, v in ["publish"])))
                  - fieldPath: .to
                    message: 'with keyARN, use only: encrypt, decrypt'
                    rule: (!((has(self.keyARN))) || (!((has(self.to))) || self.to.all(v, v in ["encrypt",
                      "decrypt"])))
                  x-kubernetes-map-type: atomic
                maxItems: 500
                type: array
                description: The targets and their verbs. A target's customer key is covered with no further
                  entry.
              policyARNs:
                items:
                  maxLength: 700
                  type: string
                  x-kubernetes-validations:
                  - message: must be an ARN like arn:aws:iam::ACCOUNT:policy/NAME
                    rule: self.matches(r'^arn:[a-z-]+:iam::([0-9]{12}|aws):policy/[-_+=,.@/a-zA-Z0-9]+$')
                maxItems: 20
                type: array
                description: Managed policies to attach, for other services. The Account's `attachablePolicies`
                  must admit each.
              accountRef:
                properties:
                  name:
                    description: The Account's `metadata.name`.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be an object's metadata.name
                      rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                required:
                - name
                type: object
                description: 'The Account to use, which must have `workloadIdentity`. Default: the one
                  named `default`. May change only to an Account with the same account ID and `rolePath`.'
                x-kubernetes-map-type: atomic
              tags:
                additionalProperties:
                  maxLength: 256
                  type: string
                  x-kubernetes-validations:
                  - message: 'a tag''s value may hold only letters, digits, spaces and _ . : / = + - @'
                    rule: self.matches(r'^[\p{L}\p{Z}\p{N}_.:/=+@-]*$')
                maxProperties: 48
                type: object
                description: Tags to keep on the role. Other tools' tags are left alone.
                x-kubernetes-map-type: atomic
              output:
                properties:
                  configMap:
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be an object's metadata.name
                      rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    description: A ConfigMap to keep filled with `ROLE_ARN` and each target's outputs,
                      such as `WORK_QUEUE_URL`, for one `envFrom`. Someone else's ConfigMap is never overwritten.
                type: object
                description: Where to publish the identifiers that the pods need.
                x-kubernetes-map-type: atomic
              intervalSeconds:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: 'Time between drift checks. Default: the controller''s `--interval`.'
              progressDeadlineSeconds:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: 'Time without progress before the object reports `Stalled`. Default: 600.'
            type: object
            x-kubernetes-validations:
            - fieldPath: .tags
              message: 'a tag''s key is 1 to 128 letters, digits, spaces and _ . : / = + - @'
              rule: (!((has(self.tags))) || self.tags.all(k, k.matches(r'^[\p{L}\p{Z}\p{N}_.:/=+@-]{1,128}$')))
            - fieldPath: .tags
              message: 'keys under aws: and setpoint.dev/ are reserved: choose another key'
              rule: (!((has(self.tags))) || self.tags.all(k, !k.matches(r'^((?i:aws:)|setpoint\.dev/)')))
            default: {}
          status:
            description: What Setpoint last saw, and what it must remember across a crash.
            properties:
              observedGeneration:
                description: The generation that this status speaks of; -1 until the first pass.
                type: integer
              conditions:
                description: '`Ready` is always present. `Reconciling`, `Stalled` and `Degraded` only
                  while true.'
                items:
                  properties:
                    type:
                      description: '`Ready`, `Reconciling`, `Stalled` or `Degraded`.'
                      type: string
                    status:
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one fixed word.
                      type: string
                    message:
                      description: What is wrong, where, and what to do next.
                      type: string
                    observedGeneration:
                      description: The generation that the condition speaks of.
                      type: integer
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                type: array
              accountID:
                description: The AWS account.
                type: string
              lastHandledReconcileAt:
                description: The last value of `setpoint.dev/reconcile-at` that was acted on.
                type: string
              name:
                description: 'The name in AWS, pinned before the first write. For a subscription: its
                  topic, its protocol and a hash of its endpoint.'
                type: string
              region:
                description: The region, pinned with the name.
                type: string
              account:
                description: The Account in use.
                type: string
              arn:
                description: The ARN, once the resource was seen to be this object's.
                type: string
              url:
                description: A queue's URL.
                type: string
              token:
                description: The value of the `setpoint.dev/token` tag that proves ownership. Present
                  while the object owns the resource, or is about to.
                type: string
              createRequestedAt:
                description: When Setpoint asked AWS to create the resource. It is written before that
                  call.
                type: string
              adopted:
                description: The resource existed before this object took it over.
                type: boolean
              recreatedAtGeneration:
                description: The generation at which the resource vanished and was made again.
                type: integer
              anchors:
                additionalProperties:
                  type: string
                description: A subscription's topic and queue, each with the token that it must still
                  carry.
                type: object
              replaces:
                description: Earlier subscriptions of this object, to be removed once the new one works.
                items:
                  properties:
                    name:
                      description: What `status.name` was.
                      type: string
                    region:
                      description: What `status.region` was.
                      type: string
                    arn:
                      description: What `status.arn` was.
                      type: string
                    createRequestedAt:
                      description: What `status.createRequestedAt` was.
                      type: string
                    anchors:
                      additionalProperties:
                        type: string
                      description: What `status.anchors` was.
                      type: object
                    managed:
                      description: What `status.managed` was.
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  - region
                  type: object
                type: array
              grants:
                description: The ARNs of the senders that Setpoint's policy statements now admit.
                items:
                  type: string
                type: array
              changingGrants:
                description: The senders whose grant is being added or withdrawn, so that a restart finishes
                  that.
                items:
                  type: string
                type: array
              otherClusters:
                description: The IDs of other clusters of this name that manage the resource. It is not
                  deleted while there are any.
                items:
                  type: string
                type: array
              attachments:
                description: Where an Access has, or may have, a Pod Identity association.
                items:
                  type: string
                type: array
              annotated:
                additionalProperties:
                  type: string
                description: The annotations that an Access has set on ServiceAccounts, or is about to,
                  with values.
                type: object
              binding:
                properties:
                  serviceAccount:
                    description: The ServiceAccount's name.
                    type: string
                  through:
                    description: The EKS cluster or identity provider of each way that works. New pods
                      use the first.
                    items:
                      type: string
                    type: array
                  since:
                    description: When the first of `through` was put in place. A pod that is older does
                      not use it.
                    type: string
                  created:
                    description: Setpoint has made the ServiceAccount, or is about to.
                    type: boolean
                type: object
                description: How the pods of an Access get its role.
              targets:
                description: What an Access's role has rights on, or may have. An entry that stops resolving
                  keeps it.
                items:
                  properties:
                    target:
                      description: The entry's target, as `KIND/NAMESPACE/NAME`.
                      type: string
                    to:
                      description: The entry's verbs.
                      items:
                        type: string
                      type: array
                    prefix:
                      description: The entry's prefix.
                      type: string
                    arn:
                      description: The resource that the role has these rights on. Without it, the entry
                        has none.
                      type: string
                    senders:
                      description: The queues that a `redrive` of this one may send to.
                      items:
                        type: string
                      type: array
                    owner:
                      description: The namespace that owns the resource, if it is not the target's.
                      type: string
                    ownerMissingSince:
                      description: Since when no object of the other namespace has stood for the resource.
                      type: string
                  required:
                  - target
                  - to
                  type: object
                type: array
              accessedBy:
                description: 'The Accesses that hold a right on the resource: the first 100, other namespaces''
                  first.'
                items:
                  properties:
                    access:
                      description: The Access, as `NAMESPACE/NAME`.
                      type: string
                    to:
                      description: The verbs that it holds.
                      items:
                        type: string
                      type: array
                  required:
                  - access
                  - to
                  type: object
                type: array
              accessedByCount:
                description: How many Accesses hold a right on the resource.
                type: integer
              inService:
                description: The resource has been Ready, so an Access may be given rights on it.
                type: boolean
              keys:
                description: The customer key that new data goes under. Just after a change, the last
                  one too.
                items:
                  type: string
                type: array
              nextKey:
                description: The key that it is about to change to, once the roles that use it have that
                  key.
                type: string
              earlierKeys:
                additionalProperties:
                  type: string
                description: The other keys that stored data may be under, each with when the last such
                  data expires.
                type: object
              closedActions:
                additionalProperties:
                  items:
                    type: string
                  type: array
                description: The actions that a key's policy does not leave to IAM, each with the principals
                  it allows.
                type: object
              inputsHash:
                description: A hash of what the last pass took from other objects, so that a restart sees
                  a change.
                type: string
              progress:
                description: Steps done, of all steps.
                type: string
              steps:
                description: Each declared setting, and how far it got.
                items:
                  properties:
                    name:
                      description: A spec field, `create` or `delete`.
                      type: string
                    state:
                      description: How far the step got.
                      enum:
                      - Done
                      - Pending
                      - Failed
                      - Blocked
                      type: string
                    message:
                      description: Why the step is not done.
                      type: string
                  required:
                  - name
                  - state
                  type: object
                type: array
              managed:
                description: The settings and tags to reset if they are dropped from the spec.
                items:
                  type: string
                type: array
              initialDefaults:
                description: The Account's defaults that the resource was created under, and does not
                  have yet.
                items:
                  type: string
                type: array
              appliedDefaults:
                description: The Account's defaults for keys, policies and their like that the resource
                  was created under. Only these are enforced on it.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              subscribers:
                description: The `namespace` and `account` of each subscription that another team has
                  made to a topic, by its protocol and a hash of its endpoint. Each is removed once the
                  Topic or that Account no longer admits the namespace.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              brokenRules:
                description: 'The Account''s rules that the spec or the resource breaks: the first 50.'
                items:
                  properties:
                    rule:
                      description: The rule's name in the Account's `rules`.
                      type: string
                    field:
                      description: The top-level field, or `tags.KEY`, that breaks it.
                      type: string
                    foundIn:
                      description: Whether the spec asks for it, or only AWS holds it.
                      enum:
                      - Spec
                      - AWS
                      type: string
                    effect:
                      description: Whether Setpoint refuses to write it.
                      enum:
                      - Refused
                      - Reported
                      type: string
                    message:
                      description: What is wrong, and what to do.
                      type: string
                  required:
                  - rule
                  - field
                  - foundIn
                  - effect
                  - message
                  type: object
                type: array
              otherSubscriptions:
                description: 'A topic''s subscriptions that no permitted object stands for: the first
                  100.'
                items:
                  properties:
                    arn:
                      description: Its ARN, unless it still waits for confirmation.
                      type: string
                    protocol:
                      description: How it delivers.
                      type: string
                    endpoint:
                      description: Where it delivers, if that is an ARN. Any other endpoint may hold a
                        secret.
                      type: string
                    refusedObject:
                      description: The object that made it, from a namespace that the Topic no longer
                        admits.
                      type: string
                  type: object
                type: array
              observed:
                description: What AWS last returned, in the spec's shape.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              omitted:
                description: The settings that are left out of `observed`, since the object would get
                  too large.
                items:
                  type: string
                type: array
              lastDrift:
                properties:
                  time:
                    description: When the change was found.
                    type: string
                  fields:
                    description: The settings that had changed.
                    items:
                      type: string
                    type: array
                  changes:
                    description: The old and new values of the first ten of `fields`.
                    items:
                      properties:
                        field:
                          description: The setting or tag.
                          type: string
                        old:
                          description: What it had been, and is put back to, as shortened JSON.
                          type: string
                        new:
                          description: What it was changed to, as shortened JSON.
                          type: string
                      required:
                      - field
                      - old
                      - new
                      type: object
                    type: array
                  by:
                    description: The caller's ARN, if change events name exactly one. Nothing is decided
                      by it.
                    type: string
                required:
                - time
                - fields
                type: object
                description: The last outside change.
              purgedObjects:
                description: How many versions, delete markers and uploads a purge has removed.
                type: integer
              heldBack:
                description: A PendingDeletion is kept from going on. Its delay starts again when that
                  ends.
                type: boolean
            type: object
            default:
              observedGeneration: -1
