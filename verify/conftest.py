import pytest

from slurmlab.pytest_plugin.plugin import give_verdict


def pytest_configure(config: pytest.Config) -> None:
    give_verdict(config)
