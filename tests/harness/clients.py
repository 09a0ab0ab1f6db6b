"""Real AWS clients, in a virtualenv of their own: s3fs needs another botocore than Setpoint."""

import subprocess
import sys
from hashlib import sha256
from pathlib import Path

from tests.harness.cached import installed

PACKAGES = (
    "aiobotocore==3.11.0",
    "awscli==1.46.3",
    "boto3==1.44.23",
    "celery[sqs]==5.7.0",
    "django==5.2.20",
    "django-storages==1.14.6",
    "kombu==5.7.0",
    "pyarrow==27.0.0",
    "s3fs==2026.9.0",
)


def install() -> Path:
    """Installs them into the user's cache unless that is done, and returns their Python."""
    digest = sha256(repr((PACKAGES, sys.base_prefix)).encode()).hexdigest()[:12]
    return installed(f"clients-{digest}", _fill) / "bin/python"


def _fill(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder, "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", *PACKAGES], check=True)
