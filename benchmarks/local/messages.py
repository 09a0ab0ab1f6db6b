"""Measures the CPU that messages cost the server. The client's share is left out.

Each measure returns that CPU time as `seconds`.
"""

import ctypes
import json
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from setpoint.controller.local.sandbox.local_aws import DUMMY_IDENTITY
from setpoint.controller.local.sandbox.processes import LOOPBACK, Scope, answers

_HEADERS = {
    "Authorization": "AWS4-HMAC-SHA256 Credential=sandbox/20260101/us-east-1/sqs/aws4_request, "
    "SignedHeaders=host, Signature=0",
    "Content-Type": "application/x-amz-json-1.0",
}
_FIFO = {"FifoQueue": "true", "ContentBasedDeduplication": "true"}
IDLE_POLLS, IDLE_SECONDS = 8, 20


class _Server:
    def __init__(self, port: int, pid: int) -> None:
        self.port, self._clock = port, ctypes.c_int()
        # The process's own clock has nanoseconds, and an idle server uses less than one tick.
        if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(self._clock)):
            raise OSError(error, "Cannot read the server's CPU time.")
        self._connection = HTTPConnection(LOOPBACK, port)

    def cpu(self) -> float:
        return time.clock_gettime(self._clock.value)

    def call(self, operation: str, over: HTTPConnection | None = None, **params) -> dict:
        connection = over or self._connection
        headers = _HEADERS | {"X-Amz-Target": f"AmazonSQS.{operation}"}
        connection.request("POST", "/", json.dumps(params), headers)
        reply = connection.getresponse()
        text = reply.read()
        if reply.status != 200:
            raise RuntimeError(f"{operation} failed: {text!r}")
        return json.loads(text or "{}")

    def queue(self, name: str, attributes: dict | None = None) -> str:
        return self.call("CreateQueue", QueueName=name, Attributes=attributes or {})["QueueUrl"]

    def send(self, url: str, number: int) -> None:
        group = {"MessageGroupId": str(number % 100)} if url.endswith(".fifo") else {}
        self.call("SendMessage", QueueUrl=url, MessageBody=f"message {number}", **group)

    def take(self, url: str) -> None:
        [message] = self.call("ReceiveMessage", QueueUrl=url)["Messages"]
        self.call("DeleteMessage", QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])


@contextmanager
def _server(contender: str) -> Iterator[_Server]:
    """Runs the local AWS, or `moto_server` as the baseline, and warms it up with one message."""
    with Scope() as scope:
        port, python = scope.port(), Path(sys.executable)
        command = [python, "-P", "-m", "setpoint.controller.local.sandbox.aws", f"--port={port}"]
        probe = "/_sandbox/ready"
        if contender == "baseline":
            command = [python.with_name("moto_server"), "-H", LOOPBACK, "-p", port]
            probe = "/moto-api/data.json"
        process = scope.spawn(contender, [*map(str, command)], DUMMY_IDENTITY)
        process.wait_until(lambda: answers(port, probe))
        server = _Server(port, process.pid)
        server.send(url := server.queue("warm-up"), 0)
        server.take(url)
        yield server


def growth(contender: str) -> dict[str, float]:
    """Fills and drains a standard and a FIFO queue: 10,000 messages each, or 1,000 as baseline.

    Both runs are on the local AWS. Their ratio shows whether a message costs more in a long queue.
    """
    count = 1000 if contender == "baseline" else 10_000
    with _server("setpoint") as server:
        urls, before = (server.queue("a"), server.queue("a.fifo", _FIFO)), server.cpu()
        for url in urls:
            for number in range(count):
                server.send(url, number)
            for _ in range(count):
                server.take(url)
        return {"seconds": server.cpu() - before}


def round_trips(contender: str) -> dict[str, float]:
    with _server(contender) as server:
        url, before = server.queue("a"), server.cpu()
        for number in range(1000):
            server.send(url, number)
            server.take(url)
        return {"seconds": server.cpu() - before}


def idle_polls(contender: str) -> dict[str, float]:
    with _server(contender) as server, ThreadPoolExecutor(IDLE_POLLS) as pool:
        asked = {"QueueUrl": server.queue("a"), "WaitTimeSeconds": IDLE_SECONDS}
        before, started = server.cpu(), time.monotonic()
        connections = [HTTPConnection(LOOPBACK, server.port) for _ in range(IDLE_POLLS)]
        list(pool.map(lambda over: server.call("ReceiveMessage", over, **asked), connections))
        if time.monotonic() - started < IDLE_SECONDS - 1:  # Not waiting would look cheapest.
            raise RuntimeError(f"The polls of {contender} ended before their {IDLE_SECONDS} s.")
        return {"seconds": server.cpu() - before}
