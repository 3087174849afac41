"""Keeps the lab's own errors and verdicts from reading like crashes of Ansible.

It changes Ansible's default callback. One of our own would have to be named in a configuration,
which a user's playbook, or a user's path of callbacks, would then lack.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from ansible.plugins.callback.default import CallbackModule


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    default: Any = CallbackModule
    usual = default.v2_runner_on_failed, default.v2_playbook_on_stats
    said: list[str] = []

    def on_failed(self: Any, result: Any, ignore_errors: bool = False) -> None:
        # Every error that an action of ours has foreseen has the key `refused`.
        if "refused" not in result.result and result.task.action != "ansible.builtin.fail":
            usual[0](self, result, ignore_errors)
            return
        message = str(result.result["msg"])
        if message not in said and not result.result.get("is_verdict"):
            self._display.display(f"Error: {message}", color="red")
        said.append(message)

    def on_stats(self: Any, stats: Any) -> None:
        if not said:
            usual[1](self, stats)

    default.v2_runner_on_failed, default.v2_playbook_on_stats = on_failed, on_stats
    try:
        yield
    finally:
        default.v2_runner_on_failed, default.v2_playbook_on_stats = usual
