"""Says whether one IAM pattern allows all that another does. In doubt, the answer is no."""

import re

# IAM's escapes for a literal *, ? or $ count as one character.
_CHARACTER = re.compile(r"\$\{[*?$]\}|.", re.DOTALL)


def contains_action(outer: str, inner: str) -> bool:
    return _contains(outer.lower(), inner.lower())


def contains_resource(outer: str, inner: str) -> bool:
    """Says whether one `Resource` covers another. As in IAM, ARNs are matched part by part."""
    if outer == "*":
        return True
    outer_parts, inner_parts = outer.split(":", 5), inner.split(":", 5)
    return len(outer_parts) == len(inner_parts) == 6 and all(
        map(_contains, outer_parts, inner_parts)
    )


def _contains(outer: str, inner: str) -> bool:
    """Matches the outer pattern against the inner one's text, with no backtracking.

    An inner `*` is covered only by a `*`, and an inner `?` by either wildcard. IAM lets a `*` run
    past a colon only if it ends a part of the ARN, so no other wildcard covers one that may.
    """
    wanted, given = _CHARACTER.findall(outer), _CHARACTER.findall(inner)
    may_be_colon = [
        character in (":", "?") or _is_open(given, index) for index, character in enumerate(given)
    ]
    reached = {0}  # How much of `given` the characters so far can cover.
    for index, character in enumerate(wanted):
        if character == "*":
            is_open = _is_open(wanted, index)
            for end in range(min(reached), len(given)):
                if end in reached and (is_open or not may_be_colon[end]):
                    reached.add(end + 1)
        else:
            reached = {
                end + 1
                for end in reached
                if end < len(given)
                and (given[end] == character or (character == "?" and given[end] not in "*:"))
            }
        if not reached:
            return False
    return len(given) in reached


def _is_open(characters: list[str], index: int) -> bool:
    """Says whether this is a `*` at the end of a part of the ARN."""
    return characters[index] == "*" and characters[index + 1 : index + 2] in ([], [":"])
