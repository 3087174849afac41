"""Runs one playbook after another, each in a fork of a process that has loaded Ansible already.

Loading takes longer than a switch of scenario does. Run as a module, this file is that process.
"""

import contextlib
import gc
import importlib
import json
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from slurmlab.core.processes import Say, python_module, without_colours

MODULES = (
    "ansible.cli.playbook",
    "ansible.plugins.action",
    "ansible.plugins.callback",
    "ansible.plugins.connection",
    "ansible.plugins.inventory",
    "ansible.plugins.strategy",
    "slurmlab.app.action",
    "slurmlab.app.guard",
    "slurmlab.clients.kit",
    "slurmlab.twins.folder",
)
PLUGINS = (
    ("action", "ansible.builtin.normal"),
    ("callback", "default"),
    ("connection", "local"),
    ("inventory", "host_list"),
    ("shell", "sh"),
    ("strategy", "linear"),
)


class WarmAnsible:
    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None

    def start(self, env: Mapping[str, str]) -> None:
        """Begin to load Ansible, unless that has been done. `env` must name its configuration."""
        if self._process and self._process.poll() is None:
            return
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            python_module(__name__),
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.STDOUT,
            env={**os.environ, **env},
            encoding="utf-8",
            errors="replace",
        )

    def stream(self, words: Sequence[str], on_line: Say, env: Mapping[str, str]) -> int:
        """Run ansible-playbook with these words, as `processes.stream` runs a program."""
        self.start(env)
        process, mark = self._process, secrets.token_hex(12)
        assert process and process.stdin and process.stdout
        request = [words, {**os.environ, **env}, str(Path.cwd()), mark]
        try:
            with contextlib.suppress(BrokenPipeError):
                print(json.dumps(request), file=process.stdin)
                process.stdin.flush()
            for line in process.stdout:
                text, is_over, status = line.partition(mark)
                on_line(without_colours(text).rstrip())
                if is_over:
                    return int(status)
        except BaseException:
            self.close()
            raise
        return process.wait() or 1

    def close(self) -> None:
        """End the process, once the playbook that it runs has ended."""
        process, self._process = self._process, None
        if process:
            process.communicate()


def _play(words: list[str], env: dict[str, str]) -> int:
    from ansible.cli.playbook import PlaybookCLI

    os.environ.clear()
    os.environ.update(env)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        PlaybookCLI.cli_executor(["ansible-playbook", *words])
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0


def _load_plugins() -> None:
    from ansible.plugins import loader

    loader.init_plugin_loader()
    for kind, name in PLUGINS:
        getattr(loader, f"{kind}_loader").get(name, class_only=True)
    gc.freeze()


def _serve() -> None:
    # A Ctrl-C is for the playbook. This process ends with its input.
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    for name in MODULES:
        importlib.import_module(name)
    _load_plugins()
    for line in sys.stdin:
        words, env, folder, mark = json.loads(line)
        if not (child := os.fork()):
            status = 1
            try:
                signal.signal(signal.SIGINT, usual)
                os.chdir(folder)
                status = _play(words, env)
                sys.stdout.flush()
            finally:
                # An ordinary exit would remove temporary folders that the next playbook needs.
                os._exit(status)
        print(mark, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
