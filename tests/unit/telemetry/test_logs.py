"""What the controller's log may hold."""

import subprocess
import sys

import pytest

# Logging is set up once for a process, so this runs in its own.
A_LIBRARY_FAILS = """
import logging, sys
from setpoint.controller.telemetry import logs

logs.configure(sys.argv[1], "debug")
library = logging.getLogger("botocore.auth")
library.debug("x-amz-security-token:%s", "hunter2")
try:
    raise ValueError("Bearer hunter2")
except ValueError:
    library.exception("Cannot sign with %s", "hunter2")
"""
A_PASS_FAILS = """
import structlog, sys
from setpoint.controller.telemetry import logs

def sign(token):
    raise ValueError(token)

logs.configure(sys.argv[1], "info")
try:
    sign(sys.argv[2])
except ValueError:
    structlog.get_logger().exception("the pass failed unexpectedly")
"""


@pytest.mark.parametrize("log_format", ["json", "text"])
def test_a_librarys_problem_is_logged_without_its_text_which_may_hold_a_credential(log_format):
    command = [sys.executable, "-c", A_LIBRARY_FAILS, log_format]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "hunter2" not in log
    (line,) = log.splitlines()
    assert "botocore.auth" in line
    assert "ValueError" in line


@pytest.mark.parametrize("log_format", ["json", "text"])
def test_an_unexpected_error_is_logged_with_its_trace_and_without_its_text(log_format):
    command = [sys.executable, "-c", A_PASS_FAILS, log_format, "hunter2"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "hunter2" not in log
    (line,) = log.splitlines()
    assert "in sign" in line
    assert "ValueError" in line
