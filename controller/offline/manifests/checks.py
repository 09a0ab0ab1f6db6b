"""Finds the problems that need no engine: each manifest's own, repeats, and missing targets."""

from collections.abc import Iterable, Iterator
from typing import Any

from setpoint.controller.kube.keys import NAMESPACE
from setpoint.controller.offline.manifests import grants, metadata, mismatches, relations, scalars
from setpoint.controller.offline.manifests.problems import Problem, brief
from setpoint.controller.offline.manifests.reader import Manifest, Reading
from setpoint.crds.kind import Kind
from setpoint.crds.kinds import KINDS
from setpoint.crds.validation import Problem as SpecProblem
from setpoint.crds.validation import SpecError, object_problems, parse_spec


def check_each(
    reading: Reading, namespace: str, clusters: Iterable[list[Manifest]] | None = None
) -> list[Problem]:
    """Returns the reading's problems, each manifest's own, and the objects that are repeated.

    `namespace` is for the manifests that name none. `clusters` has the manifests of each cluster,
    if they do not all go to one.
    """
    problems = list(reading.problems)
    for manifest in reading.manifests:
        problems += _own_problems(manifest)
    for other in reading.others:
        problems += _namespace_metadata(other)
    for manifests in clusters or [reading.manifests]:
        problems += relations.by_key(manifests, namespace)[1]
    return in_order(reading, problems)


def check(
    reading: Reading, namespace: str = "default", clusters: Iterable[list[Manifest]] | None = None
) -> list[Problem]:
    """Returns `check_each`'s problems, and warns of missing targets and missing grants."""
    dangling = relations.dangling_references(reading.manifests, namespace)
    ungranted = grants.warnings(relations.by_key(reading.manifests, namespace)[0])
    return in_order(reading, [*check_each(reading, namespace, clusters), *dangling, *ungranted])


def in_order(reading: Reading, problems: Iterable[Problem]) -> list[Problem]:
    """Returns each problem once, by file and line."""
    order = {file: index for index, file in enumerate(reading.files)}
    return sorted(dict.fromkeys(problems), key=lambda p: (order.get(p.file, -1), p.line or 0))


def is_accepted(manifest: Manifest) -> bool:
    """Whether one of Setpoint's objects has a valid name and spec."""
    kind = KINDS[manifest.kind]
    return metadata.is_object_name(manifest.name) and not (
        _refusals(kind, manifest.body.get("spec")) or object_problems(kind, manifest.body)
    )


def _namespace_metadata(other: Manifest) -> Iterator[Problem]:
    """Warns of a Namespace's labels and annotations that Kubernetes would refuse.

    They are no errors, since another tool may still fill them in.
    """
    if (other.api_version, other.kind) == ("v1", NAMESPACE) and other.name:
        for path, message in metadata.in_labels_and_annotations(other.body["metadata"]):
            yield other.problem(path, message, is_warning=True)


def _own_problems(manifest: Manifest) -> Iterator[Problem]:
    kind = KINDS[manifest.kind]
    for path, message in metadata.problems(manifest.body, kind.spec.model_fields):
        yield manifest.problem(path, message)
    for path, node in manifest.node.walk():
        for line, rest, message in node.flaws:
            yield manifest.problem((*path, *rest), message, line=line)

    refused = _refusals(kind, manifest.body.get("spec"))
    changes = list(_silent_changes(manifest, kind))
    explained = {change.field for change in changes if not change.is_warning}
    for refusal in refused:
        if (path := ("spec", *refusal.path)) not in explained:
            yield manifest.problem(path, refusal.message)
    refused_fields = {("spec", *refusal.path) for refusal in refused}
    yield from (c for c in changes if not (c.is_warning and c.field in refused_fields))
    if not refused:
        yield from _fields_without_value(manifest, kind)
        yield from mismatches.warnings(manifest)
    for refusal in object_problems(kind, manifest.body):
        yield manifest.problem(("metadata", "name"), refusal.message)


def _refusals(kind: Kind, spec: object) -> tuple[SpecProblem, ...]:
    try:
        parse_spec(kind, spec)
    except SpecError as error:
        return error.problems
    return ()


def _fields_without_value(manifest: Manifest, kind: Kind) -> Iterator[Problem]:
    """Warns of each null that the model drops. One inside a policy is the policy's own data."""
    spec = manifest.node.nearest(("spec",))
    nulls = [path for path, node in spec.walk() if path and node.value is None]
    if not nulls or "spec" not in manifest.body:
        return
    kept = parse_spec(kind, manifest.body["spec"], managed=())
    for path in nulls:
        holder: Any = kept
        for part in path[:-1]:
            holder = holder[part]
        if isinstance(holder, dict) and path[-1] not in holder:
            message = (
                "With no value this declares nothing, and server-side apply may refuse it. "
                "Give it a value, or remove it."
            )
            yield manifest.problem(("spec", *path), message, is_warning=True)


def _silent_changes(manifest: Manifest, kind: Kind) -> Iterator[Problem]:
    """Finds the unquoted values that YAML turns into something else.

    `versioning: yes` can only mean true, so it passes. In a field that would also take the text,
    such as a policy, `NO` may be Norway.
    """
    if "spec" not in manifest.body:
        return
    spec = manifest.node.nearest(("spec",))
    changed = [(path, node) for path, node in spec.walk() if node.is_changed]
    if not changed:
        return
    takes_no_text = {refusal.path for refusal in _refusals(kind, spec.plain(as_written=True))}
    for path, node in changed:
        text, value = brief(node.unquoted or ""), scalars.as_text(node.plain())
        if path not in takes_no_text:
            yield manifest.problem(
                ("spec", *path),
                f'YAML reads {text} as {value}. If it is text, write "{text}".',
                is_warning=scalars.is_same_number(text, node.value),
            )
        elif scalars.has_leading_zero(text):
            message = f"YAML reads {text} as {value}. Remove the leading zero."
            yield manifest.problem(("spec", *path), message)
