"""What `make bench` measures. Each group gives the rows of one round."""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from timing import NAME, bare, lab_megabytes, one_check, peak_mebibytes, playbook, running, seconds

from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import LabError
from slurmlab.core.paths import ROOT
from slurmlab.lab.cluster import Lab
from slurmlab.poller import ArrayPoller, Reply
from slurmlab.twins.config import make_config

RETRY = "verify/test_requeue.py::test_retry_moves_to_another_node"
STOCK_TIMERS = {"AuthInfo": None, "SchedulerParameters": "nohold_on_prolog_fail"}
# What is measured, what it is measured against, and the target for their ratio.
Row = tuple[str, float, float, str]


def start() -> Iterator[Row]:
    unit = bare()
    with running() as took:
        yield "up.yml", took, unit, "at most 4"
        yield "scenario.yml", playbook("scenario", scenario="requeue-prolog"), unit, "at most 2"
        took, own = one_check(RETRY)
        yield "pytest, beyond the check's own time", took - own, unit, "at most 1"


def requeue_seconds(**variables: object) -> float:
    with running(scenario="requeue-prolog", **variables):
        return one_check(RETRY)[1]


@cache
def stock_requeue_seconds() -> float:
    """Time a requeue under Slurm's own timers. It is done once, since it takes minutes."""
    return requeue_seconds(slurm_conf=STOCK_TIMERS)


def requeue() -> Iterator[Row]:
    yield "a requeue with stock timers", stock_requeue_seconds(), requeue_seconds(), "at least 10"


def suite() -> Iterator[Row]:
    yield "lab.yml", playbook("lab"), bare(), "at most 100"


def client() -> Iterator[Row]:
    poller = ROOT / "examples" / "clients" / "slurmlab-poller"
    yield "client.yml", playbook("client", client=poller), bare(), "at most 100"


def nodes() -> Iterator[Row]:
    unit = bare(64)
    with running(nodes=64) as took:
        yield "up.yml with 64 nodes", took, unit, "at most 1.5"
        yield "their memory, in MB", lab_megabytes(), 2000, "under 1"


def scaling(what: str, work: Callable[[int], Callable[[], object]], size: int) -> Iterator[Row]:
    """Compare the work with a tenth of it, which goes first so that nothing slows it."""
    small = work(size // 10)
    small()
    small_time, small_memory = seconds(small), peak_mebibytes(small)
    large = work(size)
    yield f"{what}: time", seconds(large), small_time, "at most 12"
    yield f"{what}: MiB", peak_mebibytes(large), small_memory, "at most 12"


def polling() -> Iterator[Row]:
    with running(slurm_conf={"MaxArraySize": 10_000, "MaxJobCount": 30_000}):
        shell = Lab(NAME).shell("login")

        def run(argv: list[str]) -> Reply:
            done = shell.run(argv)
            return Reply(done.status, done.stdout, done.stderr)

        def poll(is_folded: bool, tasks: int) -> Callable[[], object]:
            job = int(shell.must(f"sbatch --parsable --hold --array=0-{tasks - 1} --wrap=true"))
            if not is_folded:
                # A task that is changed gets a record, and so a row of its own once it has ended.
                shell.must(["scontrol", "update", f"JobId={job}_[1-{tasks - 1}]", "Comment=apart"])
                shell.must(f"scancel {job}")
            rows = shell.must(f"squeue --noheader --states=all --jobs={job} --format=%i").split()
            states = ArrayPoller(job, range(tasks), run).poll().states
            if (len(rows), len(states)) != (1 if is_folded else tasks, tasks):
                raise LabError(f"{tasks} tasks gave {len(rows)} rows and {len(states)} states")
            return lambda: ArrayPoller(job, range(tasks), run).poll()

        yield from scaling("polling 10,000 folded tasks", partial(poll, True), 10_000)
        yield from scaling("polling 10,000 tasks, a row each", partial(poll, False), 10_000)


def importing() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(prefix="slurmlab-") as folder:

        def draft(count: int) -> Callable[[], object]:
            path = Path(folder, f"{count}.conf")
            lines = (f"NodeName=a{it} NodeAddr=a{it}-ib CPUs={2 + it % 3}\n" for it in range(count))
            path.write_text("".join([*lines, f"PartitionName=p Nodes=a[0-{count - 1}]\n"]))
            return partial(make_config, Variables({"lab_site_conf": str(path)}))

        yield from scaling("importing 20,000 nodes", draft, 20_000)


GROUPS = {it.__name__: it for it in (polling, importing, start, requeue, nodes, client, suite)}
