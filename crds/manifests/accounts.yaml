---
# Generated from the models by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: accounts.aws.setpoint.dev
  labels:
    app.kubernetes.io/name: setpoint
spec:
  group: aws.setpoint.dev
  scope: Cluster
  names:
    kind: Account
    listKind: AccountList
    plural: accounts
    singular: account
    shortNames:
    - spaccount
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
    - name: Account
      type: string
      jsonPath: .status.accountID
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        title: Setpoint 0.2.0
        description: An AWS account, how to reach it, and who may use it.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: How to reach an AWS account, and who may use it.
            properties:
              roleARN:
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                description: 'The role to assume. Default: the controller''s own credentials.'
              externalID:
                maxLength: 1224
                minLength: 2
                type: string
                description: The external ID that the role's trust policy asks for.
              region:
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be an AWS region, such as eu-west-1
                  rule: self.matches(r'^[a-z]{2,4}(-[a-z]+)+-[0-9]+$')
                description: 'The region of objects that name none. Default: the controller''s. Immutable.'
              namespaceSelector:
                properties:
                  matchLabels:
                    additionalProperties:
                      maxLength: 1024
                      type: string
                    type: object
                    description: Labels that a namespace must have.
                    x-kubernetes-map-type: atomic
                  matchExpressions:
                    items:
                      properties:
                        key:
                          description: The label's key.
                          maxLength: 1024
                          type: string
                        operator:
                          description: How the label relates to `values`.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 500
                          type: array
                          description: The values for `In` and `NotIn`.
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: In and NotIn need values; Exists and DoesNotExist take none
                        rule: ((!(((has(self.operator)) && self.operator.matches(r'In$'))) || ((has(self.values))
                          && size(self.values) > 0)) && (!(((has(self.values)) && size(self.values) >
                          0)) || ((has(self.operator)) && self.operator.matches(r'In$'))))
                      x-kubernetes-map-type: atomic
                    maxItems: 50
                    type: array
                    description: Requirements that a namespace's labels must meet.
                type: object
                description: The namespaces that may use this Account. `{}` means all.
                x-kubernetes-map-type: atomic
              namePrefix:
                maxLength: 50
                type: string
                x-kubernetes-validations:
                - message: may hold only lower-case letters, digits, - and {namespace}, to suit every
                    kind
                  rule: self.matches(r'^([-a-z0-9]|\{namespace\})*$')
                description: What every name must start with. `{namespace}` stands for the object's. Immutable.
              adoptableNames:
                items:
                  maxLength: 256
                  type: string
                  x-kubernetes-validations:
                  - message: must be a name, with * and {namespace} allowed
                    rule: self.matches(r'^([-_.*a-zA-Z0-9]|\{namespace\})+$')
                maxItems: 1000
                type: array
                description: 'The existing resources that may be adopted, observed or subscribed to, with
                  or without the prefix, such as `legacy-{namespace}-*`. Default: none.'
              defaultDeletionPolicy:
                enum:
                - Delete
                - Purge
                - Retain
                type: string
                description: The `deletionPolicy` of objects that name none and adopted nothing. It does
                  not apply to Subscriptions, which would go on delivering.
              defaultDeletionDelaySeconds:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: 'The `deletionDelaySeconds` of objects that name none. Default: 604800, which
                  is 7 days.'
              tags:
                additionalProperties:
                  maxLength: 256
                  type: string
                  x-kubernetes-validations:
                  - message: 'a tag''s value may hold only letters, digits, spaces, {namespace} and _
                      . : / = + - @'
                    rule: self.matches(r'^([\p{L}\p{Z}\p{N}_.:/=+@-]|\{namespace\})*$')
                maxProperties: 48
                type: object
                description: Tags for every resource, with `{namespace}` allowed in a value. A spec cannot
                  override them.
                x-kubernetes-map-type: atomic
              defaults:
                properties:
                  bucket:
                    properties:
                      versioning:
                        type: boolean
                        description: Keep every version of an object. Once on, it can only be suspended.
                      encryption:
                        properties:
                          algorithm:
                            enum:
                            - AES256
                            - aws:kms
                            - aws:kms:dsse
                            type: string
                            description: 'How new objects are encrypted. Default: `aws:kms` with `keyRef`,
                              else `AES256`.'
                          keyRef:
                            properties:
                              name:
                                description: The `metadata.name` of an object in the same namespace.
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: must be an object's metadata.name
                                  rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                            required:
                            - name
                            type: object
                            description: The Key to encrypt with.
                            x-kubernetes-map-type: atomic
                          kmsKeyID:
                            maxLength: 2048
                            minLength: 1
                            type: string
                            description: 'The KMS key''s ID, ARN or alias. Default: the key that AWS manages.'
                          bucketKey:
                            type: boolean
                            description: Use a bucket key, which saves KMS calls.
                          blockedEncryptionTypes:
                            items:
                              type: string
                              enum:
                              - SSE-C
                            maxItems: 1
                            type: array
                            description: The kinds of encryption that uploads may not use. `[]` blocks
                              none. Left out, it stays as it is; a new bucket blocks `SSE-C`.
                        type: object
                        x-kubernetes-validations:
                        - message: set keyRef or kmsKeyID, not both
                          rule: '((has(self.keyRef) ? 1 : 0) + (has(self.kmsKeyID) ? 1 : 0) <= 1)'
                        - fieldPath: .keyRef
                          message: keyRef needs algorithm aws:kms or aws:kms:dsse, or none
                          rule: (!((has(self.keyRef))) || !(((has(self.algorithm)) && self.algorithm ==
                            "AES256")))
                        - fieldPath: .kmsKeyID
                          message: kmsKeyID needs algorithm aws:kms or aws:kms:dsse
                          rule: (!((has(self.kmsKeyID))) || ((has(self.algorithm)) && self.algorithm.matches(r'^aws:kms')))
                        description: Default encryption at rest.
                        x-kubernetes-map-type: atomic
                      publicAccessBlock:
                        properties:
                          blockPublicACLs:
                            type: boolean
                            description: 'Refuse new public ACLs. Default: true.'
                          ignorePublicACLs:
                            type: boolean
                            description: 'Ignore the public ACLs that exist. Default: true.'
                          blockPublicPolicy:
                            type: boolean
                            description: 'Refuse a public policy. Default: true.'
                          restrictPublicBuckets:
                            type: boolean
                            description: 'Under a public policy, admit only this account and AWS services.
                              Default: true.'
                        type: object
                        description: Guards against public access. A block that is left out stays on.
                        x-kubernetes-map-type: atomic
                      objectOwnership:
                        enum:
                        - BucketOwnerEnforced
                        - BucketOwnerPreferred
                        - ObjectWriter
                        type: string
                        description: Who owns uploaded objects. `BucketOwnerEnforced` turns ACLs off.
                      lifecycleRules:
                        items:
                          properties:
                            id:
                              description: The rule's name, unique in the bucket.
                              maxLength: 255
                              minLength: 1
                              type: string
                            status:
                              enum:
                              - Enabled
                              - Disabled
                              type: string
                              description: 'Whether the rule acts. Default: `Enabled`.'
                            filter:
                              properties:
                                prefix:
                                  maxLength: 1024
                                  type: string
                                  description: Only keys that start with this.
                                tags:
                                  additionalProperties:
                                    maxLength: 1024
                                    type: string
                                  maxProperties: 10
                                  type: object
                                  description: Only objects that have all these tags.
                                  x-kubernetes-map-type: atomic
                                objectSizeGreaterThanBytes:
                                  maximum: 9007199254740991
                                  minimum: 0
                                  type: integer
                                  description: Only objects larger than this.
                                objectSizeLessThanBytes:
                                  maximum: 9007199254740991
                                  minimum: 0
                                  type: integer
                                  description: Only objects smaller than this.
                              type: object
                              description: 'Which objects the rule acts on; they must meet every condition.
                                Default: all.'
                              x-kubernetes-map-type: atomic
                            transitions:
                              items:
                                properties:
                                  days:
                                    maximum: 2147483647
                                    minimum: 0
                                    type: integer
                                    description: The age at which an object moves.
                                  date:
                                    maxLength: 10
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be a day like 2030-01-31
                                      rule: self.matches(r'^[0-9]{4}-[0-9]{2}-[0-9]{2}$')
                                    description: The day (UTC) from which objects move.
                                  storageClass:
                                    description: The storage class to move to.
                                    enum:
                                    - STANDARD_IA
                                    - ONEZONE_IA
                                    - INTELLIGENT_TIERING
                                    - GLACIER_IR
                                    - GLACIER
                                    - DEEP_ARCHIVE
                                    type: string
                                required:
                                - storageClass
                                type: object
                                x-kubernetes-validations:
                                - message: set exactly one of days and date
                                  rule: '((has(self.days) ? 1 : 0) + (has(self.date) ? 1 : 0) == 1)'
                                x-kubernetes-map-type: atomic
                              maxItems: 10
                              type: array
                              description: Moves to colder storage.
                            expiration:
                              properties:
                                days:
                                  maximum: 2147483647
                                  minimum: 1
                                  type: integer
                                  description: The age at which an object is deleted.
                                date:
                                  maxLength: 10
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be a day like 2030-01-31
                                    rule: self.matches(r'^[0-9]{4}-[0-9]{2}-[0-9]{2}$')
                                  description: The day (UTC) from which objects are deleted.
                                expiredObjectDeleteMarker:
                                  type: boolean
                                  description: Remove delete markers that have no versions left.
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of days, date and expiredObjectDeleteMarker
                                rule: '((has(self.days) ? 1 : 0) + (has(self.date) ? 1 : 0) + (has(self.expiredObjectDeleteMarker)
                                  ? 1 : 0) == 1)'
                              description: When objects are deleted.
                              x-kubernetes-map-type: atomic
                            noncurrentVersionTransitions:
                              items:
                                properties:
                                  noncurrentDays:
                                    description: How long after it was replaced a version moves.
                                    maximum: 2147483647
                                    minimum: 0
                                    type: integer
                                  newerNoncurrentVersions:
                                    maximum: 100
                                    minimum: 1
                                    type: integer
                                    description: How many of the newest old versions stay.
                                  storageClass:
                                    description: The storage class to move to.
                                    enum:
                                    - STANDARD_IA
                                    - ONEZONE_IA
                                    - INTELLIGENT_TIERING
                                    - GLACIER_IR
                                    - GLACIER
                                    - DEEP_ARCHIVE
                                    type: string
                                required:
                                - noncurrentDays
                                - storageClass
                                type: object
                                x-kubernetes-map-type: atomic
                              maxItems: 10
                              type: array
                              description: Moves of old versions to colder storage.
                            noncurrentVersionExpiration:
                              properties:
                                noncurrentDays:
                                  description: How long after it was replaced a version is deleted.
                                  maximum: 2147483647
                                  minimum: 1
                                  type: integer
                                newerNoncurrentVersions:
                                  maximum: 100
                                  minimum: 1
                                  type: integer
                                  description: How many of the newest old versions stay.
                              required:
                              - noncurrentDays
                              type: object
                              description: When old versions are deleted.
                              x-kubernetes-map-type: atomic
                            abortIncompleteMultipartUploadDays:
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              description: The age at which an unfinished upload is discarded.
                          required:
                          - id
                          type: object
                          x-kubernetes-validations:
                          - message: a rule needs an action, such as expiration or transitions
                            rule: ((((((has(self.transitions)) && size(self.transitions) > 0) || (has(self.expiration)))
                              || ((has(self.noncurrentVersionTransitions)) && size(self.noncurrentVersionTransitions)
                              > 0)) || (has(self.noncurrentVersionExpiration))) || (has(self.abortIncompleteMultipartUploadDays)))
                          - message: 'uploads and delete markers have no tags: give them a rule with no
                              tag filter'
                            rule: (!(((has(self.filter) && has(self.filter.tags)) && size(self.filter.tags)
                              > 0)) || (!((has(self.abortIncompleteMultipartUploadDays))) && !(((has(self.expiration)
                              && has(self.expiration.expiredObjectDeleteMarker)) && self.expiration.expiredObjectDeleteMarker
                              == true))))
                          - message: 'unfinished uploads have no size: give them a rule with no size filter'
                            rule: (!((has(self.abortIncompleteMultipartUploadDays))) || (!((has(self.filter)
                              && has(self.filter.objectSizeGreaterThanBytes))) && !((has(self.filter)
                              && has(self.filter.objectSizeLessThanBytes)))))
                          x-kubernetes-map-type: atomic
                        maxItems: 1000
                        type: array
                        description: When objects move to colder storage or are deleted. `[]` means never.
                      corsRules:
                        items:
                          properties:
                            id:
                              maxLength: 255
                              minLength: 1
                              type: string
                              description: The rule's name.
                            allowedOrigins:
                              description: The origins that may call the bucket. Each may hold one `*`.
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 100
                              minItems: 1
                              type: array
                            allowedMethods:
                              description: The methods that the origins may use.
                              items:
                                enum:
                                - GET
                                - PUT
                                - POST
                                - DELETE
                                - HEAD
                                type: string
                              maxItems: 5
                              minItems: 1
                              type: array
                            allowedHeaders:
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 100
                              type: array
                              description: The headers that the origins may send.
                            exposeHeaders:
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 100
                              type: array
                              description: The response headers that scripts may read.
                            maxAgeSeconds:
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                              description: How long a browser may cache the preflight answer.
                          required:
                          - allowedOrigins
                          - allowedMethods
                          type: object
                          x-kubernetes-map-type: atomic
                        maxItems: 100
                        type: array
                        description: What browsers on other origins may do. The first rule that matches
                          applies.
                      policy:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'The bucket policy: a mapping or a JSON string, in which `$(arn)`,
                          `$(name)`, `$(region)` and `$(accountID)` stand for the bucket''s own. `""`
                          means none.'
                      notifications:
                        items:
                          properties:
                            id:
                              maxLength: 255
                              minLength: 1
                              type: string
                              description: 'A name that the events carry as `configurationId`. Default:
                                one that S3 makes up.'
                            events:
                              description: The event types, such as `s3:ObjectCreated:*`.
                              items:
                                maxLength: 64
                                type: string
                                x-kubernetes-validations:
                                - message: must be an event like s3:ObjectCreated:*
                                  rule: self.matches(r'^s3:[A-Za-z]+(:([A-Za-z]+|\*))?$')
                              maxItems: 30
                              minItems: 1
                              type: array
                            prefix:
                              maxLength: 1024
                              type: string
                              description: 'Only keys that start with this, URL-encoded as S3 expects:
                                a space is `+`.'
                            suffix:
                              maxLength: 1024
                              type: string
                              description: Only keys that end with this, URL-encoded as `prefix` is.
                            queueRef:
                              properties:
                                name:
                                  description: The `metadata.name` of an object in the same namespace.
                                  maxLength: 253
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be an object's metadata.name
                                    rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              required:
                              - name
                              type: object
                              description: The Queue to send to. Its policy gets the statement that lets
                                the bucket send.
                              x-kubernetes-map-type: atomic
                            topicRef:
                              properties:
                                name:
                                  description: The `metadata.name` of an object in the same namespace.
                                  maxLength: 253
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be an object's metadata.name
                                    rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              required:
                              - name
                              type: object
                              description: The Topic to publish to. Its policy gets the statement that
                                lets the bucket publish.
                              x-kubernetes-map-type: atomic
                            queueARN:
                              maxLength: 400
                              type: string
                              x-kubernetes-validations:
                              - message: must be an ARN like arn:aws:sqs:REGION:ACCOUNT:NAME
                                rule: self.matches(r'^arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[-_.a-zA-Z0-9]+$')
                              description: A queue whose policy already admits the bucket.
                            topicARN:
                              maxLength: 400
                              type: string
                              x-kubernetes-validations:
                              - message: must be an ARN like arn:aws:sns:REGION:ACCOUNT:NAME
                                rule: self.matches(r'^arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:[-_.a-zA-Z0-9]+$')
                              description: A topic whose policy already admits the bucket.
                            lambdaARN:
                              maxLength: 400
                              type: string
                              x-kubernetes-validations:
                              - message: must be an ARN like arn:aws:lambda:REGION:ACCOUNT:function:NAME
                                rule: self.matches(r'^arn:[a-z-]+:lambda:[a-z0-9-]+:[0-9]{12}:function:.+$')
                              description: A function whose policy already admits the bucket.
                          required:
                          - events
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of queueRef, topicRef, queueARN, topicARN and lambdaARN
                            rule: '((has(self.queueRef) ? 1 : 0) + (has(self.topicRef) ? 1 : 0) + (has(self.queueARN)
                              ? 1 : 0) + (has(self.topicARN) ? 1 : 0) + (has(self.lambdaARN) ? 1 : 0)
                              == 1)'
                          - message: 'S3 cannot notify a FIFO queue or topic: use a standard one, or eventBridge'
                            rule: (!(((has(self.queueARN)) && self.queueARN.matches(r'\.fifo$'))) && !(((has(self.topicARN))
                              && self.topicARN.matches(r'\.fifo$'))))
                          x-kubernetes-map-type: atomic
                        maxItems: 100
                        type: array
                        description: 'Where events go: standard queues, topics and functions in the bucket''s
                          region.'
                      eventBridge:
                        type: boolean
                        description: Send every event to EventBridge.
                      logging:
                        properties:
                          bucketRef:
                            properties:
                              name:
                                description: The `metadata.name` of an object in the same namespace.
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: must be an object's metadata.name
                                  rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                            required:
                            - name
                            type: object
                            description: The Bucket that takes the logs. Its policy gets the statement
                              that lets S3 write them.
                            x-kubernetes-map-type: atomic
                          bucket:
                            maxLength: 255
                            type: string
                            x-kubernetes-validations:
                            - message: must be 3 to 63 lower-case letters, digits, dots and hyphens (a
                                bucket from before 2018 may also have capitals and underscores)
                              rule: self.matches(r'^[a-zA-Z0-9][-._a-zA-Z0-9]{2,}$')
                            description: The name of a bucket whose policy already lets S3 write the logs.
                          prefix:
                            maxLength: 1024
                            type: string
                            description: What the logs' keys start with.
                          objectKeyFormat:
                            enum:
                            - SimplePrefix
                            - PartitionedByEventTime
                            - PartitionedByDeliveryTime
                            type: string
                            description: 'Whether the keys have folders by account, region, bucket and
                              day. Default: `SimplePrefix`.'
                          aclGrants:
                            items:
                              properties:
                                canonicalUserID:
                                  maxLength: 128
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be a canonical user ID of 64 or more hexadecimal digits,
                                      not an account ID
                                    rule: self.matches(r'^[0-9a-f]{64,}$')
                                  description: Another account, by its canonical user ID.
                                group:
                                  enum:
                                  - AllUsers
                                  - AuthenticatedUsers
                                  - LogDelivery
                                  type: string
                                  description: One of S3's groups. The first two are the public.
                                permission:
                                  description: What the account or group may do.
                                  enum:
                                  - READ
                                  - WRITE
                                  - READ_ACP
                                  - WRITE_ACP
                                  - FULL_CONTROL
                                  type: string
                              required:
                              - permission
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of canonicalUserID and group
                                rule: '((has(self.canonicalUserID) ? 1 : 0) + (has(self.group) ? 1 : 0)
                                  == 1)'
                              x-kubernetes-map-type: atomic
                            maxItems: 99
                            type: array
                            description: Who else may reach the logs, if the bucket that takes them has
                              ACLs on.
                        type: object
                        x-kubernetes-validations:
                        - message: set bucketRef or bucket, not both
                          rule: '((has(self.bucketRef) ? 1 : 0) + (has(self.bucket) ? 1 : 0) <= 1)'
                        - message: set bucketRef or bucket, or write {} for no logging
                          rule: (!((((has(self.prefix)) || (has(self.objectKeyFormat))) || (has(self.aclGrants))))
                            || ((has(self.bucketRef)) || (has(self.bucket))))
                        description: 'Where access logs go: a bucket in the same account and region. `{}`
                          means nowhere.'
                        x-kubernetes-map-type: atomic
                      website:
                        properties:
                          indexDocument:
                            maxLength: 1024
                            minLength: 1
                            type: string
                            description: What a request for a folder returns, such as `index.html`.
                          errorDocument:
                            maxLength: 1024
                            minLength: 1
                            type: string
                            description: The key of the error page.
                          routingRules:
                            items:
                              properties:
                                condition:
                                  properties:
                                    keyPrefixEquals:
                                      maxLength: 1024
                                      type: string
                                      description: Only keys that start with this.
                                    httpErrorCodeReturnedEquals:
                                      maximum: 599
                                      minimum: 400
                                      type: integer
                                      description: Only requests that would fail with this status.
                                  type: object
                                  description: 'Which requests are redirected. Default: all.'
                                  x-kubernetes-map-type: atomic
                                redirect:
                                  properties:
                                    hostName:
                                      maxLength: 1024
                                      minLength: 1
                                      type: string
                                      description: The host to redirect to.
                                    protocol:
                                      enum:
                                      - http
                                      - https
                                      type: string
                                      description: 'The protocol to redirect to. Default: that of the
                                        request.'
                                    httpRedirectCode:
                                      maximum: 399
                                      minimum: 301
                                      type: integer
                                      description: The status of the redirect.
                                    replaceKeyPrefixWith:
                                      maxLength: 1024
                                      type: string
                                      description: What replaces `keyPrefixEquals`.
                                    replaceKeyWith:
                                      maxLength: 1024
                                      type: string
                                      description: What replaces the whole key.
                                  type: object
                                  x-kubernetes-validations:
                                  - message: set replaceKeyPrefixWith or replaceKeyWith, not both
                                    rule: '((has(self.replaceKeyPrefixWith) ? 1 : 0) + (has(self.replaceKeyWith)
                                      ? 1 : 0) <= 1)'
                                  description: Where those requests go.
                                  x-kubernetes-map-type: atomic
                              required:
                              - redirect
                              type: object
                              x-kubernetes-map-type: atomic
                            maxItems: 50
                            type: array
                            description: Redirects, of which the first that matches applies.
                          redirectAllRequestsTo:
                            properties:
                              hostName:
                                description: The host to redirect to.
                                maxLength: 1024
                                minLength: 1
                                type: string
                              protocol:
                                enum:
                                - http
                                - https
                                type: string
                                description: 'The protocol to redirect to. Default: that of the request.'
                            required:
                            - hostName
                            type: object
                            description: Redirect everything, in place of serving the bucket.
                            x-kubernetes-map-type: atomic
                        type: object
                        x-kubernetes-validations:
                        - message: set indexDocument or redirectAllRequestsTo, not both
                          rule: '((has(self.indexDocument) ? 1 : 0) + (has(self.redirectAllRequestsTo)
                            ? 1 : 0) <= 1)'
                        - message: errorDocument and routingRules need indexDocument
                          rule: (!(((has(self.errorDocument)) || ((has(self.routingRules)) && size(self.routingRules)
                            > 0))) || (has(self.indexDocument)))
                        description: Serve the bucket as a website. `{}` means none.
                        x-kubernetes-map-type: atomic
                      objectLock:
                        properties:
                          enabled:
                            type: boolean
                            description: Turn object lock on with no default retention. `mode` implies
                              it.
                            enum:
                            - true
                          mode:
                            enum:
                            - GOVERNANCE
                            - COMPLIANCE
                            type: string
                            description: The default retention's mode. Under `COMPLIANCE`, nobody can
                              delete a version early.
                          retentionDays:
                            maximum: 36500
                            minimum: 1
                            type: integer
                            description: How long a new version is locked, in days.
                          retentionYears:
                            maximum: 100
                            minimum: 1
                            type: integer
                            description: How long a new version is locked, in years.
                        type: object
                        x-kubernetes-validations:
                        - message: set mode together with exactly one of retentionDays and retentionYears
                          rule: '((!((has(self.mode))) || ((has(self.retentionDays) ? 1 : 0) + (has(self.retentionYears)
                            ? 1 : 0) == 1)) && (!(((has(self.retentionDays)) || (has(self.retentionYears))))
                            || (has(self.mode))))'
                        description: Protect versions from deletion. It needs versioning and cannot be
                          turned off; dropping the field leaves it as it is.
                        x-kubernetes-map-type: atomic
                      replication:
                        properties:
                          roleARN:
                            maxLength: 2048
                            type: string
                            x-kubernetes-validations:
                            - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                              rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                            description: The role that S3 copies with.
                          rules:
                            items:
                              properties:
                                id:
                                  description: The rule's name, unique in the bucket.
                                  maxLength: 255
                                  minLength: 1
                                  type: string
                                status:
                                  enum:
                                  - Enabled
                                  - Disabled
                                  type: string
                                  description: 'Whether the rule acts. Default: `Enabled`.'
                                priority:
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                  description: 'Of two rules with one destination, the higher wins. Default:
                                    its place in the list.'
                                filter:
                                  properties:
                                    prefix:
                                      maxLength: 1024
                                      type: string
                                      description: Only keys that start with this.
                                    tags:
                                      additionalProperties:
                                        maxLength: 1024
                                        type: string
                                      maxProperties: 10
                                      type: object
                                      description: Only objects that have all these tags.
                                      x-kubernetes-map-type: atomic
                                  type: object
                                  description: 'Which objects are copied. Default: all.'
                                  x-kubernetes-map-type: atomic
                                deleteMarkerReplication:
                                  type: boolean
                                  description: Copy delete markers too.
                                replicaModifications:
                                  type: boolean
                                  description: Copy metadata changes that are made to replicas.
                                destination:
                                  properties:
                                    bucketRef:
                                      properties:
                                        name:
                                          description: The `metadata.name` of an object in the same namespace.
                                          maxLength: 253
                                          type: string
                                          x-kubernetes-validations:
                                          - message: must be an object's metadata.name
                                            rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                      required:
                                      - name
                                      type: object
                                      description: The Bucket that takes the copies. It needs versioning.
                                      x-kubernetes-map-type: atomic
                                    bucketARN:
                                      maxLength: 400
                                      type: string
                                      x-kubernetes-validations:
                                      - message: must be an ARN like arn:aws:s3:::NAME
                                        rule: self.matches(r'^arn:[a-z-]+:s3:::[-_.a-zA-Z0-9]+$')
                                      description: The bucket that takes the copies, if it is not an object
                                        here.
                                    storageClass:
                                      enum:
                                      - STANDARD
                                      - REDUCED_REDUNDANCY
                                      - STANDARD_IA
                                      - ONEZONE_IA
                                      - INTELLIGENT_TIERING
                                      - GLACIER_IR
                                      - GLACIER
                                      - DEEP_ARCHIVE
                                      type: string
                                      description: 'The copies'' storage class. Default: that of the original.'
                                    accountID:
                                      maxLength: 12
                                      type: string
                                      x-kubernetes-validations:
                                      - message: must be twelve digits, in quotes
                                        rule: self.matches(r'^[0-9]{12}$')
                                      description: The account that owns the destination.
                                    ownerOverride:
                                      type: boolean
                                      description: Make the account in `accountID` the owner of the copies.
                                    keyRef:
                                      properties:
                                        name:
                                          description: The `metadata.name` of an object in the same namespace.
                                          maxLength: 253
                                          type: string
                                          x-kubernetes-validations:
                                          - message: must be an object's metadata.name
                                            rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                      required:
                                      - name
                                      type: object
                                      description: The Key for copies of KMS-encrypted objects, which
                                        are replicated only with a key. It must be in the destination's
                                        region, and the role must be allowed to use it.
                                      x-kubernetes-map-type: atomic
                                    kmsKeyID:
                                      maxLength: 2048
                                      minLength: 1
                                      type: string
                                      description: The key for copies of KMS-encrypted objects, if it
                                        is not an object here.
                                    metrics:
                                      type: boolean
                                      description: Publish replication metrics.
                                    replicationTimeControl:
                                      type: boolean
                                      description: Replicate within 15 minutes. It turns `metrics` on.
                                  type: object
                                  x-kubernetes-validations:
                                  - message: set keyRef or kmsKeyID, not both
                                    rule: '((has(self.keyRef) ? 1 : 0) + (has(self.kmsKeyID) ? 1 : 0)
                                      <= 1)'
                                  - message: set exactly one of bucketRef and bucketARN
                                    rule: '((has(self.bucketRef) ? 1 : 0) + (has(self.bucketARN) ? 1 :
                                      0) == 1)'
                                  - message: ownerOverride needs accountID
                                    rule: (!(((has(self.ownerOverride)) && self.ownerOverride == true))
                                      || (has(self.accountID)))
                                  description: Where the copies go.
                                  x-kubernetes-map-type: atomic
                              required:
                              - id
                              - destination
                              type: object
                              x-kubernetes-map-type: atomic
                            maxItems: 1000
                            type: array
                            description: What is copied, and where.
                        type: object
                        x-kubernetes-validations:
                        - message: set both roleARN and rules, or write {} for no replication
                          rule: ((!((has(self.roleARN))) || ((has(self.rules)) && size(self.rules) > 0))
                            && (!(((has(self.rules)) && size(self.rules) > 0)) || (has(self.roleARN))))
                        description: Copy new objects to other buckets. It needs versioning. `{}` means
                          none.
                        x-kubernetes-map-type: atomic
                      accelerate:
                        type: boolean
                        description: Offer the accelerated endpoint. The name must have no dots.
                      transitionDefaultMinimumObjectSize:
                        enum:
                        - all_storage_classes_128K
                        - varies_by_storage_class
                        type: string
                        description: Which objects are too small for `lifecycleRules` to move. With the
                          first, all under 128 KB. With the second, these may still go to `GLACIER` and
                          `DEEP_ARCHIVE`.
                      defaultStorageClass:
                        enum:
                        - STANDARD
                        - INTELLIGENT_TIERING
                        type: string
                        description: The storage class of new objects whose upload names none.
                      requesterPays:
                        type: boolean
                        description: Charge requests and downloads to whoever makes them. It shuts anonymous
                          users out.
                      abac:
                        type: boolean
                        description: Let policies decide by the bucket's tags. Tags then go through S3
                          Control alone.
                      aclGrants:
                        items:
                          properties:
                            canonicalUserID:
                              maxLength: 128
                              type: string
                              x-kubernetes-validations:
                              - message: must be a canonical user ID of 64 or more hexadecimal digits,
                                  not an account ID
                                rule: self.matches(r'^[0-9a-f]{64,}$')
                              description: Another account, by its canonical user ID.
                            group:
                              enum:
                              - AllUsers
                              - AuthenticatedUsers
                              - LogDelivery
                              type: string
                              description: One of S3's groups. The first two are the public.
                            permission:
                              description: What the account or group may do.
                              enum:
                              - READ
                              - WRITE
                              - READ_ACP
                              - WRITE_ACP
                              - FULL_CONTROL
                              type: string
                          required:
                          - permission
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of canonicalUserID and group
                            rule: '((has(self.canonicalUserID) ? 1 : 0) + (has(self.group) ? 1 : 0) ==
                              1)'
                          x-kubernetes-map-type: atomic
                        maxItems: 99
                        type: array
                        description: The bucket's ACL, without the owner's full control, which is implied.
                          It needs an `objectOwnership` that has ACLs on.
                      intelligentTiering:
                        items:
                          properties:
                            id:
                              description: The configuration's name, unique in the list.
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: may hold only letters, digits, dots, hyphens and underscores
                                rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                            status:
                              enum:
                              - Enabled
                              - Disabled
                              type: string
                              description: 'Whether objects are archived. Default: `Enabled`.'
                            filter:
                              properties:
                                prefix:
                                  maxLength: 1024
                                  type: string
                                  description: Only keys that start with this.
                                tags:
                                  additionalProperties:
                                    maxLength: 1024
                                    type: string
                                  maxProperties: 10
                                  type: object
                                  description: Only objects that have all these tags.
                                  x-kubernetes-map-type: atomic
                              type: object
                              description: 'Which objects are archived. Default: all.'
                              x-kubernetes-map-type: atomic
                            tierings:
                              description: The archive tiers to use.
                              items:
                                properties:
                                  accessTier:
                                    description: Where objects move to. They must then be restored before
                                      they can be read.
                                    enum:
                                    - ARCHIVE_ACCESS
                                    - DEEP_ARCHIVE_ACCESS
                                    type: string
                                  days:
                                    description: After how many days without a read an object moves.
                                    maximum: 730
                                    minimum: 90
                                    type: integer
                                required:
                                - accessTier
                                - days
                                type: object
                                x-kubernetes-validations:
                                - fieldPath: .days
                                  message: DEEP_ARCHIVE_ACCESS needs at least 180 days
                                  rule: (!(((has(self.accessTier)) && self.accessTier == "DEEP_ARCHIVE_ACCESS"))
                                    || self.days >= 180)
                                x-kubernetes-map-type: atomic
                              maxItems: 2
                              minItems: 1
                              type: array
                          required:
                          - id
                          - tierings
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .tierings
                            message: name each access tier once
                            rule: size(self.tierings) != 2 || self.tierings[0].accessTier != self.tierings[1].accessTier
                          x-kubernetes-map-type: atomic
                        maxItems: 1000
                        type: array
                        description: When objects in the `INTELLIGENT_TIERING` storage class are archived.
                      inventory:
                        items:
                          properties:
                            id:
                              description: The configuration's name, unique in the list.
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: may hold only letters, digits, dots, hyphens and underscores
                                rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                            enabled:
                              type: boolean
                              description: 'Whether reports are made. Default: true.'
                            frequency:
                              description: How often a report is made.
                              enum:
                              - Daily
                              - Weekly
                              type: string
                            filter:
                              properties:
                                prefix:
                                  maxLength: 1024
                                  type: string
                                  description: Only keys that start with this.
                              type: object
                              description: 'Which objects are listed. Default: all.'
                              x-kubernetes-map-type: atomic
                            includedObjectVersions:
                              enum:
                              - Current
                              - All
                              type: string
                              description: 'Which versions of each object are listed. Default: `Current`.'
                            optionalFields:
                              items:
                                enum:
                                - BucketKeyStatus
                                - ChecksumAlgorithm
                                - ETag
                                - EncryptionStatus
                                - IntelligentTieringAccessTier
                                - IntelligentTieringReferenceDate
                                - IsMultipartUploaded
                                - LastModifiedDate
                                - LifecycleExpirationDate
                                - ObjectAccessControlList
                                - ObjectLockEventHoldDuration
                                - ObjectLockEventHoldStatus
                                - ObjectLockLegalHoldStatus
                                - ObjectLockMode
                                - ObjectLockRetainUntilDate
                                - ObjectOwner
                                - ReplicationStatus
                                - Size
                                - StorageClass
                                type: string
                              maxItems: 30
                              type: array
                              description: The columns beyond bucket and key.
                            destination:
                              properties:
                                bucketRef:
                                  properties:
                                    name:
                                      description: The `metadata.name` of an object in the same namespace.
                                      maxLength: 253
                                      type: string
                                      x-kubernetes-validations:
                                      - message: must be an object's metadata.name
                                        rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  required:
                                  - name
                                  type: object
                                  description: The Bucket that takes the reports. Its policy gets the
                                    statement that lets S3 write them.
                                  x-kubernetes-map-type: atomic
                                bucketARN:
                                  maxLength: 400
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be an ARN like arn:aws:s3:::NAME
                                    rule: self.matches(r'^arn:[a-z-]+:s3:::[-_.a-zA-Z0-9]+$')
                                  description: A bucket whose policy already lets S3 write the reports.
                                accountID:
                                  maxLength: 12
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be twelve digits, in quotes
                                    rule: self.matches(r'^[0-9]{12}$')
                                  description: 'The account that must own the destination bucket. Default:
                                    S3 does not check.'
                                prefix:
                                  maxLength: 1024
                                  type: string
                                  description: What the reports' keys start with.
                                format:
                                  enum:
                                  - CSV
                                  - ORC
                                  - Parquet
                                  type: string
                                  description: 'The reports'' format. Default: `CSV`.'
                                encryption:
                                  properties:
                                    algorithm:
                                      description: How the reports are encrypted.
                                      enum:
                                      - AES256
                                      - aws:kms
                                      type: string
                                    kmsKeyID:
                                      maxLength: 2048
                                      minLength: 1
                                      type: string
                                      description: The ARN of a KMS key whose policy admits S3.
                                  required:
                                  - algorithm
                                  type: object
                                  x-kubernetes-validations:
                                  - message: 'algorithm aws:kms and kmsKeyID go together: set both or
                                      neither'
                                    rule: ((!((has(self.kmsKeyID))) || ((has(self.algorithm)) && self.algorithm
                                      == "aws:kms")) && (!(((has(self.algorithm)) && self.algorithm ==
                                      "aws:kms")) || (has(self.kmsKeyID))))
                                  description: 'How the reports are encrypted. Default: as the bucket
                                    that takes them says.'
                                  x-kubernetes-map-type: atomic
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of bucketRef and bucketARN
                                rule: '((has(self.bucketRef) ? 1 : 0) + (has(self.bucketARN) ? 1 : 0)
                                  == 1)'
                              description: 'Where the reports go: a bucket in the same region.'
                              x-kubernetes-map-type: atomic
                          required:
                          - id
                          - frequency
                          - destination
                          type: object
                          x-kubernetes-map-type: atomic
                        maxItems: 1000
                        type: array
                        description: Regular reports that list the objects.
                      metrics:
                        items:
                          properties:
                            id:
                              description: The configuration's name, unique in the list. CloudWatch shows
                                it as `FilterId`.
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: may hold only letters, digits, dots, hyphens and underscores
                                rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                            filter:
                              properties:
                                prefix:
                                  maxLength: 1024
                                  type: string
                                  description: Only keys that start with this.
                                tags:
                                  additionalProperties:
                                    maxLength: 1024
                                    type: string
                                  maxProperties: 10
                                  type: object
                                  description: Only objects that have all these tags.
                                  x-kubernetes-map-type: atomic
                                accessPointARN:
                                  maxLength: 400
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be an ARN like arn:aws:s3:REGION:ACCOUNT:accesspoint/NAME
                                    rule: self.matches(r'^arn:[a-z-]+:s3:[a-z0-9-]+:[0-9]{12}:accesspoint/.+$')
                                  description: Only requests through this access point.
                              type: object
                              description: 'Which requests are counted. Default: all.'
                              x-kubernetes-map-type: atomic
                          required:
                          - id
                          type: object
                          x-kubernetes-map-type: atomic
                        maxItems: 1000
                        type: array
                        description: Request metrics for CloudWatch.
                      analytics:
                        items:
                          properties:
                            id:
                              description: The configuration's name, unique in the list.
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: may hold only letters, digits, dots, hyphens and underscores
                                rule: self.matches(r'^[-._a-zA-Z0-9]+$')
                            filter:
                              properties:
                                prefix:
                                  maxLength: 1024
                                  type: string
                                  description: Only keys that start with this.
                                tags:
                                  additionalProperties:
                                    maxLength: 1024
                                    type: string
                                  maxProperties: 10
                                  type: object
                                  description: Only objects that have all these tags.
                                  x-kubernetes-map-type: atomic
                              type: object
                              description: 'Which objects are analysed. Default: all.'
                              x-kubernetes-map-type: atomic
                            dataExport:
                              properties:
                                bucketRef:
                                  properties:
                                    name:
                                      description: The `metadata.name` of an object in the same namespace.
                                      maxLength: 253
                                      type: string
                                      x-kubernetes-validations:
                                      - message: must be an object's metadata.name
                                        rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                  required:
                                  - name
                                  type: object
                                  description: The Bucket that takes the reports. Its policy gets the
                                    statement that lets S3 write them.
                                  x-kubernetes-map-type: atomic
                                bucketARN:
                                  maxLength: 400
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be an ARN like arn:aws:s3:::NAME
                                    rule: self.matches(r'^arn:[a-z-]+:s3:::[-_.a-zA-Z0-9]+$')
                                  description: A bucket whose policy already lets S3 write the reports.
                                accountID:
                                  maxLength: 12
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be twelve digits, in quotes
                                    rule: self.matches(r'^[0-9]{12}$')
                                  description: 'The account that must own the destination bucket. Default:
                                    S3 does not check.'
                                prefix:
                                  maxLength: 1024
                                  type: string
                                  description: What the reports' keys start with.
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of bucketRef and bucketARN
                                rule: '((has(self.bucketRef) ? 1 : 0) + (has(self.bucketARN) ? 1 : 0)
                                  == 1)'
                              description: 'Where a daily CSV report goes: a bucket in the same region.
                                Default: nowhere.'
                              x-kubernetes-map-type: atomic
                          required:
                          - id
                          type: object
                          x-kubernetes-map-type: atomic
                        maxItems: 1000
                        type: array
                        description: Storage class analysis, which shows how often objects are read as
                          they age.
                    type: object
                    description: Any of a Bucket's settings.
                    x-kubernetes-map-type: atomic
                  queue:
                    properties:
                      contentBasedDeduplication:
                        type: boolean
                        description: Deduplicate by a hash of the body. FIFO only.
                      deduplicationScope:
                        enum:
                        - queue
                        - messageGroup
                        type: string
                        description: Where a duplicate is looked for. FIFO only.
                      fifoThroughputLimit:
                        enum:
                        - perQueue
                        - perMessageGroupId
                        type: string
                        description: What the throughput quota applies to. FIFO only.
                      visibilityTimeoutSeconds:
                        maximum: 43200
                        minimum: 0
                        type: integer
                        description: How long a received message is hidden from other consumers.
                      messageRetentionSeconds:
                        maximum: 1209600
                        minimum: 60
                        type: integer
                        description: 'How long a message is kept. Lowering it deletes older messages;
                          dropping it never does. Default: 14 days for a dead-letter queue, whatever the
                          Account''s default.'
                      delaySeconds:
                        maximum: 900
                        minimum: 0
                        type: integer
                        description: How long a new message stays hidden.
                      receiveWaitSeconds:
                        maximum: 20
                        minimum: 0
                        type: integer
                        description: How long a receive call waits for a message.
                      maximumMessageBytes:
                        maximum: 1048576
                        minimum: 1024
                        type: integer
                        description: The largest message that the queue accepts.
                      encryption:
                        properties:
                          type:
                            enum:
                            - SQS
                            - KMS
                            - None
                            type: string
                            description: 'Who holds the key. Default: `KMS` with `keyRef`, else `SQS`.'
                          keyRef:
                            properties:
                              name:
                                description: The `metadata.name` of an object in the same namespace.
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: must be an object's metadata.name
                                  rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                            required:
                            - name
                            type: object
                            description: The Key to encrypt with. It gets a grant for each object that
                              sends here.
                            x-kubernetes-map-type: atomic
                          kmsKeyID:
                            maxLength: 2048
                            minLength: 1
                            type: string
                            description: The KMS key's ID, ARN or alias. S3 and SNS cannot send under
                              `alias/aws/sqs`.
                          dataKeyReuseSeconds:
                            maximum: 86400
                            minimum: 60
                            type: integer
                            description: 'How long SQS reuses a data key. Default: 300.'
                        type: object
                        x-kubernetes-validations:
                        - message: set keyRef or kmsKeyID, not both
                          rule: '((has(self.keyRef) ? 1 : 0) + (has(self.kmsKeyID) ? 1 : 0) <= 1)'
                        - message: type KMS needs kmsKeyID or keyRef
                          rule: (!(((has(self.type)) && self.type == "KMS")) || ((has(self.kmsKeyID))
                            || (has(self.keyRef))))
                        - message: 'keyRef means type KMS: remove type'
                          rule: (!(((has(self.keyRef)) && (has(self.type)))) || ((has(self.type)) && self.type
                            == "KMS"))
                        - message: 'kmsKeyID and dataKeyReuseSeconds need type: KMS'
                          rule: (!(((has(self.kmsKeyID)) || (has(self.dataKeyReuseSeconds)))) || (((has(self.type))
                            && self.type == "KMS") || (has(self.keyRef))))
                        description: Encryption at rest.
                        x-kubernetes-map-type: atomic
                      deadLetter:
                        properties:
                          queueRef:
                            properties:
                              name:
                                description: The `metadata.name` of an object in the same namespace.
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: must be an object's metadata.name
                                  rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                            required:
                            - name
                            type: object
                            description: The Queue that takes the failed messages.
                            x-kubernetes-map-type: atomic
                          queueARN:
                            maxLength: 400
                            type: string
                            x-kubernetes-validations:
                            - message: must be an ARN like arn:aws:sqs:REGION:ACCOUNT:NAME
                              rule: self.matches(r'^arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[-_.a-zA-Z0-9]+$')
                            description: The queue that takes the failed messages, if it is not an object
                              here.
                          maxReceiveCount:
                            maximum: 1000
                            minimum: 1
                            type: integer
                            description: 'How often a message is received before it is moved. Default:
                              10.'
                        type: object
                        x-kubernetes-validations:
                        - message: set queueRef or queueARN, not both
                          rule: '((has(self.queueRef) ? 1 : 0) + (has(self.queueARN) ? 1 : 0) <= 1)'
                        - message: set queueRef or queueARN, or write {} for no dead-letter queue
                          rule: (!((has(self.maxReceiveCount))) || ((has(self.queueRef)) || (has(self.queueARN))))
                        description: 'Where messages go that keep failing: a queue of the same type, account
                          and region. `{}` means nowhere.'
                        x-kubernetes-map-type: atomic
                      redriveAllow:
                        properties:
                          permission:
                            enum:
                            - allowAll
                            - denyAll
                            - byQueue
                            type: string
                            description: 'Which queues may use this one for their dead letters. Default:
                              `allowAll`.'
                          sourceQueueARNs:
                            items:
                              maxLength: 400
                              type: string
                              x-kubernetes-validations:
                              - message: must be an ARN like arn:aws:sqs:REGION:ACCOUNT:NAME
                                rule: self.matches(r'^arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[-_.a-zA-Z0-9]+$')
                            maxItems: 10
                            type: array
                            description: The queues that `byQueue` admits. With none, it admits no queue.
                        type: object
                        x-kubernetes-validations:
                        - message: 'sourceQueueARNs needs permission: byQueue'
                          rule: (!(((has(self.sourceQueueARNs)) && size(self.sourceQueueARNs) > 0)) ||
                            ((has(self.permission)) && self.permission == "byQueue"))
                        description: Who may use this queue for dead letters.
                        x-kubernetes-map-type: atomic
                      policy:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'The access policy: a mapping or a JSON string, in which `$(arn)`,
                          `$(name)`, `$(region)` and `$(accountID)` stand for the queue''s own. `""` means
                          none.'
                    type: object
                    description: Any of a Queue's settings.
                    x-kubernetes-map-type: atomic
                  topic:
                    properties:
                      contentBasedDeduplication:
                        type: boolean
                        description: Deduplicate by a hash of the body. FIFO only.
                      displayName:
                        maxLength: 100
                        type: string
                        description: The sender's name in emails and text messages.
                      encryption:
                        properties:
                          keyRef:
                            properties:
                              name:
                                description: The `metadata.name` of an object in the same namespace.
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: must be an object's metadata.name
                                  rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                            required:
                            - name
                            type: object
                            description: The Key to encrypt with. It gets a grant for each object that
                              sends here.
                            x-kubernetes-map-type: atomic
                          kmsKeyID:
                            maxLength: 2048
                            minLength: 1
                            type: string
                            description: The KMS key's ID, ARN or alias. S3 cannot publish under `alias/aws/sns`.
                        type: object
                        x-kubernetes-validations:
                        - message: set keyRef or kmsKeyID, not both
                          rule: '((has(self.keyRef) ? 1 : 0) + (has(self.kmsKeyID) ? 1 : 0) <= 1)'
                        description: Encryption at rest. `{}` means none.
                        x-kubernetes-map-type: atomic
                      deliveryPolicy:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'How deliveries over HTTP are retried: a mapping or a JSON string.
                          `""` means none.'
                      policy:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'The access policy: a mapping or a JSON string, in which `$(arn)`,
                          `$(name)`, `$(region)` and `$(accountID)` stand for the topic''s own. `""` means
                          AWS''s default policy.'
                      maximumMessageBytes:
                        maximum: 1048576
                        minimum: 1024
                        type: integer
                        description: The largest message. Above a new topic's 262144, it may have only
                          100 subscriptions, and only to queues, functions and Firehose streams.
                      signatureVersion:
                        maximum: 2
                        minimum: 1
                        type: integer
                        description: 'How messages are signed: 1 is SHA1, and 2 is SHA256.'
                      tracingConfig:
                        enum:
                        - PassThrough
                        - Active
                        type: string
                        description: '`Active` sends segments to X-Ray, whose own resource policy must
                          admit SNS.'
                      deliveryStatusLogging:
                        properties:
                          sqs:
                            properties:
                              successRoleARN:
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                                description: The role that SNS logs successful deliveries with.
                              successSamplePercent:
                                maximum: 100
                                minimum: 0
                                type: integer
                                description: 'The share of successful deliveries that is logged. Default:
                                  100.'
                              failureRoleARN:
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                                description: The role that SNS logs failed deliveries with.
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .successSamplePercent
                              message: successSamplePercent needs successRoleARN
                              rule: (!((has(self.successSamplePercent))) || (has(self.successRoleARN)))
                            description: Deliveries to queues.
                            x-kubernetes-map-type: atomic
                          lambda:
                            properties:
                              successRoleARN:
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                                description: The role that SNS logs successful deliveries with.
                              successSamplePercent:
                                maximum: 100
                                minimum: 0
                                type: integer
                                description: 'The share of successful deliveries that is logged. Default:
                                  100.'
                              failureRoleARN:
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                                description: The role that SNS logs failed deliveries with.
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .successSamplePercent
                              message: successSamplePercent needs successRoleARN
                              rule: (!((has(self.successSamplePercent))) || (has(self.successRoleARN)))
                            description: Deliveries to functions.
                            x-kubernetes-map-type: atomic
                          http:
                            properties:
                              successRoleARN:
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                                description: The role that SNS logs successful deliveries with.
                              successSamplePercent:
                                maximum: 100
                                minimum: 0
                                type: integer
                                description: 'The share of successful deliveries that is logged. Default:
                                  100.'
                              failureRoleARN:
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                                description: The role that SNS logs failed deliveries with.
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .successSamplePercent
                              message: successSamplePercent needs successRoleARN
                              rule: (!((has(self.successSamplePercent))) || (has(self.successRoleARN)))
                            description: Deliveries over HTTP and HTTPS.
                            x-kubernetes-map-type: atomic
                          firehose:
                            properties:
                              successRoleARN:
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                                description: The role that SNS logs successful deliveries with.
                              successSamplePercent:
                                maximum: 100
                                minimum: 0
                                type: integer
                                description: 'The share of successful deliveries that is logged. Default:
                                  100.'
                              failureRoleARN:
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                                description: The role that SNS logs failed deliveries with.
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .successSamplePercent
                              message: successSamplePercent needs successRoleARN
                              rule: (!((has(self.successSamplePercent))) || (has(self.successRoleARN)))
                            description: Deliveries to Firehose streams.
                            x-kubernetes-map-type: atomic
                          application:
                            properties:
                              successRoleARN:
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                                description: The role that SNS logs successful deliveries with.
                              successSamplePercent:
                                maximum: 100
                                minimum: 0
                                type: integer
                                description: 'The share of successful deliveries that is logged. Default:
                                  100.'
                              failureRoleARN:
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                                  rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                                description: The role that SNS logs failed deliveries with.
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .successSamplePercent
                              message: successSamplePercent needs successRoleARN
                              rule: (!((has(self.successSamplePercent))) || (has(self.successRoleARN)))
                            description: Deliveries to mobile apps.
                            x-kubernetes-map-type: atomic
                        type: object
                        description: Which deliveries are logged to CloudWatch. `{}` means none.
                        x-kubernetes-map-type: atomic
                      dataProtectionPolicy:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'Which sensitive data is audited, masked or refused: a mapping or
                          a JSON string. `""` means none. Standard topics only, and AWS no longer offers
                          it to new customers.'
                      fifoThroughputScope:
                        enum:
                        - Topic
                        - MessageGroup
                        type: string
                        description: '`MessageGroup` deduplicates within each group, for higher throughput.
                          It cannot be undone; dropping the field leaves it as it is. FIFO only.'
                      archiveRetentionDays:
                        maximum: 365
                        minimum: 1
                        type: integer
                        description: 'Keep messages for this long, for subscriptions to replay. Dropping
                          the field leaves the archive as it is, and only `deletionPolicy: Purge` erases
                          it. FIFO only.'
                      otherSubscriptions:
                        type: string
                        description: List the subscriptions that no object stands for.
                        enum:
                        - Report
                    type: object
                    description: 'Any of a Topic''s settings, and `otherSubscriptions: Report`.'
                    x-kubernetes-map-type: atomic
                  subscription:
                    properties:
                      subscriptionRoleARN:
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: must be an ARN like arn:aws:iam::ACCOUNT:role/NAME
                          rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role/.+$')
                        description: The role that SNS writes to a Firehose stream with.
                      rawMessageDelivery:
                        type: boolean
                        description: Deliver the message itself, without SNS's JSON envelope.
                      filterPolicy:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'Which messages to deliver: a mapping or a JSON string. `""` means
                          all.'
                      filterPolicyScope:
                        enum:
                        - MessageAttributes
                        - MessageBody
                        type: string
                        description: What `filterPolicy` is matched against.
                      deadLetter:
                        properties:
                          queueRef:
                            properties:
                              name:
                                description: The `metadata.name` of an object in the same namespace.
                                maxLength: 253
                                type: string
                                x-kubernetes-validations:
                                - message: must be an object's metadata.name
                                  rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                            required:
                            - name
                            type: object
                            description: The Queue that takes the failed messages.
                            x-kubernetes-map-type: atomic
                          queueARN:
                            maxLength: 400
                            type: string
                            x-kubernetes-validations:
                            - message: must be an ARN like arn:aws:sqs:REGION:ACCOUNT:NAME
                              rule: self.matches(r'^arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[-_.a-zA-Z0-9]+$')
                            description: The queue that takes the failed messages, if it is not an object
                              here.
                        type: object
                        x-kubernetes-validations:
                        - message: set queueRef or queueARN, not both
                          rule: '((has(self.queueRef) ? 1 : 0) + (has(self.queueARN) ? 1 : 0) <= 1)'
                        description: Where undeliverable messages go. `{}` means nowhere.
                        x-kubernetes-map-type: atomic
                      deliveryPolicy:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'How deliveries over HTTP are retried: a mapping or a JSON string.
                          `""` means none.'
                      replayPolicy:
                        properties:
                          startingPoint:
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be a time like 2030-01-31T12:00:00Z
                              rule: self.matches(r'^[0-9]{4}(-[0-9]{2}){2}T[0-9]{2}(:[0-9]{2}){2}(\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})$')
                            description: The time of the first message to deliver again.
                          endingPoint:
                            maxLength: 40
                            type: string
                            x-kubernetes-validations:
                            - message: must be a time like 2030-01-31T12:00:00Z
                              rule: self.matches(r'^[0-9]{4}(-[0-9]{2}){2}T[0-9]{2}(:[0-9]{2}){2}(\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})$')
                            description: The time of the last message to deliver again. The subscription
                              then gets no new messages, until a replay without an end resumes it.
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .endingPoint
                          message: endingPoint needs startingPoint
                          rule: (!((has(self.endingPoint))) || (has(self.startingPoint)))
                        description: Deliver messages from a FIFO topic's archive. Each change of it starts
                          a replay, and so does subscribing anew. `{}` means none.
                        x-kubernetes-map-type: atomic
                    type: object
                    description: Any of a Subscription's settings.
                    x-kubernetes-map-type: atomic
                  key:
                    properties:
                      description:
                        maxLength: 8192
                        type: string
                        description: What the key is for.
                      rotationDays:
                        maximum: 2560
                        minimum: 0
                        type: integer
                        description: 'How often KMS makes new key material: at least 90. `0` turns rotation
                          off.'
                      policy:
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'The key policy: a mapping or a JSON string, in which `$(arn)`, `$(name)`,
                          `$(region)` and `$(accountID)` stand for the key''s own. `""` leaves access
                          to the account''s IAM policies. A policy that would lock the controller out
                          is refused.'
                    type: object
                    description: Any of a Key's settings.
                    x-kubernetes-map-type: atomic
                type: object
                description: By kind, the settings of objects that neither declare them nor list them
                  as unmanaged.
                x-kubernetes-map-type: atomic
              rules:
                properties:
                  enforcement:
                    enum:
                    - Deny
                    - Warn
                    type: string
                    description: '`Deny` refuses a spec that breaks a rule, and `Warn` only reports it.
                      Default: `Deny`.'
                  denyPublicAccess:
                    type: boolean
                    description: No policy or ACL may admit the public, and a bucket's `publicAccessBlock`
                      stays on.
                  trustedAccounts:
                    items:
                      maxLength: 12
                      type: string
                      x-kubernetes-validations:
                      - message: must be twelve digits, in quotes
                        rule: self.matches(r'^[0-9]{12}$')
                    maxItems: 1000
                    type: array
                    description: The accounts, beside its own, that a resource may admit, send to, or
                      take a key from. `[]` trusts no other.
                  denyOtherNamespaces:
                    type: boolean
                    description: 'No ARN or name field may point at another namespace''s resource, unless
                      a Topic admits it. Default: a spec that does is refused, whatever `enforcement`
                      and `exemptNamespaces` say. `true` makes it a rule like the others, and `false`
                      lifts it.'
                  subscriptionProtocols:
                    items:
                      enum:
                      - sqs
                      - lambda
                      - http
                      - https
                      - email
                      - email-json
                      - sms
                      - application
                      - firehose
                      type: string
                    maxItems: 20
                    type: array
                    description: The protocols that Subscriptions may use.
                  regions:
                    items:
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be an AWS region, such as eu-west-1
                        rule: self.matches(r'^[a-z]{2,4}(-[a-z]+)+-[0-9]+$')
                    maxItems: 100
                    type: array
                    description: The regions that resources may be in, and send to.
                  encryption:
                    enum:
                    - Required
                    - CustomerKey
                    type: string
                    description: 'Buckets, queues and topics must be encrypted: with any key, or one that
                      is not AWS''s.'
                  requiredTags:
                    items:
                      maxLength: 128
                      type: string
                      x-kubernetes-validations:
                      - message: must be a tag's key
                        rule: self.matches(r'^[\p{L}\p{Z}\p{N}_.:/=+@-]+$')
                    maxItems: 48
                    type: array
                    description: The tags that every resource must have a value for.
                  maxObjectLockDays:
                    maximum: 36500
                    minimum: 0
                    type: integer
                    description: The longest default retention of a bucket. A year counts as 365 days.
                  exemptNamespaces:
                    items:
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: must be a namespace's name, in which * stands for anything
                        rule: self.matches(r'^[-a-z0-9*]+$')
                    maxItems: 500
                    type: array
                    description: The namespaces that no listed rule applies to, such as `website-*`.
                type: object
                description: What objects may declare, and what AWS may hold. A rule that is left out
                  does not apply, except for `denyOtherNamespaces`.
                x-kubernetes-map-type: atomic
              workloadIdentity:
                properties:
                  permissionsBoundaryARN:
                    description: The managed policy that caps every role.
                    maxLength: 700
                    type: string
                    x-kubernetes-validations:
                    - message: must be an ARN like arn:aws:iam::ACCOUNT:policy/NAME
                      rule: self.matches(r'^arn:[a-z-]+:iam::([0-9]{12}|aws):policy/[-_+=,.@/a-zA-Z0-9]+$')
                  rolePath:
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: must start and end with /, as /setpoint/ does
                      rule: self.matches(r'^/([-_+=,.@a-zA-Z0-9]+/)*$')
                    description: 'The IAM path of every role. Default: `/setpoint/`. Immutable.'
                  attachablePolicies:
                    items:
                      maxLength: 700
                      type: string
                      x-kubernetes-validations:
                      - message: must be an ARN like arn:aws:iam::ACCOUNT:policy/NAME, with * and {namespace}
                          allowed in NAME
                        rule: self.matches(r'^arn:[a-z-]+:iam::([0-9]{12}|aws):policy/([-_+=,.@/*a-zA-Z0-9]|\{namespace\})+$')
                    maxItems: 100
                    type: array
                    description: 'The managed policies that an Access may list in `policyARNs`, such as
                      `arn:aws:iam::111122223333:policy/shared-*`. Default: none.'
                  grantable:
                    items:
                      properties:
                        actions:
                          description: IAM actions, such as `dynamodb:*` or `s3:Get*`. Those of IAM and
                            STS are never granted.
                          items:
                            maxLength: 128
                            type: string
                            x-kubernetes-validations:
                            - message: must be like dynamodb:GetItem, with * and ? allowed only after
                                the colon
                              rule: self.matches(r'^[-a-z0-9]+:[-a-zA-Z0-9*?]+$')
                          maxItems: 50
                          minItems: 1
                          type: array
                        resources:
                          description: ARNs, with `*`, `?`, `{namespace}`, `$(region)` and `$(accountID)`.
                          items:
                            maxLength: 400
                            type: string
                            x-kubernetes-validations:
                            - message: must be * or an ARN like arn:aws:SERVICE:REGION:ACCOUNT:NAME, with
                                * and ? as wildcards, and no variable but {namespace}, $(region) and $(accountID)
                              rule: self.matches(r'^(\*|arn:[a-z-]+:[-a-z0-9]+:([-a-z0-9*?]*|\$\(region\)):([a-z0-9*?]*|\$\(accountID\)):([!-#%-z|~]|\$\((region|accountID)\)|\{namespace\})+)$')
                          maxItems: 20
                          minItems: 1
                          type: array
                      required:
                      - actions
                      - resources
                      type: object
                      x-kubernetes-map-type: atomic
                    maxItems: 50
                    type: array
                    description: 'What an Access may ask for by ARN, or with `actions`. Each such entry
                      of an Access must lie wholly inside one item of this list. Default: nothing.'
                  podIdentity:
                    properties:
                      clusterName:
                        description: The EKS cluster's name. It must be in the Account's AWS account.
                        maxLength: 100
                        type: string
                        x-kubernetes-validations:
                        - message: must be an EKS cluster's name, not its ARN
                          rule: self.matches(r'^[a-zA-Z0-9][-_a-zA-Z0-9]*$')
                      region:
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be an AWS region, such as eu-west-1
                          rule: self.matches(r'^[a-z]{2,4}(-[a-z]+)+-[0-9]+$')
                        description: 'The cluster''s region. Default: the Account''s, else the controller''s.'
                    required:
                    - clusterName
                    type: object
                    description: Bind roles to ServiceAccounts with EKS Pod Identity.
                    x-kubernetes-map-type: atomic
                  irsa:
                    properties:
                      oidcProviderARN:
                        description: The IAM identity provider that stands for the cluster's issuer.
                        maxLength: 300
                        type: string
                        x-kubernetes-validations:
                        - message: must be an ARN like arn:aws:iam::ACCOUNT:oidc-provider/ISSUER, without
                            https://
                          rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:oidc-provider/[-_.~/a-zA-Z0-9]+$')
                    required:
                    - oidcProviderARN
                    type: object
                    description: Bind roles with IAM roles for service accounts, by annotating each ServiceAccount.
                      With `podIdentity` too, both work, and new pods use Pod Identity.
                    x-kubernetes-map-type: atomic
                required:
                - permissionsBoundaryARN
                type: object
                x-kubernetes-validations:
                - message: set podIdentity, irsa or both
                  rule: ((has(self.podIdentity)) || (has(self.irsa)))
                - fieldPath: .rolePath
                  message: 'rolePath is immutable: put it back, or declare a new object'
                  rule: '(has(self.rolePath) ? self.rolePath : ''/setpoint/'') == (has(oldSelf.rolePath)
                    ? oldSelf.rolePath : ''/setpoint/'')'
                description: How the roles of Accesses are capped, and bound to their pods. Without it,
                  no Access may use this Account.
                x-kubernetes-map-type: atomic
            required:
            - namespaceSelector
            type: object
            x-kubernetes-validations:
            - fieldPath: .region
              message: 'region is immutable: put it back, or declare a new object'
              rule: '(has(self.region) ? self.region : '''') == (has(oldSelf.region) ? oldSelf.region
                : '''')'
            - fieldPath: .namePrefix
              message: 'namePrefix is immutable: put it back, or declare a new object'
              rule: '(has(self.namePrefix) ? self.namePrefix : '''') == (has(oldSelf.namePrefix) ? oldSelf.namePrefix
                : '''')'
            - fieldPath: .externalID
              message: externalID needs roleARN
              rule: (!((has(self.externalID))) || (has(self.roleARN)))
            - fieldPath: .tags
              message: 'a tag''s key is 1 to 128 letters, digits, spaces and _ . : / = + - @'
              rule: (!((has(self.tags))) || self.tags.all(k, k.matches(r'^[\p{L}\p{Z}\p{N}_.:/=+@-]{1,128}$')))
            - fieldPath: .tags
              message: 'keys under aws: and setpoint.dev/ are reserved: choose another key'
              rule: (!((has(self.tags))) || self.tags.all(k, !k.matches(r'^((?i:aws:)|setpoint\.dev/)')))
          status:
            description: What Setpoint last saw.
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
            type: object
            default:
              observedGeneration: -1
        required:
        - spec
