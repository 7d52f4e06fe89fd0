"""Uses the example's extension in the way that its argument names."""

import atexit
import importlib
import multiprocessing
import sys
import threading
import time
from pathlib import Path


def work(_: int) -> str:
    extension = importlib.import_module("example_python")
    assert extension.count_words("to be") == 2
    return str(extension.telemetry_status())


def test_under_pytest() -> None:
    print(f"\nstatus: {work(0)}")


def watch_the_exit() -> None:
    """It gets to print only if the wait at exit lets other threads run."""
    while not Path("stop-arrived").exists():
        time.sleep(0.01)
    print("thread: ran", flush=True)


def main(way: str) -> None:
    if way != "fork-first":
        print(f"status: {work(0)}", flush=True)
    if way == "raise":
        raise RuntimeError("CANARY")
    if way == "exit":
        sys.exit(1)
    if way == "interrupt":
        raise KeyboardInterrupt
    if way == "no-atexit":
        atexit._clear()
    if way in ("thread", "no-atexit"):
        threading.Thread(target=watch_the_exit, daemon=True).start()
    if way in ("fork", "fork-first", "spawn", "forkserver"):
        with multiprocessing.get_context(way.removesuffix("-first")).Pool(3) as pool:
            print(f"workers: {' | '.join(set(pool.map(work, range(9))))}")


if __name__ == "__main__":
    main(sys.argv[1])
elif __name__ == "__mp_main__":
    # As a script's own `import` line would, before the worker knows its parent.
    importlib.import_module("example_python")
