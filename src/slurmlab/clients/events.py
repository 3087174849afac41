"""What the client, its Slurm commands and its job's script noted, all by one clock."""

from dataclasses import dataclass, field

# The commands by which a client looks at a job.
QUERIES = ("sacct", "scontrol", "squeue", "sstat")


@dataclass
class Command:
    id: str
    name: str
    began: float
    ended: float | None = None
    status: int | None = None

    @property
    def is_look(self) -> bool:
        return self.name in QUERIES and self.id.startswith("login-")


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

    @classmethod
    def parse(cls, text: str) -> "Events":
        events = cls()
        commands: dict[str, Command] = {}
        # What follows the last line break is still being written.
        for line in text.split("\n")[:-1]:
            match line.split():
                case [at, "launch"]:
                    events.launched = float(at)
                case [at, "exit", status]:
                    events.exited, events.status = float(at), int(status)
                case [at, "begin", identity, name]:
                    commands[identity] = Command(identity, name, float(at))
                case [at, "end", identity, status]:
                    commands[identity].ended, commands[identity].status = float(at), int(status)
                case [_, "start", job, task]:
                    events.starts.append((job, task))
                case [at, "finish", job, task]:
                    events.ends[job, task] = float(at)
        events.commands = list(commands.values())
        return events

    def has_waited_on(self, since: float, seconds: float) -> bool:
        """Whether the client had a look after `since`, and began another that much later."""
        looks = [it for it in self.commands if it.is_look and it.began >= since]
        # One that the client killed at a timeout of its own has no end.
        return len(looks) > 1 and looks[-1].began >= (looks[0].ended or looks[1].began) + seconds
