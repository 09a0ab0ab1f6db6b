"""Kubernetes's own rules for everything in an object but its spec."""

import re
from collections.abc import Container, Iterator, Mapping
from typing import Any

from setpoint.controller.offline.manifests.problems import FieldPath, closest

_Found = Iterator[tuple[FieldPath, str]]

_TOP_LEVEL = ("apiVersion", "kind", "metadata", "spec", "status")
_METADATA = (
    *("name", "namespace", "labels", "annotations", "finalizers", "ownerReferences"),
    *("generateName", "uid", "resourceVersion", "generation", "managedFields", "selfLink"),
    *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
)
_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_DNS_LABEL}(?:\.{_DNS_LABEL})*"
_WORD = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_WORD_RULE = "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
_ENDS = "with a letter or digit at each end"
_NOT_TEXT = "Must be text. Put it in quotes."
_MAX_ANNOTATION_BYTES = 256 * 1024


def problems(body: Mapping[str, Any], spec_fields: Container[str]) -> _Found:
    yield from _unknown((), body, _TOP_LEVEL, spec_fields)
    metadata = body.get("metadata") or {}
    if not isinstance(metadata, dict):
        yield ("metadata",), "Must be a mapping with a name."
        return
    yield from _unknown(("metadata",), metadata, _METADATA, spec_fields)

    name, namespace = metadata.get("name"), metadata.get("namespace")
    if name in (None, ""):
        yield ("metadata", "name"), "Every object needs a name. Add one."
    elif not isinstance(name, str):
        yield ("metadata", "name"), _NOT_TEXT
    elif not is_object_name(name):
        rule = f"Use up to 253 lower-case letters, digits, '-' and '.', {_ENDS}."
        hint = " Another name for AWS goes in spec.name." if "name" in spec_fields else ""
        yield ("metadata", "name"), rule + hint
    if not isinstance(namespace, str | None):
        yield ("metadata", "namespace"), _NOT_TEXT
    elif namespace and not _fits(namespace, _DNS_LABEL, 63):
        yield (
            ("metadata", "namespace"),
            f"Use up to 63 lower-case letters, digits and '-', {_ENDS}.",
        )
    yield from in_labels_and_annotations(metadata)


def in_labels_and_annotations(metadata: Mapping[str, Any]) -> _Found:
    for field in ("labels", "annotations"):
        if metadata.get(field) is not None:
            yield from _string_map(field, metadata[field])


def is_object_name(name: str) -> bool:
    return _fits(name, _SUBDOMAIN, 253)


def _unknown(
    path: FieldPath,
    mapping: Mapping[str, Any],
    known: tuple[str, ...],
    spec_fields: Container[str],
) -> _Found:
    for key in mapping:
        if key in known:
            continue
        if not path and key in _METADATA:
            cure = "Indent it under metadata."
        elif key in spec_fields:
            cure = "Move it under spec."
        elif guess := closest(key, known):
            cure = f"Did you mean {guess}?"
        else:
            cure = "Remove it."
        yield (*path, key), f"Unknown field. {cure}"


def _string_map(field: str, entries: object) -> _Found:
    path = ("metadata", field)
    if not isinstance(entries, dict):
        yield path, "Must be a mapping of text to text."
        return
    for key, value in entries.items():
        prefix, slash, word = (key if field == "labels" else key.lower()).rpartition("/")
        if not _fits(word, _WORD, 63) or (slash and not _fits(prefix, _SUBDOMAIN, 253)):
            yield (*path, key), f"A key is an optional domain and '/', then {_WORD_RULE}."
        elif not isinstance(value, str | None):
            yield (*path, key), _NOT_TEXT
        elif field == "labels" and value and not _fits(value, _WORD, 63):
            yield (*path, key), f"Use {_WORD_RULE}."
    size = sum(len(f"{key}{value or ''}".encode()) for key, value in entries.items())
    if field == "annotations" and size > _MAX_ANNOTATION_BYTES:
        yield path, "Annotations may hold 256 KiB in all. Shorten them."


def _fits(value: object, pattern: str, length: int) -> bool:
    return isinstance(value, str) and len(value) <= length and bool(re.fullmatch(pattern, value))
