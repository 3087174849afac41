"""`make bench`: each speed target as a ratio, with both sides measured in turn."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from slurmlab.images.build import lab_image
from slurmlab.images.sources import parse_source
from slurmlab.inputs.variables import Variables
from slurmlab.lab.cluster import Lab
from slurmlab.lab.engine import engine
from slurmlab.paths import ROOT
from slurmlab.playbooks import play
from slurmlab.poller import ArrayPoller, Reply
from slurmlab.processes import python_module
from slurmlab.results.model import Result
from slurmlab.twins.draft import make_draft

NAME = "bench"
REPORTS = ROOT / "reports" / NAME
BARE = Path(__file__).with_name("bare-start")
RETRY = "verify/test_requeue.py::test_retry_moves_to_another_node"
STOCK_TIMERS = {"AuthInfo": None, "SchedulerParameters": "nohold_on_prolog_fail"}
# What is measured, what it is measured against, and the target for their ratio.
Row = tuple[str, float, float, str]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def peak_mebibytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1024**2


def playbook(name: str, **variables: object) -> float:
    given = {f"lab_{key}": value for key, value in variables.items()}
    return seconds(lambda: play(name, given | {"lab_name": NAME, "lab_report_dir": REPORTS}))


@contextmanager
def running(**variables: object) -> Iterator[float]:
    try:
        yield playbook("up", **variables)
    finally:
        playbook("down")


def bare(nodes: int = 2) -> float:
    image = lab_image(parse_source(""), "", print).tag
    try:
        return seconds(lambda: subprocess.run([str(BARE), "up", image, str(nodes)], check=True))
    finally:
        subprocess.run([BARE, "down"], check=True)


def one_check(check: str) -> tuple[float, float]:
    """pytest's time, and the check's own."""
    argv = [
        *python_module("pytest"),
        "-q",
        check,
        f"--lab-name={NAME}",
        f"--lab-report-dir={REPORTS}",
    ]
    took = seconds(lambda: subprocess.run(argv, cwd=ROOT, check=True, capture_output=True))
    return took, Result.load(REPORTS).checks[0].seconds


def start() -> Iterator[Row]:
    unit = bare()
    with running() as took:
        yield "up.yml", took, unit, "at most 4"
        yield "scenario.yml", playbook("scenario", scenario="requeue-prolog"), unit, "at most 2"
        took, own = one_check(RETRY)
        yield "pytest, beyond the check's own time", took - own, unit, "at most 1"


def requeue() -> Iterator[Row]:
    with running(scenario="requeue-prolog"):
        _, quick = one_check(RETRY)
        playbook("scenario", scenario="requeue-prolog", slurm_conf=STOCK_TIMERS)
        yield "a requeue with stock timers", one_check(RETRY)[1], quick, "at least 10"


def suite() -> Iterator[Row]:
    yield "lab.yml", playbook("lab"), bare(), "at most 100"


def client() -> Iterator[Row]:
    poller = ROOT / "examples" / "clients" / "slurmlab-poller"
    yield "client.yml", playbook("client", client=poller), bare(), "at most 100"


def nodes() -> Iterator[Row]:
    unit = bare(64)
    with running(nodes=64) as took:
        yield "up.yml with 64 nodes", took, unit, "at most 1.5"
        stats = (engine().api.stats(it.id, stream=False) for it in Lab(NAME).members().values())
        memory = (it["memory_stats"] for it in stats)
        used = sum(it["stats"].get("rss", it["stats"].get("anon", 0)) for it in memory)
        yield "their processes' memory, in MB", used / 1e6, 2000, "under 1"


def scaling(what: str, work: Callable[[int], Callable[[], object]], size: int) -> Iterator[Row]:
    large, small = work(size), work(size // 10)
    small()
    yield f"{what}: time", seconds(large), seconds(small), "at most 12"
    yield f"{what}: MiB", peak_mebibytes(large), peak_mebibytes(small), "at most 12"


def polling() -> Iterator[Row]:
    def poll(tasks: int) -> Callable[[], object]:
        """The poller's own share, on made-up rows: one for each task."""
        reply = Reply(0, "".join(f"7_{it}|COMPLETED\n" for it in range(tasks)), "")
        return lambda: ArrayPoller(7, range(tasks), lambda _: reply).poll()

    return scaling("polling 10,000 tasks, not 1,000", poll, 10_000)


def importing() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(prefix="slurmlab-") as folder:

        def draft(count: int) -> Callable[[], object]:
            path = Path(folder, f"{count}.conf")
            lines = (f"NodeName=a{it} NodeAddr=a{it}-ib CPUs={2 + it % 3}\n" for it in range(count))
            path.write_text("".join([*lines, f"PartitionName=p Nodes=a[0-{count - 1}]\n"]))
            return partial(make_draft, Variables({"lab_site_conf": str(path)}))

        yield from scaling("importing 20,000 nodes, not 2,000", draft, 20_000)


GROUPS = {it.__name__: it for it in (polling, importing, start, requeue, nodes, client, suite)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.groups) - GROUPS.keys():
        parser.error(f"no such group: {', '.join(unknown)}")
    print(f"{os.cpu_count()} cores, medians of {options.rounds}; the requeue is timed once")
    missed = False
    for name in options.groups or GROUPS:
        # Stock timers take minutes, and are the same each time.
        rounds = [list(GROUPS[name]()) for _ in range(1 if name == "requeue" else options.rounds)]
        for rows in zip(*rounds, strict=True):
            what, _, _, target = rows[0]
            measured = statistics.median(row[1] for row in rows)
            unit = statistics.median(row[2] for row in rows)
            ratio, bound = measured / unit, float(target.split()[-1])
            is_met = ratio >= bound if "least" in target else ratio <= bound
            missed |= not is_met
            figures = f"{measured:8.3f} / {unit:8.3f} = {ratio:6.2f}"
            print(f"{what:42} {figures}  {target}{'' if is_met else '  MISSED'}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
