"""Forwards the log of `stepscope run`, and prints a summary of the metrics at the logged URL."""

import re
import signal
import sys
import time
from collections import Counter
from urllib.request import ProxyHandler, build_opener

MIN_STEP_COUNT = 30


def sum_metric(metrics: str, name: str) -> float:
    return sum(map(float, re.findall(rf"^stepscope_{name}\{{.*}} (\S+)$", metrics, re.MULTILINE)))


def print_results(url: str) -> None:
    metrics = ""
    while sum_metric(metrics, "step_duration_seconds_count") < MIN_STEP_COUNT:
        time.sleep(0.2)
        with build_opener(ProxyHandler({})).open(url) as response:
            metrics = response.read().decode()
    steps = sum_metric(metrics, "step_duration_seconds_count")
    seconds = sum_metric(metrics, "step_duration_seconds_sum")
    print(f"\n{steps:.0f} steps so far, {seconds / steps * 1e3:.1f} ms each. GPU time by op:")
    by_op: Counter[str] = Counter()
    pattern = r'^stepscope_kernel_duration_seconds_sum\{.*\bop="([^"]*)".*} (\S+)$'
    for op, value in re.findall(pattern, metrics, re.MULTILINE):
        by_op[op] += round(float(value) * 1e9)
    for op, nanoseconds in by_op.most_common(5):
        print(f"  {nanoseconds / by_op.total():6.1%}  {op}")
    print(f"\nAll metrics are at {url} until you press Ctrl-C.", flush=True)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # exits at EOF on stdin instead
    for line in sys.stdin:
        print(line, end="", file=sys.stderr, flush=True)
        if serving := re.search(r"serving (http://\S+)", line):
            try:
                print_results(serving[1])
            except OSError as error:
                print(f"demo: cannot scrape {serving[1]}: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
