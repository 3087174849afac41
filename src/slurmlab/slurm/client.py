"""What a check does to Slurm, as one user."""

import re
import secrets
import shlex
from collections.abc import Callable, Mapping
from typing import TypeVar

from slurmlab.errors import Contradiction, InputError, blaming_typos
from slurmlab.slurm.array import JOURNALLED, Array
from slurmlab.slurm.commands import Commands, accepted, option_words, require_answer
from slurmlab.slurm.job import Job, Submission
from slurmlab.slurm.records import NODE_FLAGS, NodeRecord, Run
from slurmlab.slurm.watch import WAIT_SECONDS, Watch
from slurmlab.transport import Completed, Shell

T = TypeVar("T")
S = TypeVar("S", bound=Submission)
# How sbatch says that it can't read its options. No rule of the cluster has then seen the job.
MISUSE = re.compile(
    r'Try "sbatch --help"|error: (Invalid --[\w-]+ (specification|argument)|Invalid numeric value'
    r"|Invalid directive found|.* is not a valid node count)"
)
# A site's own rule may refuse in the same words, and then one of these follows.
RULING = re.compile(r"Batch job submission failed|allocation failure|cli_filter")


class Slurm(Commands):
    """`folder` is where jobs keep their files. Every host must see it.

    `options` are those of the place that the check runs in. A job's own are laid over them.
    """

    def __init__(
        self, shell: Shell, watch: Watch, folder: str, options: Mapping[str, object] | None = None
    ) -> None:
        super().__init__(shell)
        self.watch = watch
        self._folder = folder
        self.options = dict(options or {})

    def submit(self, script: str = "true", label: str = "", **options: object) -> Job:
        """Submits a script for bash, or for what its #! line names. Options are sbatch's."""
        return self._submit(Job, script, label, options)

    def submit_array(self, ranges: str, script: str, label: str = "", **options: object) -> Array:
        """`ranges` is as for --array. The script is for bash."""
        journalled = JOURNALLED.format(script=script)
        array = self._submit(Array, journalled, label, {"array": ranges, **options})
        array.ranges = ranges
        return array

    def refusal(self, script: str = "true", **options: object) -> str:
        """Submits a job that Slurm should refuse, and returns what sbatch said."""
        done, _ = self._sbatch(script, "", options)
        if require_answer(done, "sbatch").ok:
            raise Contradiction(f"sbatch {' '.join(option_words(options))} was not refused")
        return done.stderr

    def dry_run(self, **options: object) -> Completed:
        return _require_legible(self.test_only(option_words(self.options | options)))

    def _submit(self, kind: type[S], script: str, label: str, options: Mapping[str, object]) -> S:
        done, folder = self._sbatch(script, label, options)
        job_id = job_id_in(accepted(done, " ".join(["sbatch", *option_words(options)])))
        return kind(job_id, folder, script, self, self.watch)

    def _sbatch(
        self, script: str, label: str, options: Mapping[str, object]
    ) -> tuple[Completed, str]:
        label = label or f"job{len(self.watch.labels) + 1}"
        folder = f"{self._folder}/job-{secrets.token_hex(4)}"
        if not script.startswith("#!"):
            script = f"#!/bin/bash\n{script}"
        wrapper = [
            "#!/bin/sh",
            f"#SBATCH --job-name={shlex.quote(self._name_for(label))}",
            "#SBATCH --output=output --open-mode=append",
            # Directives count only in the file that sbatch reads.
            *re.findall(r"(?m)^#[A-Z_]{2,}\s.*", script),
            f"echo {Run.LINE} >>{shlex.quote(folder)}/runs",
            f"exec {shlex.quote(folder)}/script",
        ]
        self.shell.must(
            f"mkdir {shlex.quote(folder)} && cd {shlex.quote(folder)} "
            # Over NFS, a file that another host makes may stay unseen for a minute.
            "&& cat >script && chmod +x script && touch runs journal output",
            f"{script}\n".encode(),
        )
        words = option_words({**self.options, **options})
        done = _require_legible(self._run_sbatch(folder, words, "\n".join(wrapper).encode()))
        if done.ok:
            job_id = job_id_in(done.stdout)
            self.watch.labels[job_id], self.watch.folders[job_id] = label, folder
            self.watch.look()
        return done, folder

    def _name_for(self, label: str) -> str:
        return label

    def _run_sbatch(self, folder: str, words: list[str], script: bytes) -> Completed:
        sbatch = shlex.join(["sbatch", "--parsable", *words])
        return self.shell.run(f"cd {shlex.quote(folder)} && {sbatch}", script)

    def nodes(self) -> list[NodeRecord]:
        return list(self.watch.look_at_nodes().values())

    def node(self, name: str) -> NodeRecord:
        return self.watch.look_at_nodes()[name]

    def wait_for_node(self, name: str, flag: str, timeout: float = WAIT_SECONDS) -> NodeRecord:
        """`flag` is a part of the node's state, such as DRAIN, DOWN or IDLE."""
        flag = flag.upper()

        def condition() -> NodeRecord | None:
            node = self.node(name)
            return node if (node.idle if flag == "IDLE" else flag in node.flags) else None

        with blaming_typos("node state", [flag], NODE_FLAGS):
            return self.watch.until(f"node {name} did not become {flag}", condition, timeout)

    def resume(self, node: str) -> None:
        """Needs an admin."""
        self.watch.history.mark("command", f"resume {node}")
        self.must("scontrol", "update", f"NodeName={node}", "State=RESUME")

    def let_scheduler_pass(self) -> None:
        """Returns once the scheduler has had its full chance to start what is queued now.

        That is what makes "this job did not start" an observation, and not a matter of timing.
        """

        def passes() -> list[int]:
            return [int(it) for it in re.findall(r"Total cycles:\s*(\d+)", self.must("sdiag"))]

        config = self.config()
        schedulers = 2 if "backfill" in config["SchedulerType"] else 1
        option = re.search(r"(?i)\bsched_interval=(\d+)", config["SchedulerParameters"])
        interval = int(option[1]) if option else 60
        before = passes()

        def have_passed() -> bool:
            # A pass that was under way may have missed the newest job. Backfill then rests
            # until something changes, so it is not asked for a second one.
            main, *backfill = (now - then for now, then in zip(passes(), before, strict=True))
            return main >= 2 and (schedulers == 1 or backfill[0] >= 1 or main >= 4)

        self.wait_until("the scheduler made two passes", have_passed, WAIT_SECONDS + 2 * interval)

    def wait_until(
        self, goal: str, condition: Callable[[], T | None], timeout: float = WAIT_SECONDS
    ) -> T:
        """Waits for anything else. `goal` completes "it did not happen that ..."."""
        return self.watch.until(f"it did not happen that {goal}", condition, timeout)


def _require_legible(done: Completed) -> Completed:
    if not done.ok and MISUSE.search(done.stderr) and not RULING.search(done.stderr):
        raise InputError(f"sbatch can't read the job's options: {done.stderr.strip()}")
    return done


def job_id_in(parsable: str) -> int:
    match = re.search(r"(?m)^(\d+)(?:;\S+)?$", parsable)
    if not match:
        raise Contradiction(f"sbatch --parsable printed no job id: {parsable!r}")
    return int(match[1])
