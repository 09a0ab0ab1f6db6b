"""How an AWS service declares itself. The shared code knows a service only through this.

Each declaration is in the `service.py` of the service's folder, and `services.py` lists them.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Stalled
from setpoint.providers.aws.rights import PolicyScope
from setpoint.providers.state import Arn, Target


class Means(Enum):
    """What an error means, when it is not one that a person must cure."""

    ABSENT = auto()
    WAIT = auto()
    RETRY = auto()
    THROTTLE = auto()


@frozen
class ErrorRule:
    """What some of a service's errors mean. An error must meet every condition that is given."""

    means: Means | Stalled
    codes: Collection[str] = ()
    message: str = ""
    """A regular expression, which is searched for in AWS's message whatever its case."""
    operations: Collection[str] = ()
    cure: str = ""
    """What a person can do, if it is not the usual advice for the reason."""
    may_settle: bool = False
    """AWS also says this of what is only moments old, so it is a wait before it is a stall."""

    def matches(self, operation: str, code: str, message: str) -> bool:
        return (
            (not self.codes or code in self.codes)
            and (not self.operations or operation in self.operations)
            and re.search(self.message, message, re.IGNORECASE) is not None
        )


def over_quota(*codes: str) -> ErrorRule:
    """Returns the rule for the codes by which a service says that a quota is used up."""
    return ErrorRule(Stalled.UNSUPPORTED, codes, cure="Use less, or have AWS raise the quota.")


@frozen
class Quotas:
    """AWS's limits. Those on calls are for one second, one account and one region."""

    shared_by: Mapping[tuple[str, ...], int] = field(default_factory=dict)
    """AWS's documented quotas, each under the operations that count against it together."""
    ceiling: int = 1000
    """The most calls of all operations together. Throttles lower it."""
    policy_bytes: int | None = None
    policy_statements: int | None = None
    """The documented size of a resource's policy. It serves only to explain a refusal."""


@dataclass(frozen=True)
class ArnForm:
    """Which parts the ARNs of a service's resources have."""

    has_region: bool = True
    has_account: bool = True
    prefix: str = ""
    """What stands before the resource's name, such as `role/`."""


@frozen
class Rights:
    """The service's part of the policy that `setpoint iam-policy` prints."""

    statements: Callable[[set[str], PolicyScope], Iterable[Json]]
    """Allows the given actions, which are all this service's, on the resources in the scope."""
    unscoped: Collection[str] = ()
    """The actions that AWS checks against no resource. They are allowed on `*` instead."""
    inventory: Collection[str] = ()
    """What `plan`, `import` and `orphans` need beyond the providers' own reads."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The action of each read whose action is not named like the operation."""


@frozen
class Delivery:
    """One way in which a service sends to another, which the receiver's policy must admit.

    All its senders share one statement, since AWS caps the number of statements.
    """

    sender: str
    receiver: str
    sid: str
    """The statement's `Sid`, by which Setpoint knows its own. It must never change."""
    action: str | tuple[str, ...]
    principal: Callable[[Arn, Arn], str]
    """The service principal that sends, given the sender's ARN and the receiver's."""
    under_prefix: bool = False
    """It writes objects under a prefix in the receiver, and not to the receiver itself."""
    resource: str = ""
    """How the receiver's policy names the receiver, if not by its ARN."""
    fields: tuple[str, ...] = ()
    """Where two services have several ways between them, the sender's fields that use this one.
    The way that names no field serves all the others."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Service:
    """All that the shared code knows about one AWS service.

    A field has no default where a wrong guess would fail in silence.
    """

    name: str
    """As botocore, ARNs and IAM actions spell it."""
    reads: Collection[str]
    """The operations that change nothing. Any other is a write: fenced, and never repeated."""
    errors: tuple[ErrorRule, ...]
    """The first rule that matches decides. `errors.py` has the codes that all services share."""
    quotas: Quotas
    rights: Rights | None
    """None for a service that has no kind of its own."""
    changed: Callable[[Json], Iterable[str]] | None
    """Finds the resources' names in a CloudTrail event's fields. None turns its events off."""
    arns: ArnForm = ArnForm()
    regional: bool = True
    """If not, one endpoint and one set of quotas serve all regions."""
    paging: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """The request's and the answer's token, for lists that botocore has no paginator for."""
    deliveries: tuple[Delivery, ...] = ()
    quotes_secret_urls: Collection[str] = ()
    """The operations whose errors may quote a URL that holds a secret."""
    client_options: Callable[[Callable[[str], Any]], Json] = lambda _: {}
    """Returns options for botocore's `Config`, given a look-up of the user's AWS configuration."""
    prepare_client: Callable[[Any], None] = lambda _: None
    """Registers event handlers on a new client."""

    def arn(self, target: Target) -> Arn:
        region = target.region if self.arns.has_region else ""
        account_id = target.account_id if self.arns.has_account else ""
        return Arn(target.partition, self.name, region, account_id, self.arns.prefix + target.name)

    def name_in(self, arn: Arn) -> str:
        return arn.name.removeprefix(self.arns.prefix)

    def arns_in(self, scope: PolicyScope) -> set[str]:
        """Returns ARN patterns for the resources that a policy covers."""
        return {str(self.arn(target)) for target in scope.targets()}

    def names_in(self, fields: Json, *keys: str) -> list[str]:
        """Returns the resource names in those of a change event's fields that hold an ARN."""
        texts = (str(fields.get(key)) for key in keys)
        return [self.name_in(Arn.parse(text)) for text in texts if text.startswith("arn:")]

    @property
    def read_actions(self) -> set[str]:
        renamed = self.rights.renamed if self.rights else {}
        return {f"{self.name}:{renamed.get(operation, operation)}" for operation in self.reads}
