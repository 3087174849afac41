"""Watches over the lab's plays from Ansible's main process, where no option can skip it."""

import atexit
import contextlib
import gc
import sys
from typing import Any

from ansible import constants
from ansible.plugins.callback import CallbackBase

from slurmlab.app import terminal
from slurmlab.app.guard import Guard
from slurmlab.app.plain_errors import plain_errors
from slurmlab.core import channel, pool
from slurmlab.lab import playbooks

# What ansible-playbook itself exits with when a task has failed.
FAILED = 2


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "lab_guard"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self._board: terminal.Board | None = None
        self._shown = contextlib.ExitStack()
        # After a signal or a crash, Ansible calls no callback.
        atexit.register(self._shown.close)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        if self._board:
            self._board.begin(task.name)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._shown.close()

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._shown.close()
        if not (playbook := playbooks.name_of(play)):
            return
        # Into a pipe, Ansible would hold the progress back until a task ends.
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        guard = Guard(playbook, play)
        if refusal := guard.refusal():
            guard.record(refusal)
            self._display.error(refusal)
            sys.exit(FAILED)
        guard.clean_up_if_interrupted()
        if not channel.is_open():
            self._board = self._shown.enter_context(terminal.shown())
            if not self._display.verbosity:
                self._shown.enter_context(plain_errors())
        pool.share()
        guard.load_filters()
        # Each task is a fork, in which collecting garbage would copy all of Ansible's memory.
        gc.freeze()
        if playbook in ("apply", "scenario", "stage", "switch", "up"):
            # Their tasks are short, so ansible.cfg's pause after each would be much of their time.
            constants.DEFAULT_INTERNAL_POLL_INTERVAL = 0.004  # type: ignore[attr-defined]
