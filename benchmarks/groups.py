"""What `make bench` measures. Each group gives the rows of one round."""

import json
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from timing import (
    NAME,
    REPORTS,
    bare,
    lab_megabytes,
    one_check,
    peak_mebibytes,
    playbook,
    running,
    seconds,
)

from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import LabError
from slurmlab.core.paths import ROOT, scratch_folder
from slurmlab.core.processes import python_module
from slurmlab.images.build import lab_image, slurm_version
from slurmlab.lab.access import commands_folder, ssh_alias, ssh_config
from slurmlab.lab.cluster import Lab
from slurmlab.lab.playbooks import ANSIBLE_PLAYBOOK, path_of
from slurmlab.poller import ArrayPoller, Reply
from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import Check, Result
from slurmlab.twins.config import make_config
from slurmlab.upgrades.conversion import convert
from slurmlab.upgrades.dump import survey
from slurmlab.upgrades.plan import Build

RETRY = "verify/test_requeue.py::test_retry_moves_to_another_node"
STOCK_TIMERS = {"AuthInfo": None, "SchedulerParameters": "nohold_on_prolog_fail"}
QUIETLY: dict[str, Any] = {"check": True, "capture_output": True}
FIRST_USE = 'def test_job(slurm_lab):\n    slurm_lab.submit().wait_for("COMPLETED")\n'
SITE: dict[str, object] = {"site_targets": [{"name": "batch", "partition": "main"}]}
TIMELINE = [
    {"at": at, "kind": "job", "lane": "job 1", "state": state, "detail": ""}
    for at, state in enumerate(("PENDING", "RUNNING", "COMPLETING", "COMPLETED"))
]
# What is measured, what it is measured against, and the target for their ratio.
Row = tuple[str, float, float, str]


def start() -> Iterator[Row]:
    unit = bare()
    with running() as took:
        yield "up.yml", took, unit, "at most 2"
        yield "scenario.yml", playbook("scenario", scenario="requeue-prolog"), unit, "at most 1"
        took, own = one_check(RETRY)
        yield "pytest, beyond the check's own time", took - own, unit, "at most 1"
        squeue = partial(subprocess.run, [commands_folder(Lab(NAME)) / "squeue"], **QUIETLY)
        each = statistics.median(seconds(squeue) for _ in range(21))
        yield "one forwarded squeue", each, unit, "at most 0.03"


def edit() -> Iterator[Row]:
    unit = bare()
    with scratch_folder() as scratch:
        folder = shutil.copytree(ROOT / "scenarios" / "lua-submit", Path(scratch, "mine"))
        with running(scenario=folder):
            with (folder / "job_submit.lua").open("a", encoding="utf-8") as file:
                print("-- An edit.", file=file)
            yield "apply.yml, after an edit of Lua", playbook("apply"), unit, "at most 1"


def requeue_seconds(**variables: object) -> float:
    with running(scenario="requeue-prolog", **variables):
        return one_check(RETRY)[1]


@cache
def stock_requeue_seconds() -> float:
    """Time a requeue under Slurm's own timers. It is done once, since it takes minutes."""
    return requeue_seconds(slurm_conf=STOCK_TIMERS, clock="real")


def requeue() -> Iterator[Row]:
    yield "a requeue with stock timers", stock_requeue_seconds(), requeue_seconds(), "at least 10"


def suite() -> Iterator[Row]:
    took, unit = playbook("lab"), bare()
    passed = Result.load(REPORTS).counts["passed"]
    yield "lab.yml, for each check that passes", took / passed, unit, "at most 0.37"


def twin() -> Iterator[Row]:
    """The site has Slurm's stock timers, and its twin is made anew."""
    folder = Variables({"lab_name": NAME}).twin_folder
    try:
        took = playbook("lab", site_conf=Path(__file__).with_name("stock-site.conf"))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    yield "lab.yml on a twin with stock timers", took, bare(), "at most 25"


def fixture() -> Iterator[Row]:
    with scratch_folder() as folder:
        Path(folder, "test_first.py").write_text(FIRST_USE, encoding="utf-8")
        argv = [*python_module("pytest"), "-q", f"--lab-name={NAME}"]
        took = seconds(partial(subprocess.run, argv, cwd=folder, **QUIETLY))
    yield "slurm_lab's first use, to the lab's removal", took, bare(), "at most 3"


def acceptance() -> Iterator[Row]:
    unit = bare()
    with running(), scratch_folder() as folder:
        lab, inventory = Lab(NAME), Path(folder, "site.json")
        site = SITE | {"ansible_ssh_common_args": shlex.join(["-F", str(ssh_config(lab))])}
        document = {"login": {"hosts": {ssh_alias(lab): None}, "vars": site}}
        inventory.write_text(json.dumps(document), encoding="utf-8")
        argv = [*ANSIBLE_PLAYBOOK, path_of("accept"), "-i", inventory]
        argv += ["-e", json.dumps({"lab_report_dir": str(REPORTS)})]
        took = seconds(partial(subprocess.run, argv, cwd=ROOT, **QUIETLY))
    yield "accept.yml, with one target", took, unit, "at most 60"


def reporting() -> Iterator[Row]:
    with scratch_folder() as folder:

        def report(count: int) -> Callable[[], object]:
            checks = [
                Check(f"test_{it}", f"scenario-{it % 50}", "passed", timeline=TIMELINE)
                for it in range(count)
            ]
            return partial(ReportFolder(Path(folder, str(count))).finish, Result(checks=checks))

        yield from scaling("a report of 5,000 checks", report, 5000)


def client() -> Iterator[Row]:
    poller = ROOT / "examples" / "clients" / "slurmlab-poller"
    yield "client.yml", playbook("client", client=poller), bare(), "at most 30"


def upgrade() -> Iterator[Row]:
    yield "upgrade.yml", playbook("upgrade"), bare(), "at most 30"


@cache
def conversion_costs(jobs: int) -> tuple[float, float]:
    """Return the seconds that a dump's conversion takes, and this process's memory for it."""
    sources = Variables({}).upgrade_path
    images = [lab_image(it, "", print).tag for it in sources]
    builds = [Build(it, slurm_version(it), "") for it in images]
    with scratch_folder() as folder:
        path, maker = Path(folder, "dump.sql.gz"), ROOT / "tests" / "lab" / "dumps.py"
        subprocess.run([sys.executable, maker, str(sources[0]), str(jobs), path], **QUIETLY)
        took = seconds(lambda: convert(NAME, survey(path), builds, lambda _: None))
        return took, peak_mebibytes(lambda: sum(map(len, survey(path).sql(set()))))


def dump() -> Iterator[Row]:
    """It is done once, since it takes minutes."""
    small, large = conversion_costs(100_000), conversion_costs(1_000_000)
    yield "a dump of 1,000,000 jobs: time", large[0], small[0], "at most 12"
    yield "a dump of 1,000,000 jobs: MiB", large[1], small[1], "at most 1.1"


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


GROUPS = {
    it.__name__: it
    for it in (
        *(polling, importing, reporting, start, edit, fixture, requeue),
        *(nodes, acceptance, twin, client, suite, upgrade, dump),
    )
}
