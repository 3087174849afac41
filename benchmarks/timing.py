"""Times playbooks, pytest and the bare start, and weighs their memory."""

import subprocess
import time
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from slurmlab.cluster.sources import parse_source
from slurmlab.core.paths import ROOT
from slurmlab.core.processes import python_module
from slurmlab.images.build import lab_image
from slurmlab.images.engine import engine
from slurmlab.lab.cluster import Lab, Member
from slurmlab.lab.playbooks import play
from slurmlab.results.model import Result

NAME = "bench"
REPORTS = ROOT / "reports" / NAME
BARE = Path(__file__).with_name("bare-start")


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
    """Run one check, and return the seconds that pytest took and those that the check took."""
    argv = [
        *python_module("pytest"),
        "-q",
        check,
        f"--lab-name={NAME}",
        f"--lab-report-dir={REPORTS}",
    ]
    took = seconds(lambda: subprocess.run(argv, cwd=ROOT, check=True, capture_output=True))
    return took, Result.load(REPORTS).checks[0].seconds


def lab_megabytes() -> float:
    """Return the memory of the lab's containers, as `docker stats` counts it."""

    def used(member: Member) -> int:
        memory = engine().api.stats(member.id, stream=False)["memory_stats"]
        return int(memory["usage"] - memory["stats"]["inactive_file"])

    with ThreadPoolExecutor(32) as pool:
        return sum(pool.map(used, Lab(NAME).members().values())) / 1e6
