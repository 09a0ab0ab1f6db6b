"""Prints a command's problems and its progress on standard error."""

import sys
from collections.abc import Iterable

import click

from setpoint.controller.cli.common.terminal import say
from setpoint.controller.offline.manifests.problems import Problem


def report(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(str(problem), "yellow" if problem.is_warning else "red", err=True)


def show_progress(done: int, total: int) -> None:
    """Prints how many resources are read: in place on a terminal, and elsewhere every hundred."""
    line = f"Read {done:,} of {total:,}."
    if sys.stderr.isatty():
        click.echo(f"\r{line}", err=True, nl=done == total)
    elif done == total or done % 100 == 0:
        click.echo(line, err=True)


class Findings:
    """Warnings and errors that do not stop the command. They are printed after its progress."""

    def __init__(self) -> None:
        self._warnings: list[str] = []
        self._errors: list[str] = []
        self.warn, self.fail = self._warnings.append, self._errors.append

    def print(self) -> None:
        for message in sorted(set(self._warnings)):
            say(f"warning: {message}", "yellow", err=True)
        for message in sorted(set(self._errors)):
            say(f"error: {message}", "red", err=True)

    @property
    def exit_status(self) -> int:
        return 1 if self._errors else 0
