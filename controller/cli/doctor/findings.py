"""One line of `setpoint doctor`."""

from enum import StrEnum

from setpoint.crds.frozen import frozen

ASK_AN_ADMINISTRATOR = "Ask an administrator to run `setpoint doctor`."


class Verdict(StrEnum):
    OK = "ok"
    WARN = "warn"
    FAIL = "FAIL"


@frozen
class Finding:
    verdict: Verdict
    text: str
    cure: str = ""


def ok(text: str) -> Finding:
    return Finding(Verdict.OK, text)


def warning(text: str, cure: str) -> Finding:
    return Finding(Verdict.WARN, text, cure)


def failure(text: str, cure: str) -> Finding:
    return Finding(Verdict.FAIL, text, cure)
