"""What each reason means and what to do about it, for `setpoint status` and the manual."""

from typing import NamedTuple

from setpoint.crds.status import Degraded, Ready, Reconciling, Stalled


class Advice(NamedTuple):
    meaning: str
    cure: str


REASONS: dict[str, Advice] = {
    Ready.CONVERGED: Advice("AWS was read back and matches this generation.", "Nothing."),
    Ready.OBSERVED: Advice("The resource exists, and `mode` is `Observe`.", "Nothing."),
    Ready.SCHEDULED: Advice(
        "A PendingDeletion waits for its time, and the resource still works.",
        "To call it off, apply the object again, or delete the PendingDeletion.",
    ),
    Reconciling.CREATING: Advice("The resource is being created or adopted.", "Wait."),
    Reconciling.UPDATING: Advice("Settings are being changed.", "Wait."),
    Reconciling.DELETING: Advice(
        "The resource is being emptied or deleted.",
        "Wait: a queue must be seen empty twice, and a purge counts in `status.purgedObjects`.",
    ),
    Reconciling.WAITING_FOR_REFERENCE: Advice(
        "An object or Account that it names is missing, has no resource, or has no grant yet.",
        "Create or cure that object. This one then carries on by itself.",
    ),
    Reconciling.WAITING_FOR_PROVIDER: Advice(
        "AWS took a change and does not show it yet, or is not ready for the next.",
        "Wait. A queue's name stays blocked for a minute after its deletion.",
    ),
    Reconciling.PENDING_CONFIRMATION: Advice(
        "The subscription's endpoint has not confirmed it.",
        "Have the endpoint, or its owner, follow the link that SNS sent there.",
    ),
    Reconciling.IN_USE: Advice(
        "It is being deleted, and other objects, or for a Key other resources, still use it.",
        "Delete those, or remove their references.",
    ),
    Reconciling.RETRYING: Advice(
        "A call failed in a way that may pass.",
        "Wait. If it lasts, check the controller's network and credentials with `setpoint doctor`.",
    ),
    Reconciling.THROTTLED: Advice(
        "AWS limits the account's calls, and Setpoint has slowed down.",
        "Wait. If it lasts, raise the interval, or find what else uses up the account's limit.",
    ),
    Stalled.INVALID_SPEC: Advice(
        "Setpoint or AWS refuses a value.",
        "Correct the field that the message names. `setpoint validate` finds most before a merge.",
    ),
    Stalled.ACCESS_DENIED: Advice(
        "AWS denies a call, or the Account's role cannot be assumed.",
        "Compare the role with `setpoint iam-policy`. If they agree, look at its trust policy, "
        "and for a Deny in a service control, resource or key policy.",
    ),
    Stalled.NOT_ALLOWED: Advice(
        "An Account or a Topic does not admit this namespace or name, there is no Account, or "
        "the spec breaks one of its rules.",
        "Change what the message names, or ask the owner to change `namespaceSelector`, "
        "`adoptableNames`, `rules` or `allowedNamespaces`.",
    ),
    Stalled.NOT_FOUND: Advice(
        "There is nothing to observe or to adopt.",
        "Check the name, the region and the Account, or drop `mode` or `adopt` to create it.",
    ),
    Stalled.NAME_TAKEN: Advice(
        "Another AWS account has a bucket of this name.",
        "Delete the object, which touches nothing in AWS, and declare it with another name.",
    ),
    Stalled.ALREADY_EXISTS: Advice(
        "The resource exists and has no owner, or the output's ConfigMap is someone else's.",
        "Set `adopt: true` if the resource is yours. Otherwise use another name.",
    ),
    Stalled.OWNED_BY_OTHER: Advice(
        "Another object, here or in another cluster, owns the resource.",
        "Use another name, or retire that owner with `Retain` and set `adoptFrom`. "
        "Deleting this object leaves AWS alone.",
    ),
    Stalled.TARGET_CHANGED: Advice(
        "The object has one resource and now asks for another: its credentials reach another "
        "account, or `renamedFrom` came too late.",
        "To keep the resource, put the role, `accountRef` or `renamedFrom` back. To get the other, "
        "delete the object with `deletionPolicy: Retain` and apply it again, as its message says.",
    ),
    Stalled.NOT_EMPTY: Advice(
        "The resource holds objects, versions, messages or subscriptions, so it is not deleted.",
        "Empty it, or set `deletionPolicy` to `Purge` (destroys the contents) or `Retain`.",
    ),
    Stalled.UNSUPPORTED: Advice(
        "AWS does not offer this here, a quota is used up, or no grant can make a reference work.",
        "Remove the field, have the quota raised, or change the target, as the message says.",
    ),
    Stalled.PROGRESS_DEADLINE_EXCEEDED: Advice(
        "Nothing has advanced for `progressDeadlineSeconds`.",
        "Cure the reason that the message gives in parentheses. Setpoint is still trying.",
    ),
    Degraded.PAUSED: Advice(
        "It, or its Account, is paused. No AWS call is made, not even for a deletion.",
        "Run `setpoint resume` on what is paused, once the work that needed the pause is done.",
    ),
    Degraded.CHECK_FAILED: Advice(
        "A drift check could not reach AWS. `Ready` stands until the progress deadline.",
        "Wait. If it lasts, check the controller's network and credentials with `setpoint doctor`.",
    ),
    Degraded.CONTESTED: Advice(
        "Something keeps changing a setting back, so repairs are slowed.",
        "Find the other writer in CloudTrail and stop it, or list the setting under `unmanaged`.",
    ),
    Degraded.RECREATED: Advice(
        "The resource vanished and was made again, empty.",
        "Find out who deleted it, and restore its data. `setpoint reconcile` then clears this.",
    ),
    Degraded.PODS_PREDATE_BINDING: Advice(
        "Some pods were created before the Access bound its role, so EKS did not give it to them.",
        "Restart them. With `createServiceAccount`, no pod can start that early.",
    ),
    Degraded.BACKLOG: Advice(
        "A queue holds more or older messages than `expect` allows.",
        "Check its consumers. For dead letters, cure the cause and run `setpoint redrive`.",
    ),
    Degraded.DELIVERY_FAILING: Advice(
        "More of a topic's deliveries failed than `expect` allows.",
        "Check each subscription's endpoint and its policy. `deliveryStatusLogging` logs errors.",
    ),
    Degraded.RULE_BROKEN: Advice(
        "AWS holds something that breaks a rule of the Account, or the spec does under `Warn`.",
        "Declare the field with a value that keeps the rule. `status.brokenRules` lists each.",
    ),
    Degraded.DRIFTED: Advice(
        "An observed resource differs from the spec.",
        "Bring the spec in line with `status.observed`, or set `mode: Manage` to enforce it.",
    ),
    Degraded.OTHER_SUBSCRIPTIONS: Advice(
        "The topic has subscriptions that no permitted Subscription stands for.",
        "Adopt those in `status.otherSubscriptions` that should stay, and remove the rest.",
    ),
    Degraded.DEFAULT_NOT_APPLIED: Advice(
        "A default of the Account could lose data or cut clients off on this existing resource, so "
        "it is left out.",
        "Declare the field, with the default's value or another, or list it under `unmanaged`. To "
        "a declared policy, add the default's Deny statements.",
    ),
    Degraded.UNMEASURED: Advice(
        "A limit in `expect` cannot be checked: its metric is absent, or may not be read.",
        "Add the right from `setpoint iam-policy --cloudwatch`. A new or idle resource has no "
        "metrics until it is used.",
    ),
}
