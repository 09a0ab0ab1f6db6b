"""Reads files, folders, kustomizations, charts and standard input into manifests."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from setpoint.controller.offline.manifests import charts, decoding, documents, files, rendering
from setpoint.controller.offline.manifests.charts import Chart, Release
from setpoint.controller.offline.manifests.files import BaseKey
from setpoint.controller.offline.manifests.kustomizations import Kustomization
from setpoint.controller.offline.manifests.limits import Budget
from setpoint.controller.offline.manifests.problems import (
    FieldPath,
    Problem,
    Unreadable,
    brief,
    closest,
)
from setpoint.controller.offline.manifests.tree import Node
from setpoint.crds.base import API_VERSION, GROUP
from setpoint.crds.frozen import frozen
from setpoint.crds.kinds import KINDS


@frozen
class Manifest:
    """One Kubernetes object. `body` is what kubectl would send."""

    file: str
    node: Node = field(repr=False)
    kustomization: str | None = None
    """The kustomization that rendered it. `file` is then the one that declares it, if known."""

    @cached_property
    def body(self) -> dict[str, Any]:
        body: dict[str, Any] = self.node.plain()
        return body

    @property
    def api_version(self) -> str:
        return _text(self.body, "apiVersion")

    @property
    def kind(self) -> str:
        return _text(self.body, "kind")

    @property
    def name(self) -> str:
        return _text(self.body.get("metadata"), "name")

    @property
    def namespace(self) -> str:
        """Empty if the manifest names none."""
        return _text(self.body.get("metadata"), "namespace")

    @property
    def spec(self) -> dict[str, Any]:
        """As it is written, which need not be valid."""
        spec = self.body.get("spec")
        return spec if isinstance(spec, dict) else {}

    @property
    def place(self) -> str:
        return f"{self.file}:{self.node.line}" if self.node.line else self.file

    def problem(
        self, path: FieldPath, message: str, *, line: int | None = None, is_warning: bool = False
    ) -> Problem:
        line = line or self.node.nearest(path).line
        file = self.file if line else self.kustomization or self.file
        return Problem(file, line or None, message, self.kind, self.name, path, is_warning)


@dataclass
class Reading:
    files: list[str] = field(default_factory=list)
    manifests: list[Manifest] = field(default_factory=list)  # of Setpoint's kinds
    others: list[Manifest] = field(default_factory=list)  # of any other kind, unchecked
    problems: list[Problem] = field(default_factory=list)
    rendered: dict[str, list[Manifest]] = field(default_factory=dict)
    """The manifests of Setpoint's kinds from each kustomization. Two may share one."""
    bases: set[BaseKey] = field(default_factory=set)
    has_chart: bool = False

    def add(self, part: "Reading") -> None:
        self.files += part.files
        self.manifests += part.manifests
        self.others += part.others
        self.problems += part.problems


def read(
    paths: Iterable[str | Path],
    may_be_empty: bool = False,
    before: Reading | None = None,
    release: Release | None = None,
) -> Reading:
    """Reads everything that can be read. Bad input is reported in `problems`, never raised.

    With `may_be_empty`, a folder without manifests is no problem. `before` is the reading of the
    same paths before a change: what was a base of another kustomization then is still taken as one.
    `release` says how to render the charts.
    """
    budget, release = Budget(), release or Release()
    former_bases = before.bases if before else ()
    listing = files.find(paths, budget, may_be_empty, former_bases, release.values)
    reading = Reading(problems=listing.problems, bases=listing.bases)
    reading.has_chart = any(isinstance(source, Chart) for source in listing.sources.values())
    if budget.refusal:  # By a kustomization's or a chart's own file.
        first_path = _shown(next(iter(listing.below)))
        return Reading(problems=[Problem(first_path, None, budget.refusal.message)])
    fruitful = set()
    shared: dict[str, Manifest] = {}
    for real, source in listing.sources.items():
        match source:
            case Kustomization():
                part = _render_kustomization(source, budget)
            case Chart():
                part = _render_chart(source, release, budget)
            case _:
                part = _read_file(source, budget)
        if part.manifests or part.problems:
            fruitful.add(real)
        if isinstance(source, Kustomization):
            # Overlays that render the very same object share one manifest of it.
            own = [shared.setdefault(repr(manifest.body), manifest) for manifest in part.manifests]
            reading.rendered[source.file] = own
            part.manifests = [manifest for manifest in own if manifest.kustomization == source.file]
            part.others = [o for o in part.others if shared.setdefault(repr(o.body), o) is o]
        reading.add(part)
        if budget.refusal:
            break
    reading.files = list(dict.fromkeys(reading.files))
    if release.values and not (reading.has_chart or may_be_empty):
        message = "These values are for no chart. Name a folder with a Chart.yaml as a PATH."
        reading.problems.append(Problem(release.values[0], None, message))
    for path, sources in () if budget.refusal else listing.below.items():
        # Among several files, as from a shell's *.yaml, one of other kinds is no surprise.
        if not sources & fruitful and not (fruitful and Path(path).is_file()):
            what = "Setpoint object" if reading.others or fruitful else "object"
            cure = "If a command wrote it, check that command" if path == "-" else "Check the path"
            message = f"The input holds no {what}. {cure}."
            reading.problems.append(Problem(_shown(path), None, message, is_warning=True))
    return reading


def _shown(path: str) -> str:
    return "<stdin>" if path == decoding.STDIN else path


def _read_file(path: str, budget: Budget) -> Reading:
    try:
        reading = _parse(_shown(path), documents.parse(decoding.read_text(path, budget), budget))
    except Unreadable as error:
        return _parse(_shown(path), iter([error]))
    if decoding.is_stream(path) and not (reading.manifests or reading.others or reading.problems):
        # A command that fails in a pipe prints nothing, which must not read as "no objects".
        message = "The input holds no object. Check the command that writes it."
        reading.problems.append(Problem(_shown(path), None, message))
    return reading


