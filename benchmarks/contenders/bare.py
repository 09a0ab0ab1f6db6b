"""Makes the workload with boto3 alone, to show the least time that it can take.

`python -m benchmarks.contenders.bare PREFIX COUNT` prints its seconds and CPU as JSON.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.contenders import writes
from benchmarks.workload import SPECS, THREADS, Item, items


def create(item: Item) -> None:
    make = writes.create_queue if item.kind == "Queue" else writes.create_bucket
    make(item.name, SPECS[item.kind])


def main(prefix: str, count: int) -> None:
    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(create, items(f"{prefix}-warm", 2)))
        started, cpu = time.monotonic(), time.process_time()
        list(threads.map(create, items(prefix, count)))
        print(json.dumps({"seconds": time.monotonic() - started, "cpu": time.process_time() - cpu}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
