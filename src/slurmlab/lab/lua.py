"""Errors of a scenario's Lua scripts. Slurm logs them, and mostly carries on without the script."""

import re

from slurmlab.core.errors import CheckFailed, InputError, SideEffect
from slurmlab.core.shell import Shell
from slurmlab.lab.daemons import LOG_DIR

# What a script logs itself, with slurm.log_error and its kin, begins with "lua: ".
LUA_ERROR = re.compile(
    r"error: (?!lua: ).*?(?:\w\.lua: |_field(?:_index)?: unrecognized field|required function)"
    r"|\w\.lua: non-numeric return code|returned a non-numeric return code"
)
# cli_filter.lua also runs in the commands of a job, and complains into its output.
# A switch removes the list of lines that were seen, together with the logs.
NEW_LINES = f"""
cd {LOG_DIR} && : >>lua-seen || exit
found=$(grep -asHn -e '\\.lua' -e 'unrecognized field' -e non-numeric \\
  slurm*.log /lab/check-*/job-*/output)
[ -z "$found" ] || printf '%s\\n' "$found" | grep -avxFf lua-seen | tee -a lua-seen
"""
MAX_SHOWN = 5


def lua_errors_in(text: str) -> list[str]:
    lines = (line for line in text.splitlines() if LUA_ERROR.search(line))
    return [
        re.sub(r"^([^\s\[]+?:\d+:)?\s*(\[\d{4}-[^\]]*\] )?", "", line).strip() for line in lines
    ]


def failure(errors: list[str]) -> SideEffect:
    shown = list(dict.fromkeys(errors))[:MAX_SHOWN]
    return SideEffect("\n  ".join(["a Lua script went wrong. Slurm says:", *shown]))


class LuaErrors:
    """The errors of Lua scripts. Each counts against the first check that ends after it."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._found: list[str] = []
        self._expected: list[str] = []

    def expect(self, text: str) -> None:
        if not text.strip():
            raise InputError("expect_lua_error needs a part of the error's text")
        self._expected.append(text)

    def note(self, output: str) -> None:
        """Look for errors in a command's output, which is the only log that cli_filter.lua has."""
        self._found += lua_errors_in(output)

    def read_logs(self) -> None:
        self.note(self._shell.must(NEW_LINES))

    @property
    def unexpected(self) -> list[str]:
        return [it for it in self._found if not any(text in it for text in self._expected)]

    def require_none(self) -> None:
        self.read_logs()
        if self.unexpected:
            raise failure(self.unexpected)
        for text in self._expected:
            if not any(text in it for it in self._found):
                raise CheckFailed(f"no Lua error with {text!r} was logged")
