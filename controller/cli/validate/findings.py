"""Turns what the engine's passes reported into findings: one for each cause, at its field."""

import re
from collections.abc import Container, Iterator
from dataclasses import field, replace

from setpoint.controller.engine.checks.rules import Forbidden
from setpoint.controller.engine.inputs.account_policy import admits
from setpoint.controller.engine.state.cache import owner_of
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.kube.keys import CONFIG_MAP, ObjectKey
from setpoint.controller.offline.manifests.relations import are_overlays
from setpoint.controller.offline.rehearsal import Rehearsal, Trace
from setpoint.controller.offline.scene import Files
from setpoint.crds.frozen import frozen
from setpoint.crds.references import Path, first_path_in, spell
from setpoint.crds.status import Stalled
from setpoint.providers.errors import ProviderError

_OBJECT = re.compile(r"\b([A-Z][A-Za-z]+)/([-a-z0-9]+)/([-.a-z0-9]*[a-z0-9])")
_POINTS_ELSEWHERE = "See its status."
_IF_NEW = "That is refused only if the resource is new, or this was declared before."
_IF_NOT_OURS = "Ignore this if the object has had its resource from before."
_FILES_ONLY = "The cluster may hold an object that settles this."


@frozen
class Finding:
    key: ObjectKey
    path: Path
    """It starts at the object's top level."""
    message: str
    is_warning: bool = False
    is_rule: bool = False
    context: str = field(default="", compare=False)
    """The message, and the values that it is about."""
    account_spec: str = field(default="", compare=False)
    """The spec of the object's Account, as text."""

    @property
    def place(self) -> tuple[ObjectKey, Path, bool]:
        return self.key, self.path, self.is_rule

    def as_warning(self, doubt: str) -> "Finding":
        return replace(self, message=_followed_by(self.message, doubt), is_warning=True)


