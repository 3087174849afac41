"""What a check does to Slurm, as one user."""

import re
import secrets
import shlex
from collections.abc import Callable, Mapping
from typing import TypeVar

from slurmlab.core.errors import CheckFailed, InputError, blaming_typos
from slurmlab.core.shell import DEFAULT_TIMEOUT, Completed, Shell
from slurmlab.jobs.array import Array
from slurmlab.jobs.commands import Commands, accepted, option_words, require_answer
from slurmlab.jobs.job import Job
from slurmlab.jobs.schedulers import SchedulerTurns, Statistics, rests
from slurmlab.jobs.slips import require_evaluated, require_legible, require_ran
from slurmlab.jobs.watch import WAIT_SECONDS, Watch
from slurmlab.slurm.records import NODE_FLAGS, NodeRecord, Run
from slurmlab.slurm.scripts import directives, runnable

T = TypeVar("T")
J = TypeVar("J", bound=Job)


class Slurm(Commands):
    """Slurm as one user of one check sees it.

    `folder` is where jobs keep their files, and every host must see it. `options` are those of the
    check's case, which a job's own override.
    """

    def __init__(
        self, shell: Shell, watch: Watch, folder: str, options: Mapping[str, object] | None = None
    ) -> None:
        super().__init__(shell)
        self.watch = watch
        self._folder = folder
        self.options = dict(options or {})

    def run(self, *words: object, timeout: float = DEFAULT_TIMEOUT) -> Completed:
        if not words:
            raise InputError("no command was given")
        return require_ran(super().run(*words, timeout=timeout), words)

    def ask(self, *words: object) -> Completed:
        return require_legible(super().ask(*words), words[0])

    def submit(self, script: str = "true", label: str = "", **options: object) -> Job:
        """Submit a script for bash, or for what its #! line names. Options are sbatch's."""
        return self._submit(Job, script, label, options)

    def submit_array(self, ranges: str, script: str, label: str = "", **options: object) -> Array:
        """Submit an array.

        `ranges` is as for --array. Each task notes its start and its end in a journal.
        """
        array = self._submit(Array, script, label, {"array": ranges, **options})
        array.ranges = ranges
        return array

    def start_srun(self, script: str, label: str) -> Job:
        """Leave srun running a script for bash. Its status ends up in the job's file `status`."""
        folder = f"{self._folder}/job-{secrets.token_hex(4)}"
        task = ["bash", "-c", f"echo {Run.LINE} >>runs; {script}", f"{folder}/script"]
        srun = ["srun", f"--job-name={label}", *option_words(self.options), *task]
        self.shell.must(
            f"mkdir {folder} && cd {folder} && touch runs output && setsid --fork sh -c "
            f"""'"$@" >output 2>&1; echo $? >status' sh {shlex.join(srun)} >/dev/null 2>&1"""
        )

        def job_id() -> str:
            if self.shell.run_short(["test", "-e", f"{folder}/status"]).ok:
                raise CheckFailed(f"srun failed: {self.shell.must(['cat', f'{folder}/output'])}")
            return self.must("squeue", "--noheader", f"--name={label}", "--format=%A").strip()

        found = int(self.wait_until("srun had submitted its job", job_id))
        self.watch.labels[found], self.watch.folders[found] = label, folder
        self.watch.poll()
        return Job(found, folder, script, self, self.watch)

    def refusal(self, script: str = "true", **options: object) -> str:
        """Submit a job that Slurm should refuse, and return what sbatch said."""
        done, _ = self._sbatch(Job, script, "", options)
        if require_answer(done, "sbatch").ok:
            raise CheckFailed(f"sbatch {' '.join(option_words(options))} was not refused")
        return done.stderr

    def dry_run(self, **options: object) -> Completed:
        return self.test_only(option_words(self.options | options))

    def _submit(self, kind: type[J], script: str, label: str, options: Mapping[str, object]) -> J:
        done, folder = self._sbatch(kind, script, label, options)
        job_id = job_id_in(accepted(done, " ".join(["sbatch", *option_words(options)])))
        return kind(job_id, folder, script, self, self.watch)

    def _sbatch(
        self, kind: type[Job], script: str, label: str, options: Mapping[str, object]
    ) -> tuple[Completed, str]:
        for text in (script, label):
            if text.startswith("-"):
                raise InputError(f"give sbatch's options by name, as in time=5, not as {text!r}")
        label = label or f"job{len(self.watch.labels) + 1}"
        folder = f"{self._folder}/job-{secrets.token_hex(4)}"
        script = runnable(script)
        wrapper = [
            "#!/bin/sh",
            f"#SBATCH --job-name={shlex.quote(self._name_for(label))}",
            "#SBATCH --output=output --open-mode=append",
            # Directives count only in the file that sbatch reads.
            *directives(script),
            f"echo {Run.LINE} >>{shlex.quote(folder)}/runs",
            kind.LAUNCH.format(folder=shlex.quote(folder)),
        ]
        self.shell.must(
            f"mkdir {shlex.quote(folder)} && cd {shlex.quote(folder)} "
            # Over NFS, a file that another host makes may stay unseen for a minute.
            "&& cat >script && chmod +x script && touch runs journal output",
            f"{script}\n".encode(),
        )
        done = self._run_sbatch(folder, {**self.options, **options}, "\n".join(wrapper).encode())
        if require_legible(done, "sbatch").ok:
            job_id = job_id_in(done.stdout)
            self.watch.labels[job_id], self.watch.folders[job_id] = label, folder
            self.watch.poll()
        return done, folder

    def _name_for(self, label: str) -> str:
        return label

    def _run_sbatch(self, folder: str, options: Mapping[str, object], script: bytes) -> Completed:
        sbatch = shlex.join(["sbatch", "--parsable", *option_words(options)])
        return self.shell.run(f"cd {shlex.quote(folder)} && {sbatch}", script)

    def nodes(self) -> list[NodeRecord]:
        return list(self.watch.look_at_nodes().values())

    def node(self, name: str) -> NodeRecord:
        return self.watch.look_at_nodes()[name]

    def wait_for_node(self, name: str, flag: str, timeout: float = WAIT_SECONDS) -> NodeRecord:
        """Wait for a part of a node's state, such as DRAIN, DOWN or IDLE."""
        flag = flag.upper()

        def condition() -> NodeRecord | None:
            node = self.node(name)
            return node if (node.idle if flag == "IDLE" else flag in node.flags) else None

        with blaming_typos("node state", [flag], NODE_FLAGS):
            return self.watch.until(f"node {name} did not become {flag}", condition, timeout)

    def resume(self, node: str) -> None:
        """Return a node to service. Only an admin can."""
        self.watch.history.mark("command", f"resume {node}")
        self.must("scontrol", "update", f"NodeName={node}", "State=RESUME")

    def let_scheduler_pass(self) -> None:
        """Return once every scheduler that is on has had its chance to start what is queued now.

        That is what makes "this job did not start" an observation, and not a matter of timing.
        """

        def statistics() -> Statistics:
            return Statistics.parse(self.must("sdiag"))

        config = self.config()
        turns = SchedulerTurns(config, statistics())

        def have_passed() -> bool:
            if not (answer := turns.have_passed(statistics(), self.watch.observer.job_records)):
                self.watch.skip(next(skips, 0), "to the schedulers' next passes")
            return answer

        skips = iter(rests(config)[-1:] * 3)
        missed = "the schedulers did not each make a pass"
        self.watch.until(missed, have_passed, WAIT_SECONDS + turns.seconds)

    def wait_until(
        self, goal: str, condition: Callable[[], T | None], timeout: float = WAIT_SECONDS
    ) -> T:
        """Wait for anything else. `goal` is a statement, such as "the file was there"."""
        missed = f"the check waited until {goal}, but that did not happen"
        return self.watch.until(missed, lambda: require_evaluated(condition()), timeout)


def job_id_in(parsable: str) -> int:
    match = re.search(r"(?m)^(\d+)(?:;\S+)?$", parsable)
    if not match:
        raise CheckFailed(f"sbatch --parsable printed no job id: {parsable!r}")
    return int(match[1])
