"""Checks a spec against its model and rules, and says what is wrong in a user's words."""

from collections.abc import Container, Iterator
from difflib import get_close_matches
from functools import cache
from hashlib import blake2b
from typing import Any, cast, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from setpoint.crds.base import BEYOND_SCHEMA, FREE_FORM, Json, Model
from setpoint.crds.frozen import frozen
from setpoint.crds.kind import Kind
from setpoint.crds.references import Path, spell
from setpoint.crds.rules import Rule

_LONGEST_MESSAGE = 2000
_MESSAGES = {
    "missing": "is required: add it",
    "string_type": "must be a string: put it in quotes",
    "int_type": "must be a whole number, without quotes",
    "bool_type": "must be true or false, without quotes",
    "list_type": "must be a list",
    "dict_type": "must be a mapping",
    "model_type": "must be a mapping",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "string_too_short": "must have at least {min_length} character(s)",
    "string_too_long": "must have at most {max_length} characters",
    "too_short": "must have at least {min_length} item(s)",
    "too_long": "must have at most {max_length} items",
    "literal_error": "must be {expected}",
}


@frozen
class Problem:
    path: Path
    """The path starts below `spec`."""
    message: str
    beyond_schema: bool = False
    """The API server accepts it; only Setpoint can see it."""

    def __str__(self) -> str:
        return f"{spell(self.path)}: {self.message}"


class SpecError(Exception):
    def __init__(self, *problems: Problem) -> None:
        text = "; ".join(map(str, problems))[:_LONGEST_MESSAGE]
        super().__init__(text if text.endswith("?") else f"{text}.")
        self.problems = problems


_MOST_KNOWN = 20_000
_known_valid: set[bytes] = set()
"""The digests of specs that passed as they were. Each pass parses one, and few change."""


def parse_spec(kind: Kind, raw: object, managed: Container[str] | None = None) -> Json:
    """Returns a valid spec as plain data, without nulls. Raises SpecError with every problem.

    The result may share its nested values with `raw`.

    Server-side apply stores null where a free-form field, such as a policy, is changed to `{}`.
    So null there means `{}`. But a key that never had a value is stored as null too, and must not
    erase what an adopted resource has. A caller that knows which fields were declared before
    passes them as `managed`, and null in any other then declares nothing.
    """
    if isinstance(raw, dict):
        nulls = (key for key in _free_form(kind.spec) if key in raw and raw[key] is None)
        raw = raw | {key: {} for key in nulls if managed is None or key in managed}
    digest = blake2b(f"{kind.name}{raw!r}".encode(), digest_size=16).digest()
    if digest in _known_valid:
        return dict(cast(Json, raw))
    mappings: list[tuple[type[Model], Json, Path]] = []
    problems: list[Problem] = []
    spec = _clean(kind.spec, {} if raw is None else raw, (), mappings, problems)
    errors: list[ErrorDetails] = []
    try:
        kind.spec.model_validate(spec)
    except ValidationError as error:
        errors = error.errors()
    # A rule may compare every pair of a list's items, so it runs only on lists within their limit.
    overfull = {details["loc"][:-1] for details in errors if details["type"] == "too_long"}
    for model, mapping, path in mappings:
        if path not in overfull:
            problems += _broken(model.rules, mapping, path)
    problems[:0] = (_explain(kind.spec, details) for details in errors)
    if isinstance(spec, dict):
        problems += _unknown_unmanaged(kind, spec.get("unmanaged"))
    if problems:
        raise SpecError(*problems)
    if len(_known_valid) >= _MOST_KNOWN:
        _known_valid.clear()
    if spec == raw:
        _known_valid.add(digest)
    return dict(spec)


def object_problems(kind: Kind, obj: Json) -> list[Problem]:
    """Runs the rules that need the whole object, such as those on its name."""
    return list(_broken(kind.object_rules, obj, ()))


