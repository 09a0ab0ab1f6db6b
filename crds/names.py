"""An object's name in AWS."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from hashlib import sha256

from setpoint.crds.base import Json, Model
from setpoint.crds.kind import AssignedId, ChosenName, Kind
from setpoint.crds.validation import Problem, SpecError, parse_spec

FIFO_SUFFIX = ".fifo"
NAMESPACE_PLACEHOLDER = "{namespace}"
_HASH_DIGITS = 16
DERIVED_NAME_GLOB = "*-" + "?" * _HASH_DIGITS
# A resource that exists already may have a name that AWS no longer gives out.
_FIELDS_THAT_A_NAME_DEPENDS_ON = ("fifo", "adopt", "adoptFrom", "mode")


def shorten(text: str, limit: int) -> str:
    """Cuts a text to the limit, ending it in a hash so that different texts stay different."""
    if len(text) <= limit:
        return text
    return f"{text[: limit - 9].rstrip('-.')}-{sha256(text.encode()).hexdigest()[:8]}"


def derived_name(longest: int, namespace: str, name: str, token: str) -> str:
    """Returns the AWS name of a resource that is named after its object.

    The token sets it apart from that of any other cluster, namespace and name.
    """
    return f"{namespace}-{name}"[: longest - _HASH_DIGITS - 1] + f"-{token[:_HASH_DIGITS]}"


def fits(name: str, pattern: str, namespace: str) -> bool:
    """Returns whether a name matches one of an Account's patterns, filled in for a namespace."""
    return fnmatchcase(name, pattern.replace(NAMESPACE_PLACEHOLDER, namespace))


def longer_claimant(name: str, pattern: str, namespace: str, others: Iterable[str] = ()) -> str:
    """Returns a longer namespace for which the name fits the pattern too, or `""`.

    Such a name is the longer one's, or else `pay` could take every name of `pay--eu`. A namespace
    that continues after `--` counts whether or not it exists yet. Any other must be in `others`,
    since nearly every name has a single hyphen somewhere.
    """
    if NAMESPACE_PLACEHOLDER not in pattern:
        return ""
    candidates = [other for other in others if other != namespace and namespace in other]
    if (start := name.find(f"{namespace}--")) >= 0:
        ends = (found.start() for found in re.finditer("(?<=[a-z0-9])--", name))
        candidates += (name[start:end] for end in ends if end > start + len(namespace))
    return next((other for other in candidates if fits(name, pattern, other)), "")


def is_kept_for_another(name: str, account_spec: Json, namespace: str) -> bool:
    """Says whether a name has another namespace's prefix, whether or not an object uses it."""
    prefix = account_spec.get("namePrefix", "")
    own = (f"{prefix}*", *account_spec.get("adoptableNames", ()))
    fitting = (glob for glob in own if fits(name, glob, namespace))
    if not all(longer_claimant(name, glob, namespace) for glob in fitting):
        return False
    pattern = "[-a-z0-9]{1,63}".join(map(re.escape, prefix.split(NAMESPACE_PLACEHOLDER)))
    return NAMESPACE_PLACEHOLDER in prefix and bool(re.match(pattern, name))


@cache
def _required(model: type[Model]) -> set[str]:
    return {name for name, field in model.model_fields.items() if field.is_required()}


def aws_name(kind: Kind, object_name: str, spec: Json, prefix: str = "") -> str:
    """Returns `spec.name`, or else a default. Raises SpecError if AWS would refuse the default.

    The kind's resources must have names, and the spec must be valid.
    """
    assert isinstance(kind.identity, ChosenName | AssignedId)
    suffix = FIFO_SUFFIX if spec.get("fifo") else ""
    if "name" in spec:
        return f"{spec['name'].removesuffix(suffix)}{suffix}"
    stem = (prefix + object_name).removesuffix(suffix)
    name = shorten(stem, kind.identity.longest - len(suffix)) + suffix
    kept = {
        k: v
        for k, v in spec.items()
        if k in _FIELDS_THAT_A_NAME_DEPENDS_ON or k in _required(kind.spec)
    }
    try:
        parse_spec(kind, kept | {"name": name})
    except SpecError as error:
        message = f"set it, since the default {name!r} will not do ({error.problems[0].message})"
        raise SpecError(Problem(("name",), message, beyond_schema=True)) from None
    return name