def _render_chart(chart: Chart, release: Release, budget: Budget) -> Reading:
    """Renders it, and traces each object back to its template."""
    reading = Reading([chart.file])
    try:
        output = decoding.decode(rendering.helm(chart, release), budget)
    except Unreadable as error:
        reading.problems.append(Problem(chart.file, None, error.message))
        return reading
    for template, text in chart.pieces(output):
        line_of = charts.line_finder(template, text)
        traced = (
            Unreadable(line_of(document.line or 0) or None, document.message)
            if isinstance(document, Unreadable)
            else document.moved(line_of)
            for document in documents.parse(text, budget)
        )
        reading.add(_parse(template, traced))
        if budget.refusal:
            break
    return reading


def _parse(file: str, parsed: Iterator[Node | Unreadable]) -> Reading:
    reading = Reading([file])
    for document in parsed:
        if isinstance(document, Unreadable):
            reading.problems.append(Problem(file, document.line, document.message))
        elif document.value is not None:
            _sort(file, document, reading)
    return reading


def _render_kustomization(kustomization: Kustomization, budget: Budget) -> Reading:
    """Renders it, and traces each object back to its file, so that problems have a line."""
    reading = Reading(list(kustomization.inputs.values()))
    resources = dict(kustomization.resources)
    written = {file: _read_file(file, budget) for file in resources if not budget.refusal}
    flaws = [problem for part in written.values() for problem in part.problems]
    if budget.refusal:  # kustomize would expand the aliases too.
        reading.problems = flaws
        return reading
    try:
        text = decoding.decode(rendering.kustomize(kustomization.folder), budget)
    except Unreadable as error:
        reading.problems.append(Problem(kustomization.file, None, error.message))
        reading.problems += flaws
        return reading

    origins: dict[tuple[str, str, str], Manifest] = {}
    for file, (prefix, suffix, namespace) in kustomization.resources:
        for manifest in (*written[file].manifests, *written[file].others):
            origins[
                manifest.kind, namespace or manifest.namespace, prefix + manifest.name + suffix
            ] = manifest
            origins.setdefault((manifest.kind, "", prefix + manifest.name + suffix), manifest)
    output = _parse(kustomization.file, documents.parse(text, budget))

    def traced(manifest: Manifest) -> Manifest:
        origin = origins.get((manifest.kind, manifest.namespace, manifest.name))
        origin = origin or origins.get((manifest.kind, "", manifest.name))
        file, node = (origin.file, origin.node) if origin else (kustomization.file, None)
        return Manifest(file, manifest.node.traced_to(node), kustomization.file)

    reading.manifests = list(map(traced, output.manifests))
    reading.others = list(map(traced, output.others))
    # The files' own problems stand even so: kustomize silently drops some text that it cannot read.
    known = {(flaw.field, flaw.message) for flaw in flaws}
    further = (
        problem for problem in output.problems if (problem.field, problem.message) not in known
    )
    reading.problems = [*flaws, *(replace(problem, line=None) for problem in further)]
    return reading


def _sort(file: str, node: Node, reading: Reading) -> None:
    if not isinstance(node.value, dict):
        cure = (
            "Separate objects with ---, or put them in the items of a List."
            if isinstance(node.value, list)
            else "A manifest is a mapping with apiVersion, kind and metadata."
        )
        reading.problems.append(Problem(file, node.line, f"This is no Kubernetes object. {cure}"))
        return
    manifest = Manifest(file, node)
    if manifest.api_version == API_VERSION and manifest.kind in _declarable():
        reading.manifests.append(manifest)
        return
    # A forgotten --- can hide one of our objects behind the repeated keys of another.
    reading.problems += [manifest.problem(path, why, line=line) for line, path, why in node.flaws]
    items = node.value.get("items")
    if manifest.kind.endswith("List") and items and isinstance(items.value, list | None):
        for item in items.value or []:
            _sort(file, item, reading)
    elif problem := _type_problem(manifest):
        reading.problems.append(problem)
    else:
        reading.others.append(manifest)


def _declarable() -> list[str]:
    return [name for name, kind in KINDS.items() if not kind.made_by_controller]


def _type_problem(manifest: Manifest) -> Problem | None:
    """Tells someone else's kind from a slip in one of ours, which must not be skipped quietly."""
    for key, example in (("apiVersion", API_VERSION), ("kind", "Queue")):
        if not _text(manifest.body, key):
            typo = closest(key, manifest.body.keys() - {key})
            cure = f"Rename {brief(typo)}" if typo else f"Add it, as in `{key}: {example}`"
            return manifest.problem((key,), f"Every manifest needs this field, as text. {cure}.")
    if manifest.api_version == API_VERSION and manifest.kind in KINDS:
        message = f"Only the controller makes a {manifest.kind}. Remove this manifest."
        return manifest.problem(("kind",), message)
    if manifest.api_version == API_VERSION:
        guess = closest(manifest.kind, _declarable())
        cure = f"Did you mean {guess}?" if guess else f"Use one of {', '.join(_declarable())}."
        return manifest.problem(("kind",), f"Setpoint has no such kind. {cure}")
    group = manifest.api_version.partition("/")[0]
    looks_like_ours = group == "v1" or "setpoint" in group.lower() or closest(group, [GROUP], 0.85)
    if group == GROUP or (manifest.kind in KINDS and looks_like_ours):
        message = f"There is no {brief(manifest.kind)} in {brief(manifest.api_version)}."
        return manifest.problem(("apiVersion",), f"{message} Write {API_VERSION}.")
    return None


def _text(mapping: object, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else ""
