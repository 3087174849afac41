"""Tells slurmlab how the play of a user's roles is going."""

from typing import Any

from ansible.plugins.callback import CallbackBase

from slurmlab.core import channel

MAX_LINES = 15


def _name(task: Any) -> str:
    """Return "ROLE : TASK". Ansible would give the role's whole path."""
    role, colon, own = str(task.get_name()).partition(" : ")
    return f"{role.rpartition('/')[2]}{colon}{own}" if colon else role


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "lab_roles_watch"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self) -> None:
        super().__init__()
        self._failures: dict[str, str] = {}

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        channel.emit(channel.Event("progress", _name(task)))

    def v2_runner_on_ok(self, result: Any) -> None:
        # These change nothing on a host.
        if not result.task.action.rpartition(".")[2].startswith(("include_", "set_fact", "valid")):
            for tag in result.task.tags:
                channel.emit(channel.Event("role", str(tag)))

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        found = result.result
        items = (it for it in found.get("results", ()) if isinstance(it, dict) and it.get("failed"))
        keys = ("censored", "msg", "stderr")
        said = (it[key] for it in (found, *items) for key in keys if it.get(key))
        lines = "\n".join(dict.fromkeys(map(str, said))).splitlines()[-MAX_LINES:]
        where = f"the task {_name(result.task)!r} ({result.task.get_path()})"
        host = result.host.get_name()
        self._failures[host] = "\n  ".join([f"{where} failed on {host}:", *lines])

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.v2_runner_on_failed(result)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        # Only now is it known which failures were neither ignored nor rescued.
        for host, words in self._failures.items():
            if stats.failures.get(host) or stats.dark.get(host):
                channel.emit(channel.Event("error", words))
