"""The client under test, as a process of its own user on the login node."""

import shlex
from collections.abc import Mapping

from slurmlab.clients.overview import NOTES
from slurmlab.core.shell import Shell

FOLDER = f"{NOTES}/folder"
SCRIPT = """\
#!/bin/bash
job=${{SLURM_ARRAY_JOB_ID:-${{SLURM_JOB_ID:?this script must run inside a Slurm job}}}}
task=${{SLURM_ARRAY_TASK_ID:--}}
echo "$(LAB_CLOCK=real /bin/date +%s.%N) start $job $task" >>{notes}/events
{wait}
echo "$(LAB_CLOCK=real /bin/date +%s.%N) finish $job $task" >>{notes}/events
{ending}
"""


class ClientProcess:
    def __init__(self, root_shell: Shell, user: str) -> None:
        self._shell = root_shell
        self.user = user
        self.uid = int(root_shell.must(["id", "-u", user]))
        self.notes = f"{NOTES}/{self.uid}"
        root_shell.must(
            f"mkdir -p {self.notes}/orders && touch {self.notes}/events && "
            f"cp -a {FOLDER} /users/{user}/client && chown -R {user}: {self.notes} /users/{user}"
        )

    def order(self, name: str, value: str | None) -> None:
        """Leave an order for job_submit.lua."""
        path = f"{self.notes}/orders/{name}"
        self._shell.must(
            f"rm {path}" if value is None else f"printf %s {shlex.quote(value)} >{path}"
        )

    def launch(self, command: str, wait: str, ending: str, environment: Mapping[str, str]) -> None:
        script = f"{self.notes}/script"
        text = SCRIPT.format(notes=self.notes, wait=wait, ending=ending)
        self._shell.must(f"cat >{script} && chmod 755 {script}", text.encode())
        variables = {"SLURMLAB_SCRIPT": script, **environment}
        words = ["run-client", self.user, command, *map("=".join, variables.items())]
        self._shell.must(f"setsid --fork {shlex.join(words)} </dev/null >/dev/null 2>&1")

    def signal(self, name: str) -> None:
        self._shell.run_short(["pkill", f"-{name}", "-u", self.user])

    def output(self, stream: str) -> str:
        """Return the end of the client's output, which is all that is kept."""
        return self._shell.run_short(["cat", f"{self.notes}/{stream}"]).stdout
