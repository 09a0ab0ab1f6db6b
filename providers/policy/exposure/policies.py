"""Whom an access policy admits.

The answer errs on the side of more. Each Allow is read alone, whatever its actions and whatever a
Deny takes back, and a condition narrows it only if it is one that is known to.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from ipaddress import ip_network
from typing import Any

from setpoint.crds.base import parse_document
from setpoint.crds.references import Path
from setpoint.providers.policy.document import (
    ACCOUNT_PATTERN,
    ANYONE,
    OWN_ACCOUNT,
    Principal,
    Statement,
    account_of,
    parse,
)
from setpoint.providers.policy.exposure.facts import AdmitsAccount, AdmitsUnknown, Fact, Public

_ARN = re.compile(rf"(arn:[^:]*:[^:]*:[^:]*):({ACCOUNT_PATTERN}):.*", re.DOTALL)
_BUCKET_ARN = re.compile(r"arn:[a-z-]+:s3:\*?:\*?:[^*?]+")
_UNIQUE_ID = re.compile(r"A[A-Z0-9]{15,}")
# In a key's policy, `$(arn)` becomes `*`.
_VARIABLE = re.compile(r"\$\{|\$\(arn\)")
_WILDCARD = re.compile(rf"[*?]|{_VARIABLE.pattern}")

# An operator with IfExists or ForAllValues holds where the key is absent, so it narrows nothing.
_STRING_TESTS = ("StringEquals", "StringEqualsIgnoreCase", "StringLike")
_ARN_TESTS = ("ArnEquals", "ArnLike")
_ACCOUNT_KEYS = (
    "aws:principalaccount",
    "aws:sourceaccount",
    "aws:sourceowner",
    "kms:calleraccount",
)
_ARN_KEYS = ("aws:principalarn", "aws:sourcearn")
# A fixed value of one of these keeps the public out, and leaves open which accounts get in.
_GROUP_KEYS = (
    "aws:principalorgid",
    "aws:principalorgpaths",
    "aws:sourceorgid",
    "aws:sourceorgpaths",
    "aws:sourcevpc",
    "aws:sourcevpce",
    "aws:userid",
    "s3:dataaccesspointaccount",
)
# S3 calls a range of addresses public if it is wider than /8, or /32 in IPv6.
_MOST_ADDRESSES = {4: 2**24, 6: 2**96}

_NARROW = "Name the principal, or test aws:PrincipalAccount or aws:SourceAccount for equality"

Tests = dict[tuple[str, str], list[str]]
"""A statement's conditions: the values for each operator and lower-case key."""


def admitted(value: Any) -> Iterator[Fact]:
    """Yields whom each statement of a policy admits."""
    for statement in parse(parse_document(value)):
        if statement.denies:
            continue
        named = statement.principals if statement.not_principals is None else None
        tests = _tests(statement)
        for principal in named or [ANYONE]:
            yield from _admitted_by(statement.path, principal, tests)


def _admitted_by(path: Path, principal: Principal, tests: Tests) -> Iterator[Fact]:
    """Yields whom one principal of an Allow admits, as far as the conditions narrow it."""
    principal_type, name = principal
    is_fixed = not _WILDCARD.search(name)
    if principal_type == "AWS" and is_fixed and (account := _account_of(name)) is not None:
        yield AdmitsAccount(path, account)
    elif accounts := _accounts_tested(tests):
        yield from (AdmitsAccount(path, account) for account in sorted(accounts))
    elif is_fixed and principal_type == "Service":
        whom = f"{name} on behalf of accounts that it does not name"
        yield AdmitsUnknown(path, whom, "Add a test of aws:SourceAccount for equality")
    elif is_fixed and _is_one_party(principal_type, name):
        yield AdmitsUnknown(path, f"{name}, whose account cannot be told", "Name an account")
    elif key := next(
        (k for (o, k), values in tests.items() if _keeps_public_out(o, k, values)), None
    ):
        yield AdmitsUnknown(path, f"every account that passes its test of {key}", _NARROW)
    else:
        yield Public(path, _NARROW)


def _is_one_party(principal_type: str, name: str) -> bool:
    """Says whether a principal is a single party, though its account is unknown.

    AWS shows a deleted role by its unique ID. A login provider without an ARN is everyone's.
    """
    if principal_type == "AWS":
        return bool(_UNIQUE_ID.fullmatch(name)) or name.startswith("arn:")
    return principal_type == "CanonicalUser" or name.startswith("arn:")


def _tests(statement: Statement) -> Tests:
    """Returns a statement's conditions, by operator and key.

    Keys that differ only in case are one key to AWS, and either's values may count.
    """
    tests: Tests = defaultdict(list)
    for test in statement.conditions:
        tests[test.operator.removeprefix("ForAnyValue:"), test.key] += test.values
    return tests


def _account_of(text: str) -> str | None:
    """Returns the account of an ID or an ARN. It is empty for the resource's own."""
    account = account_of(text)
    return "" if account == OWN_ACCOUNT else account


def _accounts_tested(tests: Tests) -> set[str]:
    """Returns the accounts of all the tests that no other account can pass."""
    accounts: set[str] = set()
    for (operator, key), values in tests.items():
        found = {_account_tested(operator, key, value) for value in values}
        if None not in found:
            accounts |= {account for account in found if account is not None}
    return accounts


def _account_tested(operator: str, key: str, value: str) -> str | None:
    if key in _ACCOUNT_KEYS and operator in _STRING_TESTS and not _ARN.fullmatch(value):
        return _account_of(value)
    return _account_of(value) if key in _ARN_KEYS and _is_in_one_account(operator, value) else None


def _is_in_one_account(operator: str, pattern: str) -> bool:
    """Says whether all the ARNs that pass a test belong to one account."""
    arn = _ARN.fullmatch(pattern)
    if not arn or _VARIABLE.search(arn[1]):
        return False
    # In a test of strings, an earlier wildcard can run across the colons, and past the account.
    return operator in _ARN_TESTS or (operator in _STRING_TESTS and not _WILDCARD.search(arn[1]))


def _keeps_public_out(operator: str, key: str, texts: list[str]) -> bool:
    """Says whether a test keeps the public out, though it may not tell which accounts get in."""
    if not texts or any(map(_VARIABLE.search, texts)):
        return False
    if (operator, key) == ("IpAddress", "aws:sourceip"):
        return _are_few_addresses(texts)
    if operator not in (*_STRING_TESTS, *_ARN_TESTS):
        return False
    if key == "aws:sourcearn":
        return all(_is_one_source(operator, text) for text in texts)
    if key == "s3:dataaccesspointarn":
        return all(_is_in_one_account(operator, t) or not _WILDCARD.search(t) for t in texts)
    # These end in a wildcard for an organisation's units, or for a role's sessions.
    stems = (re.sub(r"^(o-[a-z0-9]+/.*|A[A-Z0-9]+:\*)$", "fixed", text) for text in texts)
    return key in _GROUP_KEYS and not any(map(_WILDCARD.search, stems))


def _is_one_source(operator: str, text: str) -> bool:
    if _BUCKET_ARN.fullmatch(text):
        return operator in _ARN_TESTS or not _WILDCARD.search(text)
    return _is_in_one_account(operator, text)


def _are_few_addresses(ranges: list[str]) -> bool:
    try:
        networks = [ip_network(text, strict=False) for text in ranges]
    except ValueError:
        return False
    return all(
        sum(network.num_addresses for network in networks if network.version == version) <= most
        for version, most in _MOST_ADDRESSES.items()
    )
