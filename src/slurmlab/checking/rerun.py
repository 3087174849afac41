"""A check's id, and the command that runs it alone."""

import shlex
from collections.abc import Mapping
from pathlib import Path

import pytest

from slurmlab.paths import INSTALLED, ROOT


def check_id(item: pytest.Item) -> str:
    """The same wherever pytest was started, and whatever it took for its root."""
    base = ROOT if item.path.is_relative_to(ROOT / "verify") else Path.cwd()
    path = item.path.relative_to(base) if item.path.is_relative_to(base) else item.path
    return f"{path.as_posix()}::{item.nodeid.partition('::')[2]}"


def rerun_command(item: pytest.Item, variables: Mapping[str, object]) -> str:
    target = check_id(item)
    if INSTALLED and item.path.is_relative_to(ROOT):
        target = f"{ROOT}/{target}"
    options = [f"--{name.replace('_', '-')}={value}" for name, value in variables.items()]
    return shlex.join(["pytest", target, *options])
