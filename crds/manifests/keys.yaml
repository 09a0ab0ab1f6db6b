---
# Generated from the models by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: keys.aws.setpoint.dev
  labels:
    app.kubernetes.io/name: setpoint
spec:
  group: aws.setpoint.dev
  scope: Namespaced
  names:
    kind: Key
    listKind: KeyList
    plural: keys
    singular: key
    shortNames:
    - spkey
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
        description: A symmetric KMS key and its alias.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The key's settings. Setpoint manages those that are declared, and keeps the key
              enabled.
            properties:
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
                description: 'The Account to use. Default: the one named `default`. May change only to
                  an Account with the same account ID.'
                x-kubernetes-map-type: atomic
              deletionPolicy:
                enum:
                - Delete
                - Purge
                - Retain
                type: string
                description: 'What deleting the object does. `Delete` removes the resource once it is
                  empty, `Purge` removes its contents too, and `Retain` leaves it. Default: `Retain` for
                  what is adopted, else the Account''s `defaultDeletionPolicy`, else `Delete`.'
              mode:
                enum:
                - Manage
                - Observe
                type: string
                description: '`Observe` reads every setting and reports, and never writes to AWS. Default:
                  `Manage`.'
              adopt:
                type: boolean
                description: Take over an existing resource that has no owner. If there is none, the object
                  is `NotFound`. Only a Subscription is then created.
              unmanaged:
                items:
                  maxLength: 140
                  type: string
                maxItems: 100
                type: array
                description: Settings to leave as they are, even if declared or dropped, such as `policy`
                  or `tags.backup`. `tags` stands for every tag.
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
              region:
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be an AWS region, such as eu-west-1
                  rule: self.matches(r'^[a-z]{2,4}(-[a-z]+)+-[0-9]+$')
                description: 'The AWS region. Default: the Account''s, else the controller''s. Immutable.'
              tags:
                additionalProperties:
                  maxLength: 256
                  type: string
                  x-kubernetes-validations:
                  - message: 'a tag''s value may hold only letters, digits, spaces and _ . : / = + - @'
                    rule: self.matches(r'^[\p{L}\p{Z}\p{N}_.:/=+@-]*$')
                maxProperties: 48
                type: object
                description: Tags to keep on the resource. Other tools' tags are left alone.
                x-kubernetes-map-type: atomic
              adoptFrom:
                maxLength: 256
                minLength: 1
                type: string
                description: Take over a resource whose `setpoint.dev/owner` tag has exactly this value.
                  Refused while that owner is a live object in this cluster.
              renamedFrom:
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: must be an object's metadata.name
                  rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                description: The earlier `metadata.name` of this object. It takes that object's resource
                  once that one is deleted, and its default name in AWS is that one's.
              output:
                properties:
                  configMap:
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be an object's metadata.name
                      rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    description: A ConfigMap to keep filled with the resource's name, ARN, region and
                      URL, for `envFrom`. Someone else's ConfigMap is never overwritten.
                type: object
                description: Where to publish the resource's identifiers.
                x-kubernetes-map-type: atomic
              deletionDelaySeconds:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: 'How long the resource outlives its object under `Delete` and `Purge`. Applying
                  the object again within that time gets it back. Default: the Account''s `defaultDeletionDelaySeconds`,
                  else 604800, which is 7 days.'
              name:
                maxLength: 250
                type: string
                x-kubernetes-validations:
                - message: may hold only letters, digits, -, _ and /
                  rule: self.matches(r'^[-_/a-zA-Z0-9]+$')
                description: 'The alias, without `alias/`. Default: the Account''s prefix and `metadata.name`.
                  Immutable.'
              description:
                maxLength: 8192
                type: string
                description: What the key is for.
              rotationDays:
                maximum: 2560
                minimum: 0
                type: integer
                description: 'How often KMS makes new key material: at least 90. `0` turns rotation off.'
              pendingWindowDays:
                maximum: 30
                minimum: 7
                type: integer
                description: 'How long KMS keeps a key after the deletion delay. Applying the object again
                  in that time gets it back. Default: 30.'
              policy:
                nullable: true
                x-kubernetes-preserve-unknown-fields: true
                description: 'The key policy: a mapping or a JSON string, in which `$(arn)`, `$(name)`,
                  `$(region)` and `$(accountID)` stand for the key''s own. `""` leaves access to the account''s
                  IAM policies. A policy that would lock the controller out is refused.'
              sharedWith:
                items:
                  properties:
                    namespaces:
                      description: The namespaces whose Accesses may ask, such as `shop` or `billing-*`.
                      items:
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: must be a namespace's name, in which * stands for anything
                          rule: self.matches(r'^[-a-z0-9*]+$')
                      maxItems: 500
                      minItems: 1
                      type: array
                    to:
                      description: The verbs that they may ask for.
                      items:
                        enum:
                        - encrypt
                        - decrypt
                        type: string
                      maxItems: 10
                      minItems: 1
                      type: array
                  required:
                  - namespaces
                  - to
                  type: object
                  x-kubernetes-map-type: atomic
                maxItems: 100
                type: array
                description: The other namespaces whose Accesses may use the key, and for what. Taking
                  an entry away takes the rights away.
            type: object
            x-kubernetes-validations:
            - fieldPath: .name
              message: 'name is immutable: put it back, or declare a new object'
              rule: '(has(self.name) ? self.name : '''') == (has(oldSelf.name) ? oldSelf.name : '''')'
            - fieldPath: .region
              message: 'region is immutable: put it back, or declare a new object'
              rule: '(has(self.region) ? self.region : '''') == (has(oldSelf.region) ? oldSelf.region
                : '''')'
            - fieldPath: .tags
              message: 'a tag''s key is 1 to 128 letters, digits, spaces and _ . : / = + - @'
              rule: (!((has(self.tags))) || self.tags.all(k, k.matches(r'^[\p{L}\p{Z}\p{N}_.:/=+@-]{1,128}$')))
            - fieldPath: .tags
              message: 'keys under aws: and setpoint.dev/ are reserved: choose another key'
              rule: (!((has(self.tags))) || self.tags.all(k, !k.matches(r'^((?i:aws:)|setpoint\.dev/)')))
            - fieldPath: .name
              message: write the alias without alias/
              rule: '!(((has(self.name)) && self.name.matches(r''^alias/'')))'
            - fieldPath: .name
              message: 'AWS keeps aws/ for its own keys: choose another'
              rule: '!(((has(self.name)) && self.name.matches(r''^aws/'')))'
            - fieldPath: .rotationDays
              message: must be at least 90, or 0 for no rotation
              rule: (!((has(self.rotationDays))) || (self.rotationDays == 0 || self.rotationDays >= 90))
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
        x-kubernetes-validations:
        - rule: ((has(self.spec) && has(self.spec.name)) || !self.metadata.name.contains('.'))
          message: 'KMS allows no dot in an alias: set spec.name, or take the dots out of metadata.name'