@cache
def _fields(model: type[Model]) -> dict[str, type[Model] | None]:
    """Returns each field's name in a manifest, with the model that it holds, alone or in a list."""

    def held(annotation: Any) -> type[Model] | None:
        if isinstance(annotation, type) and issubclass(annotation, Model):
            return annotation
        return next(filter(None, map(held, get_args(annotation))), None)

    return {f.alias or name: held(f.annotation) for name, f in model.model_fields.items()}


@cache
def _free_form(model: type[Model]) -> tuple[str, ...]:
    """Returns the fields that hold a document, which the schema does not look into."""

    def is_marked(annotation: Any) -> bool:
        return annotation is FREE_FORM or any(map(is_marked, get_args(annotation)))

    return tuple(name for name, f in model.model_fields.items() if is_marked(f.annotation))


def _clean(
    model: type[Model],
    value: Any,
    path: Path,
    mappings: list[tuple[type[Model], Json, Path]],
    problems: list[Problem],
) -> Any:
    """Drops nulls as the API server does, and lists each mapping with its model on the way."""
    if isinstance(value, list):
        items = [_clean(model, v, (*path, i), mappings, problems) for i, v in enumerate(value)]
        if getattr(model.model_fields.get("id"), "is_required", bool)():
            problems += _repeated_ids(items, path)
        return items
    if not isinstance(value, dict):
        return value
    fields, cleaned = _fields(model), {}
    for key, item in value.items():
        if inner := fields.get(key):
            item = _clean(inner, item, (*path, key), mappings, problems)
        elif key in ("tags", "matchLabels") and isinstance(item, dict):
            item = {name: text for name, text in item.items() if text is not None}
        if item is not None or key not in fields:
            cleaned[key] = item
    mappings.append((model, cleaned, path))
    return cleaned


def _broken(rules: tuple[Rule, ...], value: Json, path: Path) -> Iterator[Problem]:
    for rule in rules:
        try:
            if not rule.check.holds(value):
                for where, message in rule.faults(value):
                    yield Problem((*path, *where), message, beyond_schema=rule.check.cel is None)
        except (TypeError, AttributeError, KeyError):
            continue  # A value of the wrong type is reported as that, and breaks no rule.


def _repeated_ids(items: list[Any], path: Path) -> Iterator[Problem]:
    # Not in the schema: server-side apply would store a keyed list that is emptied as absent.
    seen = set()
    for index, item in enumerate(items):
        if isinstance(item, dict) and isinstance(rule_id := item.get("id"), str):
            if rule_id in seen:
                message = "an earlier rule has this id: choose another"
                yield Problem((*path, index, "id"), message, beyond_schema=True)
            seen.add(rule_id)


def _unknown_unmanaged(kind: Kind, listed: object) -> Iterator[Problem]:
    known = [*kind.settings, *(["tags"] if kind.tagged else [])]
    for index, field in enumerate(listed if isinstance(listed, list) else ()):
        is_tag = kind.tagged and str(field).startswith("tags.")
        if isinstance(field, str) and field not in known and not is_tag:
            message = f"{field!r} is no setting of a {kind.name}: {_suggest(field, known)}"
            yield Problem(("unmanaged", index), message, beyond_schema=True)


def _suggest(word: str, known: list[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), by_lower, n=1):
        return f"did you mean {by_lower[close[0]]}?"
    return f"use one of {', '.join(sorted(known))}"


def _explain(model: type[Model], error: ErrorDetails) -> Problem:
    path, error_type = error["loc"], error["type"]
    if error_type == "extra_forbidden":
        for key in path[:-1]:
            model = _fields(model).get(str(key)) or model
        return Problem(path, f"unknown field: {_suggest(str(path[-1]), list(_fields(model)))}")
    template = _MESSAGES.get(error_type)
    message = template.format(**error.get("ctx", {})) if template else error["msg"]
    return Problem(path, message, beyond_schema=error_type == BEYOND_SCHEMA)
