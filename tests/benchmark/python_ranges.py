"""Measures the overhead of a range in Python, as the calling thread's CPU time.

Usage: build/bin/stepscope run -- env PYTHONPATH=collectors/python python THIS_FILE [--torch]
"""

import statistics
import sys
import time
import timeit

import stepscope

# Fits in the thread's event buffer, which is drained before the next burst.
BURST_SIZE = 15_000


@stepscope.range("attention")
def call_decorated():
    pass


def measure_nanoseconds(statement):
    timer = timeit.Timer(statement, stepscope.flush, time.thread_time, globals())
    return statistics.median(timer.repeat(40, BURST_SIZE)) / BURST_SIZE * 1e9


def main():
    if "--torch" in sys.argv:
        import torch  # noqa: F401  # each range then checks whether it is being compiled
    stepscope.start()
    for statement in ("with stepscope.range('attention'): pass", "call_decorated()"):
        print(f"{measure_nanoseconds(statement):6.0f} ns  {statement}")


if __name__ == "__main__":
    main()
