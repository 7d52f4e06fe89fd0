"""One rank of a job that trains in lockstep, and knows only OpenTelemetry's API.

Rank 2 loads its data slowly, and the others wait for it inside `backward`. With the argument
`forever`, it runs until a signal kills it.
"""

import itertools
import os
import sys
import time
from pathlib import Path

from opentelemetry import trace

RANK, RANKS = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
STEPS = 20
tracer = trace.get_tracer("train")


def wait_for_all(name: str) -> None:
    Path(f"barrier-{name}-{RANK}").touch()
    while not all(Path(f"barrier-{name}-{rank}").exists() for rank in range(RANKS)):
        time.sleep(0.002)


wait_for_all("start")
for step in itertools.count() if sys.argv[1:] == ["forever"] else range(STEPS):
    with tracer.start_as_current_span("step"):
        with tracer.start_as_current_span("data"):
            time.sleep(0.1 if RANK == 2 else 0.01)
        with tracer.start_as_current_span("backward"):
            time.sleep(0.01)
            wait_for_all(str(step))
