"""Ansible's usual output, except that the lab's own errors and verdicts do not read as crashes."""

from typing import Any

from ansible import constants
from ansible.plugins.callback.default import CallbackModule as Default

from slurmlab.lab import playbooks

DOCUMENTATION = """
name: lab_terminal
type: stdout
short_description: The default output, with the lab's errors in plain words
description: In other plays than the lab's, and with -v, it is the default.
extends_documentation_fragment: [default_callback, result_format_callback]
"""


class CallbackModule(Default):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "lab_terminal"

    _is_ours = False
    # The last error that was put plainly.
    _said = ""

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._is_ours = bool(playbooks.name_of(play)) and not self._display.verbosity
        self._said = ""
        super().v2_playbook_on_play_start(play)  # type: ignore[no-untyped-call]

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        # Every error that an action of ours has foreseen has the key `refused`.
        is_foreseen = "refused" in result.result or result.task.action == "ansible.builtin.fail"
        if not (self._is_ours and is_foreseen):
            super().v2_runner_on_failed(result, ignore_errors)
            return
        message = str(result.result["msg"])
        if message != self._said and not result.result.get("is_verdict"):
            self._display.display(f"Error: {message}", color=constants.COLOR_ERROR)  # type: ignore[attr-defined]
        self._said = message

    def v2_playbook_on_stats(self, stats: Any) -> None:
        if not self._said:
            super().v2_playbook_on_stats(stats)  # type: ignore[no-untyped-call]
