"""Plain HTTP requests."""

from functools import partial

import urllib3

from tests.harness.waiting import TIMEOUT

request = partial(urllib3.request, timeout=TIMEOUT)
"""urllib3's own limit is 3 s, which a busy machine can pass."""
