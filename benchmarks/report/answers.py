#!/usr/bin/python3
"""Measures how soon the report's page opens and answers, in headless Chromium.

The profile is run.py's. Each time runs from the input to the next frame that the browser paints.
The CPU time of the page's thread stands beside it, and changes less on a busy machine.
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from run import write_profile

sys.path.append(str(Path(__file__).resolve().parents[2] / "test/tools/report/Inputs"))
from page import Page, find  # type: ignore[import]  # noqa: E402


def steps(page: Any, path: str) -> dict[str, Callable[[], object]]:
    """What a reader might do, in order. No step finds its answer cached by an earlier one."""
    def search(words: str, as_pattern: bool) -> None:
        if as_pattern:
            page.click("pattern")
        assert "%" in page.search(words)

    return {
        "Open": lambda: page.show(path),
        "Choose a function": lambda: page.click(find("#functions tr:nth-child(3)")),
        "Sort by total": lambda: page.click(find("[data-sort=total]")),
        "Zoom": lambda: page.click_box(0.01, 2),
        "Inverted graph": lambda: page.press("2"),
        "Callers": lambda: page.press("3"),
        "Callees": lambda: page.press("4"),
        "Fold or unfold recursion": lambda: page.press("r"),
        "Flame graph": lambda: page.press("1"),
        "Select a range of time": lambda: page.drag(page.place("timeline", 0.1),
                                                    page.place("timeline", 0.9)),
        "Choose a thread": lambda: page.select("#thread", "[unnamed] (2)"),
        "Search": lambda: search("alloc", as_pattern=False),
        "Search by pattern": lambda: search("^_.*get", as_pattern=True),
    }


def thread_time(page: Any) -> float:
    metrics = page.call("Performance.getMetrics")["metrics"]
    return float(next(each["value"] for each in metrics if each["name"] == "ThreadTime"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fpchain", default="build/bin/fpchain")
    parser.add_argument("--samples", type=int, default=1_000_000,
                        help="a tenth as many stacks are distinct")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    times: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        data, html = os.path.join(folder, "perf.data"), os.path.join(folder, "page.html")
        write_profile(data, args.samples, args.samples // 10)
        subprocess.run([args.fpchain, "report", data, "-o", html], check=True)
        print(f"{args.samples:,} samples, a page of {os.path.getsize(html) / 1e6:.1f} MB\n")
        with Page(1400, 900) as page:
            page.call("Performance.enable")
            for _ in range(args.rounds):
                for name, step in steps(page, html).items():
                    start, used = time.perf_counter(), thread_time(page)
                    step()
                    page.next_frame()
                    elapsed, now = time.perf_counter() - start, thread_time(page)
                    # Opening the page may start a new process, whose clock starts again.
                    times.setdefault(name, []).append((elapsed, now - used if now > used else now))
    print("| Step | Elapsed | CPU time |\n|---|--:|--:|")
    for name, each in times.items():
        elapsed, used = (1000 * statistics.median(column) for column in zip(*each))
        print(f"| {name} | {elapsed:.0f} ms | {used:.0f} ms |")


if __name__ == "__main__":
    main()