@frozen
class Reporter:
    rehearsal: Rehearsal
    files: Files
    stand_ins: Container[ObjectKey]

    def findings(self) -> list[Finding]:
        """Leaves out each wait for another object, if that object's own problem is reported."""
        traces = self.rehearsal.traces
        found = [
            finding
            for key in traces
            if key not in self.stand_ins and key in self.files
            for finding in self._of_object(traces[key])
        ]
        causes = [finding for finding in found if _POINTS_ELSEWHERE not in finding.message]
        if any(traces[finding.key].unfinished for finding in causes):
            return list(dict.fromkeys(causes))
        return [
            finding if finding in causes else finding.as_warning("")
            for finding in dict.fromkeys(found)
        ]

    def _of_object(self, trace: Trace) -> Iterator[Finding]:
        obj, outcome = trace.last_seen, trace.result.outcome
        for problem in outcome.problems if outcome else ():
            for cause in problem.causes or (problem,):
                yield from self._of_error(obj, cause)
        for doubt in trace.doubts:
            yield from self._of_error(obj, doubt)
        # Of an observed resource, only the stand-in was judged.
        for broken in () if obj.observes else obj.status.get("brokenRules", ()):
            if broken["effect"] == "Reported":
                path = first_path_in(broken["message"]) or (*broken["field"].split(".", 1),)
                finding = Finding(obj.key, ("spec", *path), broken["message"], True, True)
                is_stand_in = broken["foundIn"] == "AWS" and obj.ownership.adopted
                yield finding.as_warning(_IF_NEW if is_stand_in else "")

    def _of_error(self, obj: Object, error: ProviderError) -> Iterator[Finding]:
        path = error.path if error.path[:1] and error.path[0] in obj.kind.spec.model_fields else ()
        named = {reference.path: target_of(reference) for reference in obj.references}
        is_rule = isinstance(error, Forbidden)
        if named.get(path) in self.stand_ins and not is_rule:
            return  # What the real target is like is unknown.
        message = _without_field(str(error), error.path)
        # An error may speak of a target by its name alone.
        nearby = (key for where, key in named.items() if where[:1] == path[:1])
        arns = [target.ownership.arn for target in self.rehearsal.cache.objects(nearby)]
        context = " ".join((message, *arns, str(obj.spec.get(str(path[0]), "")) if path else ""))
        account = self.rehearsal.cache.get(obj.account_key)
        finding = Finding(
            obj.key,
            ("spec", *path),
            message,
            is_rule=is_rule,
            context=context,
            account_spec=str(account.spec) if account else "",
        )

        if rival := self._rival(obj, error):
            yield self._with_rival(finding, obj, rival)
        elif not error.is_certain:
            yield finding.as_warning(_FILES_ONLY if is_rule else "")
        elif not self._is_admitted(obj):  # Another tool may label the namespace.
            yield finding.as_warning("")
        elif self._rests_on_ownership(obj, error):
            yield finding.as_warning(_IF_NOT_OURS)
        else:
            yield replace(finding, message=_followed_by(message, self._places(obj, message)))

    def _is_admitted(self, obj: Object) -> bool:
        cache = self.rehearsal.cache
        account, labels = cache.get(obj.account_key), cache.namespace_labels(obj.key.namespace)
        return not (account and obj.kind.identity) or admits(account, labels or {})

    def _rests_on_ownership(self, obj: Object, error: ProviderError) -> bool:
        """Returns whether the Account would allow the resource if the object owned it already."""
        refused = error.reason is Stalled.NOT_ALLOWED and not isinstance(error, Forbidden)
        return refused and obj.kind.adoptable and bool(obj.ownership.name) and not obj.ownership.arn

    def _rival(self, obj: Object, error: ProviderError) -> Object | None:
        """Returns the object that has the resource which this one wants."""
        if error.reason is not Stalled.OWNED_BY_OTHER or _POINTS_ELSEWHERE in str(error):
            return None
        cache = self.rehearsal.cache
        others = cache.objects(cache.aiming_at(obj.key.kind, obj.ownership.name))
        return next(
            (other for other in others if other.ownership.arn and other.key != obj.key), None
        )

    def _with_rival(self, finding: Finding, obj: Object, rival: Object) -> Finding:
        """Rewords a finding about two objects that want the same resource.

        The engine speaks of a live object, and of taking over. Here both are in the files.
        """
        name, other = obj.ownership.name, self.files.get(rival.key)
        if other is None or rival.key in self.stand_ins:
            return finding.as_warning(f"That is {rival.key}, unless that has another name in AWS.")
        if obj.kind.is_connection:
            return replace(finding, message=f"{finding.message} The older one is at {other.place}.")
        own, cure = self.files[obj.key], "Give one of them another spec.name"
        missing = [party for party in (obj, rival) if party.account_key in self.stand_ins]
        if missing and not ("name" in obj.spec and "name" in rival.spec):
            cure += ", or add the file of the Account whose namePrefix sets them apart"
        overlays = are_overlays(own, other)
        where = f"in {other.kustomization} and {own.kustomization}" if overlays else None
        message = (
            f"{other.kind}/{other.name} {where or f'at {other.place}'} has the same name in AWS, "
            f"{name}, and only one can own it. {cure}."
        )
        # Overlays, and Accounts that are not among the files, may go to different AWS accounts.
        is_doubtful = overlays or any(party.named_account for party in missing)
        path = ("spec" if "name" in obj.spec else "metadata", "name")
        return Finding(obj.key, path, message, is_doubtful)

    def _places(self, obj: Object, message: str) -> str:
        """Says where the ConfigMaps and the objects of its own kind that a message names are."""
        said = ""
        for key in dict.fromkeys(ObjectKey(*found) for found in _OBJECT.findall(message)):
            if key.kind == CONFIG_MAP:
                written = self.rehearsal.cache.store.get(key)
                key = (owner_of(written) if written else None) or key
            elif key.kind != obj.key.kind:
                continue
            if key in self.files and key != obj.key:
                said += f" {key} is at {self.files[key].place}."
        return said


def _followed_by(message: str, more: str) -> str:
    return f"{message.removesuffix('.')}. {more.strip()}" if more else message


def _without_field(message: str, path: Path) -> str:
    """Returns the message without the field that it starts with, which is printed apart.

    If one sentence is left, it loses its full stop.
    """
    for start in (f"{spell(path)}: ", f"{path[0]}: ") if path else ():
        if message.startswith(start):
            rest = message.removeprefix(start)
            return rest.removesuffix(".") if ". " not in rest else rest
    return message
