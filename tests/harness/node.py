"""Runs Node.js programs, and installs their npm packages into the user's cache on first use."""

import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from tests.harness.cached import installed

SDK_VERSION = "3.1183.0"
_SDK = ("client-s3", "client-sns", "client-sqs", "lib-storage", "s3-request-presigner")


def install(name: str, packages: Iterable[str]) -> Path:
    """Installs the packages unless that is done, and returns their folder."""
    quietly = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
    arguments = [*quietly, "--no-update-notifier", *packages]
    return installed(name, lambda to: run(["npm", "install", "--prefix", str(to), *arguments], to))


def aws_sdk() -> Path:
    return install(f"aws-sdk-{SDK_VERSION}", [f"@aws-sdk/{name}@{SDK_VERSION}" for name in _SDK])


def run(command: list[str], folder: Path, text: str = "", env: Mapping | None = None) -> str:
    assert shutil.which(command[0]), f"This test needs `{command[0]}`. Install Node.js 20 or later."
    done = subprocess.run(command, cwd=folder, input=text, env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"`{command[0]}` failed:\n{done.stderr}"
    return done.stdout
