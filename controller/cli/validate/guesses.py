"""Runs the engine although the files may not tell the controller's region or its own account.

The first run uses values that no file has. If an error names a real region or account, the engine
runs again with that one. An error that then goes away is not certain. Nor is one that comes only
where an ARN means another namespace's resource: one among the files, or one with its prefix.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from setpoint.controller.cli.validate.dry_run import dry_run
from setpoint.controller.cli.validate.findings import Finding
from setpoint.controller.engine.state.objects import Object, name_in
from setpoint.controller.offline.scene import Files
from setpoint.controller.offline.stand_ins.declared import valid_objects
from setpoint.crds.account import ACCOUNT
from setpoint.crds.kinds import KINDS
from setpoint.crds.names import is_kept_for_another
from setpoint.providers.state import Arn

# As long as the shortest real ones, so that no policy seems larger than it is.
_NO_REGION, _NO_ACCOUNT = "zz-none-1", "0" * 12
_REGION = re.compile(r"(?<![\w-])[a-z]{2}(?:-gov)?-[a-z]+-\d(?![\w-])")
_ACCOUNT_ID = re.compile(r"(?<![\w-])\d{12}(?![\w-])")
_PLACE = re.compile(rf"arn:[^:]+:[^:]+:{_REGION.pattern}:{_ACCOUNT_ID.pattern}:")
_MOST_GUESSES = 3


async def findings(files: Files, region: str | None) -> list[Finding]:
    """Returns what the engine finds. `region` is the controller's, if it is known."""
    account_id = _reported_account(files) or _NO_ACCOUNT
    region, there = region or _NO_REGION, []
    if place := _place_of_other_teams(files, region, account_id):
        there = await dry_run(files, *place)
        if not _errors(there):
            return _without_placeholders(there)
    found = await _where_it_suits(files, region, account_id)
    known = {finding.place for finding in found}
    doubt = "Ignore this if the ARN's account or region is not the Account's own."
    found += (error.as_warning(doubt) for error in _errors(there) if error.place not in known)
    return _without_placeholders(found)


def _place_of_other_teams(files: Files, region: str, account_id: str) -> tuple[str, str] | None:
    """Returns the region and account in which an ARN would mean another namespace's resource.

    What is known of the two stays as it is.
    """
    objects = (Object(key, {"spec": files[key].spec}) for key in files if key.kind in KINDS)
    named = [
        (obj.key, field.kind, name, arn)
        for obj in objects
        for field, arn in obj.arns
        if _PLACE.match(arn) and (name := name_in(field, arn))
    ]
    if not named:
        return None
    declared = valid_objects({key: manifest.body for key, manifest in files.items()})
    owners = {(obj.key.kind, obj.name): obj for obj in declared.values() if not obj.observes}
    for key, kind, name, arn in named:
        owner, user = owners.get((kind, name)), declared.get(key)
        if owner and owner.key.namespace != key.namespace:
            neighbour = owner
        elif not owner and user and is_kept_for_another(name, user.account_spec, key.namespace):
            neighbour = user  # A prefix holds within one Account, so both are in the same place.
        else:
            continue
        is_region_open = region == _NO_REGION and not neighbour.region
        is_account_open = account_id == _NO_ACCOUNT and not neighbour.account_id
        if neighbour.may_be_at(arn) and (is_region_open or is_account_open):
            meant = Arn.parse(arn)
            return (
                meant.region if is_region_open else region,
                meant.account_id if is_account_open else account_id,
            )
    return None


async def _where_it_suits(files: Files, region: str, account_id: str) -> list[Finding]:
    """Returns the findings in the region and account that have the fewest errors."""
    found = await dry_run(files, region, account_id)
    for guess in _named(_REGION, found)[:_MOST_GUESSES] if region == _NO_REGION else ():
        there = await dry_run(files, guess, account_id)
        # On a tie a real region is better, since an error may need the right account too.
        if len(_errors(there)) < len(_errors(found)) + (region == _NO_REGION):
            region, found = guess, there
    if account_id == _NO_ACCOUNT:
        found = await _doubting_accounts(found, files, region)
    return found


async def _doubting_accounts(found: list[Finding], files: Files, region: str) -> list[Finding]:
    """Drops each error that some own account would cure. A broken rule stays, as a warning.

    An object that works only in that account has the errors that it meets there.
    """
    guesses = _named(_ACCOUNT_ID, found)
    cured: set[Finding] = set()
    met_there: list[Finding] = []
    for guess in guesses[:_MOST_GUESSES]:
        there = _errors(await dry_run(files, region, guess))
        staying, known = ({error.place for error in errors} for errors in (there, _errors(found)))
        gone = [error for error in _errors(found) if error.place not in staying]
        cured.update(gone)
        bound = {error.key for error in gone if not error.is_rule}
        met_there += (error for error in there if error.key in bound and error.place not in known)
    untried = set(guesses[_MOST_GUESSES:])
    doubt = "Ignore this if that account is the Account's own: it has no roleARN to tell by."
    return [
        finding.as_warning(doubt)
        if finding in cured or untried & _named_in(_ACCOUNT_ID, finding)
        else finding
        for finding in found
        if finding.is_rule or finding not in cured
    ] + met_there


def _reported_account(files: Files) -> str:
    """Returns the AWS account ID in the status of an Account exported from a cluster, if any."""
    for key, manifest in files.items():
        spec, status = manifest.body.get("spec"), manifest.body.get("status")
        if key.kind == ACCOUNT.name and isinstance(spec, dict) and isinstance(status, dict):
            reported = str(status.get("accountID"))
            if "roleARN" not in spec and _ACCOUNT_ID.fullmatch(reported):
                return reported
    return ""


def _errors(found: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in found if not finding.is_warning]


def _named_in(pattern: re.Pattern[str], finding: Finding) -> set[str]:
    """Returns the real values that an error names.

    One that shows an unknown value may have been compared with any that its Account spells out.
    """
    shows_unknown = _NO_REGION in finding.message or _NO_ACCOUNT in finding.message
    text = f"{finding.context} {finding.account_spec if shows_unknown else ''}"
    return set(pattern.findall(text)) - {_NO_REGION, _NO_ACCOUNT}


def _named(pattern: re.Pattern[str], found: Iterable[Finding]) -> list[str]:
    """Returns the values that the errors name, the commonest first."""
    counts = Counter(
        value for finding in _errors(found) for value in sorted(_named_in(pattern, finding))
    )
    return [value for value, _ in counts.most_common()]


def _without_placeholders(found: Iterable[Finding]) -> list[Finding]:
    def plain(message: str) -> str:
        return message.replace(_NO_REGION, "$(region)").replace(_NO_ACCOUNT, "$(accountID)")

    return [replace(finding, message=plain(finding.message)) for finding in found]
