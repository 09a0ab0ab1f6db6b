"""How a rule says which calls it is about."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from setpoint.controller.local.sandbox.aws.call import Call, Reply

Rule = Callable[[Call], Reply | None]


class Book:
    """The rules of one file, in the order in which they are written.

    A rule raises a Refusal, returns a Reply, or returns None to leave the call to the next rule.
    To act after the others, it calls `call.proceed()` and returns that reply.
    """

    def __init__(self) -> None:
        self._rules: list[tuple[tuple[str, ...], Rule]] = []

    def on(self, *patterns: str) -> Callable[[Rule], Rule]:
        def add(rule: Rule) -> Rule:
            self._rules.append((patterns, rule))
            return rule

        return add

    def __iter__(self) -> Iterator[Rule]:
        return (rule for _, rule in self._rules)

    def about(self, action: str) -> list[Rule]:
        return [
            rule
            for patterns, rule in self._rules
            # Most patterns are plain names, and to compile one for each would slow the start.
            if action in patterns or any("*" in p and fnmatchcase(action, p) for p in patterns)
        ]
