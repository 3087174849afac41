"""What the client, its Slurm commands and its job's script noted, all by one clock."""

import base64
from collections.abc import Collection
from dataclasses import dataclass, field

from slurmlab.scenarios.hosts import LOGIN

# The commands by which a client looks at a job, and those by which it submits one.
QUERIES = ("sacct", "scontrol", "squeue", "sstat")
SUBMISSIONS = ("salloc", "sbatch", "srun")
# With one of these, a command neither looks at a job nor submits one.
IDLE_OPTIONS = {"--help", "--helpformat", "--test-only", "--usage", "--version", "-V"}
# On a host that is not overloaded, a command takes a tenth of this.
SLOW_SECONDS = 1


@dataclass
class Command:
    host: str
    name: str
    words: list[str]
    began: float
    ended: float | None = None
    # None for one that was killed outright, and negative for one that another signal ended.
    status: int | None = None
    # Both of its streams.
    reply: str = ""

    @property
    def is_poll(self) -> bool:
        # `scontrol show config` does not poll a job, and neither does `scontrol update JobId=7`.
        words = [it.lower() for it in self.words]
        shows_jobs = "show" in words and any(it.startswith("job") for it in words)
        return self._is_the_clients(QUERIES) and (self.name != "scontrol" or shows_jobs)

    @property
    def is_submission(self) -> bool:
        return self._is_the_clients(SUBMISSIONS)

    @property
    def has_failed(self) -> bool:
        """Whether it ended in an error, or was killed by a client that would wait no longer."""
        return self.ended is not None and self.status != 0

    def _is_the_clients(self, names: Collection[str]) -> bool:
        return self.name in names and self.host == LOGIN and IDLE_OPTIONS.isdisjoint(self.words)


@dataclass
class Events:
    launched: float = 0.0
    exited: float | None = None
    status: int | None = None
    commands: list[Command] = field(default_factory=list)
    # Each start of the script, as (job, task). A plain job's task is "-".
    starts: list[tuple[str, str]] = field(default_factory=list)
    # When each last got to its end.
    ends: dict[tuple[str, str], float] = field(default_factory=dict)
    # How much of the file has been read.
    size: int = 0
    # The commands that have not ended, by HOST-PID.
    _running: dict[str, Command] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "Events":
        events = cls()
        events.read_on(text)
        return events

    def read_on(self, text: str) -> None:
        """Take in the lines that the file has gained. `text` is all of it."""
        # What follows the last line break is still being written.
        for line in text[self.size :].split("\n")[:-1]:
            self.size += len(line) + 1
            match line.split():
                case [at, "launch"]:
                    self.launched = float(at)
                case [at, "exit", status]:
                    self.exited, self.status = float(at), int(status)
                case [at, "begin", process, name, typed]:
                    words = _decode(typed).split("\0") if typed != ":" else []
                    self.commands.append(
                        Command(process.rpartition("-")[0], name, words, float(at))
                    )
                    self._running[process] = self.commands[-1]
                case [at, "end", process, status, reply] if process in self._running:
                    command = self._running.pop(process)
                    command.ended, command.status = float(at), int(status)
                    command.reply = _decode(reply)
                case [_, "start", job, task]:
                    self.starts.append((job, task))
                case [at, "finish", job, task]:
                    self.ends[job, task] = float(at)

    def end_the_killed(self, living: Collection[str], at: float) -> None:
        """End each command whose process is not among the `living`. SIGKILL leaves no note."""
        for process, command in list(self._running.items()):
            is_gone = command.host == LOGIN and process.rpartition("-")[2] not in living
            if is_gone and command.began < at:
                self._running.pop(process).ended = at

    def polls(self, since: float) -> list[Command]:
        return [it for it in self.commands if it.began >= since and it.is_poll]

    def seconds_in_slow_commands(self, since: float) -> float:
        """Return how long the client has waited for commands that were unusually slow."""
        waited, counted_until = 0.0, since
        for it in self.commands:
            if it.ended and it.ended - it.began > SLOW_SECONDS and it.ended > counted_until:
                waited += it.ended - max(it.began, counted_until)
                counted_until = it.ended
        return waited

    def has_waited_on(self, since: float, seconds: float) -> bool:
        """Return whether the client polled after `since`, and again that many seconds later."""
        polls = self.polls(since)
        return any(it.ended and polls[-1].began >= it.ended + seconds for it in polls)


def _decode(word: str) -> str:
    return base64.b64decode(word.removeprefix(":")).decode(errors="replace")
