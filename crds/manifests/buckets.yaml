---
# Generated from the models by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buckets.aws.setpoint.dev
  labels:
    app.kubernetes.io/name: setpoint
spec:
  group: aws.setpoint.dev
  scope: Namespaced
  names:
    kind: Bucket
    listKind: BucketList
    plural: buckets
    singular: bucket
    shortNames:
    - spbucket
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
        description: An S3 bucket with its settings.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The bucket's settings. Setpoint manages those that are declared.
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
                maxLength: 255
                type: string
                x-kubernetes-validations:
                - message: must be 3 to 63 lower-case letters, digits, dots and hyphens (a bucket from
                    before 2018 may also have capitals and underscores)
                  rule: self.matches(r'^[a-zA-Z0-9][-._a-zA-Z0-9]{2,}$')
                description: 'The name in AWS, which all accounts share. Default: the Account''s prefix
                  and `metadata.name`. A name that S3 no longer gives out, such as `Old_Logs`, needs `adopt`,
                  `adoptFrom` or `mode: Observe`. Immutable.'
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
                    description: 'How new objects are encrypted. Default: `aws:kms` with `keyRef`, else
                      `AES256`.'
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
                    description: The kinds of encryption that uploads may not use. `[]` blocks none. Left
                      out, it stays as it is; a new bucket blocks `SSE-C`.
                type: object
                x-kubernetes-validations:
                - message: set keyRef or kmsKeyID, not both
                  rule: '((has(self.keyRef) ? 1 : 0) + (has(self.kmsKeyID) ? 1 : 0) <= 1)'
                - fieldPath: .keyRef
                  message: keyRef needs algorithm aws:kms or aws:kms:dsse, or none
                  rule: (!((has(self.keyRef))) || !(((has(self.algorithm)) && self.algorithm == "AES256")))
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
                    description: 'Under a public policy, admit only this account and AWS services. Default:
                      true.'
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
                      description: 'Which objects the rule acts on; they must meet every condition. Default:
                        all.'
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
                  - message: 'uploads and delete markers have no tags: give them a rule with no tag filter'
                    rule: (!(((has(self.filter) && has(self.filter.tags)) && size(self.filter.tags) >
                      0)) || (!((has(self.abortIncompleteMultipartUploadDays))) && !(((has(self.expiration)
                      && has(self.expiration.expiredObjectDeleteMarker)) && self.expiration.expiredObjectDeleteMarker
                      == true))))
                  - message: 'unfinished uploads have no size: give them a rule with no size filter'
                    rule: (!((has(self.abortIncompleteMultipartUploadDays))) || (!((has(self.filter) &&
                      has(self.filter.objectSizeGreaterThanBytes))) && !((has(self.filter) && has(self.filter.objectSizeLessThanBytes)))))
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
                description: What browsers on other origins may do. The first rule that matches applies.
              policy:
                nullable: true
                x-kubernetes-preserve-unknown-fields: true
                description: 'The bucket policy: a mapping or a JSON string, in which `$(arn)`, `$(name)`,
                  `$(region)` and `$(accountID)` stand for the bucket''s own. `""` means none.'
              notifications:
                items:
                  properties:
                    id:
                      maxLength: 255
                      minLength: 1
                      type: string
                      description: 'A name that the events carry as `configurationId`. Default: one that
                        S3 makes up.'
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
                      description: 'Only keys that start with this, URL-encoded as S3 expects: a space
                        is `+`.'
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
                      description: The Queue to send to. Its policy gets the statement that lets the bucket
                        send.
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
                      description: The Topic to publish to. Its policy gets the statement that lets the
                        bucket publish.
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
                      ? 1 : 0) + (has(self.topicARN) ? 1 : 0) + (has(self.lambdaARN) ? 1 : 0) == 1)'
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
                    description: The Bucket that takes the logs. Its policy gets the statement that lets
                      S3 write them.
                    x-kubernetes-map-type: atomic
                  bucket:
                    maxLength: 255
                    type: string
                    x-kubernetes-validations:
                    - message: must be 3 to 63 lower-case letters, digits, dots and hyphens (a bucket
                        from before 2018 may also have capitals and underscores)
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
                    description: 'Whether the keys have folders by account, region, bucket and day. Default:
                      `SimplePrefix`.'
                  aclGrants:
                    items:
                      properties:
                        canonicalUserID:
                          maxLength: 128
                          type: string
                          x-kubernetes-validations:
                          - message: must be a canonical user ID of 64 or more hexadecimal digits, not
                              an account ID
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
                        rule: '((has(self.canonicalUserID) ? 1 : 0) + (has(self.group) ? 1 : 0) == 1)'
                      x-kubernetes-map-type: atomic
                    maxItems: 99
                    type: array
                    description: Who else may reach the logs, if the bucket that takes them has ACLs on.
                type: object
                x-kubernetes-validations:
                - message: set bucketRef or bucket, not both
                  rule: '((has(self.bucketRef) ? 1 : 0) + (has(self.bucket) ? 1 : 0) <= 1)'
                - message: set bucketRef or bucket, or write {} for no logging
                  rule: (!((((has(self.prefix)) || (has(self.objectKeyFormat))) || (has(self.aclGrants))))
                    || ((has(self.bucketRef)) || (has(self.bucket))))
                description: 'Where access logs go: a bucket in the same account and region. `{}` means
                  nowhere.'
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
                              description: 'The protocol to redirect to. Default: that of the request.'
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
                  rule: '((has(self.indexDocument) ? 1 : 0) + (has(self.redirectAllRequestsTo) ? 1 : 0)
                    <= 1)'
                - message: errorDocument and routingRules need indexDocument
                  rule: (!(((has(self.errorDocument)) || ((has(self.routingRules)) && size(self.routingRules)
                    > 0))) || (has(self.indexDocument)))
                description: Serve the bucket as a website. `{}` means none.
                x-kubernetes-map-type: atomic
              objectLock:
                properties:
                  enabled:
                    type: boolean
                    description: Turn object lock on with no default retention. `mode` implies it.
                    enum:
                    - true
                  mode:
                    enum:
                    - GOVERNANCE
                    - COMPLIANCE
                    type: string
                    description: The default retention's mode. Under `COMPLIANCE`, nobody can delete a
                      version early.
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
                    ? 1 : 0) == 1)) && (!(((has(self.retentionDays)) || (has(self.retentionYears)))) ||
                    (has(self.mode))))'
                description: Protect versions from deletion. It needs versioning and cannot be turned
                  off; dropping the field leaves it as it is.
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
                          description: 'Of two rules with one destination, the higher wins. Default: its
                            place in the list.'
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
                              description: The bucket that takes the copies, if it is not an object here.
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
                              description: The Key for copies of KMS-encrypted objects, which are replicated
                                only with a key. It must be in the destination's region, and the role
                                must be allowed to use it.
                              x-kubernetes-map-type: atomic
                            kmsKeyID:
                              maxLength: 2048
                              minLength: 1
                              type: string
                              description: The key for copies of KMS-encrypted objects, if it is not an
                                object here.
                            metrics:
                              type: boolean
                              description: Publish replication metrics.
                            replicationTimeControl:
                              type: boolean
                              description: Replicate within 15 minutes. It turns `metrics` on.
                          type: object
                          x-kubernetes-validations:
                          - message: set keyRef or kmsKeyID, not both
                            rule: '((has(self.keyRef) ? 1 : 0) + (has(self.kmsKeyID) ? 1 : 0) <= 1)'
                          - message: set exactly one of bucketRef and bucketARN
                            rule: '((has(self.bucketRef) ? 1 : 0) + (has(self.bucketARN) ? 1 : 0) == 1)'
                          - message: ownerOverride needs accountID
                            rule: (!(((has(self.ownerOverride)) && self.ownerOverride == true)) || (has(self.accountID)))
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
                  rule: ((!((has(self.roleARN))) || ((has(self.rules)) && size(self.rules) > 0)) && (!(((has(self.rules))
                    && size(self.rules) > 0)) || (has(self.roleARN))))
                description: Copy new objects to other buckets. It needs versioning. `{}` means none.
                x-kubernetes-map-type: atomic
              accelerate:
                type: boolean
                description: Offer the accelerated endpoint. The name must have no dots.
              transitionDefaultMinimumObjectSize:
                enum:
                - all_storage_classes_128K
                - varies_by_storage_class
                type: string
                description: Which objects are too small for `lifecycleRules` to move. With the first,
                  all under 128 KB. With the second, these may still go to `GLACIER` and `DEEP_ARCHIVE`.
              defaultStorageClass:
                enum:
                - STANDARD
                - INTELLIGENT_TIERING
                type: string
                description: The storage class of new objects whose upload names none.
              requesterPays:
                type: boolean
                description: Charge requests and downloads to whoever makes them. It shuts anonymous users
                  out.
              abac:
                type: boolean
                description: Let policies decide by the bucket's tags. Tags then go through S3 Control
                  alone.
              aclGrants:
                items:
                  properties:
                    canonicalUserID:
                      maxLength: 128
                      type: string
                      x-kubernetes-validations:
                      - message: must be a canonical user ID of 64 or more hexadecimal digits, not an
                          account ID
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
                    rule: '((has(self.canonicalUserID) ? 1 : 0) + (has(self.group) ? 1 : 0) == 1)'
                  x-kubernetes-map-type: atomic
                maxItems: 99
                type: array
                description: The bucket's ACL, without the owner's full control, which is implied. It
                  needs an `objectOwnership` that has ACLs on.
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
                            description: Where objects move to. They must then be restored before they
                              can be read.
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
                          description: The Bucket that takes the reports. Its policy gets the statement
                            that lets S3 write them.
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
                          description: 'The account that must own the destination bucket. Default: S3
                            does not check.'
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
                          - message: 'algorithm aws:kms and kmsKeyID go together: set both or neither'
                            rule: ((!((has(self.kmsKeyID))) || ((has(self.algorithm)) && self.algorithm
                              == "aws:kms")) && (!(((has(self.algorithm)) && self.algorithm == "aws:kms"))
                              || (has(self.kmsKeyID))))
                          description: 'How the reports are encrypted. Default: as the bucket that takes
                            them says.'
                          x-kubernetes-map-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of bucketRef and bucketARN
                        rule: '((has(self.bucketRef) ? 1 : 0) + (has(self.bucketARN) ? 1 : 0) == 1)'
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
                      description: The configuration's name, unique in the list. CloudWatch shows it as
                        `FilterId`.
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
                          description: The Bucket that takes the reports. Its policy gets the statement
                            that lets S3 write them.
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
                          description: 'The account that must own the destination bucket. Default: S3
                            does not check.'
                        prefix:
                          maxLength: 1024
                          type: string
                          description: What the reports' keys start with.
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of bucketRef and bucketARN
                        rule: '((has(self.bucketRef) ? 1 : 0) + (has(self.bucketARN) ? 1 : 0) == 1)'
                      description: 'Where a daily CSV report goes: a bucket in the same region. Default:
                        nowhere.'
                      x-kubernetes-map-type: atomic
                  required:
                  - id
                  type: object
                  x-kubernetes-map-type: atomic
                maxItems: 1000
                type: array
                description: Storage class analysis, which shows how often objects are read as they age.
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
                    prefix:
                      maxLength: 1024
                      type: string
                      description: Only the objects whose keys start with this. It is plain text, with
                        no wildcards.
                    to:
                      description: The verbs that they may ask for.
                      items:
                        enum:
                        - read
                        - write
                        - delete
                        - list
                        - deleteVersions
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
                description: The other namespaces whose Accesses may use the bucket, and for what. Taking
                  an entry away takes the rights away.
              retiredKeys:
                items:
                  maxLength: 2048
                  minLength: 1
                  type: string
                maxItems: 100
                type: array
                description: Earlier keys that none of the objects are under any more, by ARN, ID or alias.
                  Pods lose them, and they can be purged. `status.earlierKeys` lists the candidates.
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
              message: 'a new bucket''s name is 3 to 63 lower-case letters, digits, dots and hyphens,
                with a letter or digit at each end: choose another name, or set adopt: true if the bucket
                exists'
              rule: (!((has(self.name))) || (((has(self.name)) && self.name.matches(r'^[a-z0-9][-.a-z0-9]{1,61}[a-z0-9]$'))
                || ((((has(self.adopt)) && self.adopt == true) || (has(self.adoptFrom))) || ((has(self.mode))
                && self.mode == "Observe"))))
            - fieldPath: .name
              message: 'S3 refuses two dots in a row, an IP address, and its reserved prefixes (such as
                xn--): choose another name, or set adopt: true if the bucket exists'
              rule: (!(((has(self.name)) && self.name.matches(r'\.\.|^[0-9]+(\.[0-9]+){3}$|^(xn--|sthree-|amzn-s3-demo-)')))
                || ((((has(self.adopt)) && self.adopt == true) || (has(self.adoptFrom))) || ((has(self.mode))
                && self.mode == "Observe")))
            - fieldPath: .name
              message: 'S3 keeps suffixes such as -s3alias and --x-s3 for other kinds of bucket: choose
                another name'
              rule: '!(((has(self.name)) && self.name.matches(r''(-s3alias|--ol-s3|\.mrap|--x-s3|--table-s3)$'')))'
            - fieldPath: .objectLock
              message: 'objectLock needs versioning: true'
              rule: (!(((has(self.objectLock) && has(self.objectLock.mode)) || (has(self.objectLock) &&
                has(self.objectLock.enabled)))) || ((has(self.versioning)) && self.versioning == true))
            - fieldPath: .replication
              message: 'replication needs versioning: true'
              rule: (!(((has(self.replication) && has(self.replication.rules)) && size(self.replication.rules)
                > 0)) || ((has(self.versioning)) && self.versioning == true))
            - fieldPath: .accelerate
              message: 'a bucket with a dot in its name cannot be accelerated: remove accelerate'
              rule: (!(((has(self.accelerate)) && self.accelerate == true)) || !(((has(self.name)) &&
                self.name.matches(r'\.'))))
            - fieldPath: .transitionDefaultMinimumObjectSize
              message: 'S3 keeps this size with the lifecycle rules: declare lifecycleRules, or remove
                it'
              rule: (!((has(self.transitionDefaultMinimumObjectSize))) || ((has(self.lifecycleRules))
                && size(self.lifecycleRules) > 0))
            - fieldPath: .aclGrants
              message: 'aclGrants needs objectOwnership: BucketOwnerPreferred or ObjectWriter'
              rule: (!(((has(self.aclGrants)) && size(self.aclGrants) > 0)) || ((has(self.objectOwnership))
                && !(((has(self.objectOwnership)) && self.objectOwnership == "BucketOwnerEnforced"))))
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
