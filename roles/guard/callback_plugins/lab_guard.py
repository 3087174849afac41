"""Watches over the lab's plays from Ansible's main process, where no option can skip it."""

import gc
import sys
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback import CallbackBase

from slurmlab.app.guard import Guard
from slurmlab.core import pool
from slurmlab.lab import playbooks

# What ansible-playbook itself exits with when a task has failed.
FAILED = 2


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "lab_guard"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_play_start(self, play: Any) -> None:
        file = Path(play.get_path().rpartition(":")[0]).resolve()
        if file != playbooks.path_of(file.stem):
            return
        # Into a pipe, Ansible would hold the progress back until a task ends.
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        guard = Guard(file.stem, play)
        if refusal := guard.refusal():
            guard.record(refusal)
            self._display.error(refusal)
            sys.exit(FAILED)
        guard.clean_up_if_interrupted()
        pool.share()
        guard.load_filters()
        # Each task is a fork, in which collecting garbage would copy all of Ansible's memory.
        gc.freeze()
        if file.stem in ("scenario", "stage", "switch", "up"):
            # Their tasks are short, so ansible.cfg's pause after each would be much of their time.
            constants.DEFAULT_INTERNAL_POLL_INTERVAL = 0.004  # type: ignore[attr-defined]
